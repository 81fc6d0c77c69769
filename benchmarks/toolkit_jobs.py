"""L1, choosing alpha, and reading files."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import public_data
from resource_jobs import peak_megabytes
from scipy.special import log_expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from textbook_jobs import race, table
from timing import best_time, ratio, seconds

from linsep import MaxEnt, read


def a9a_l1(peer):
    from liblinear import liblinearutil

    X, y = public_data.a9a()

    def weights_of(model):
        return model.fit(X, y).coef_[0], model.intercept_[0]

    def by_liblinear():
        model = liblinearutil.train(y, X, "-q -s 6 -c 1 -B 1 -R -e 3e-5")
        return model.get_decfun(model.get_labels().index(1))

    def show(weights):
        coef, intercept = weights
        return f"objective {np.abs(coef).sum() - log_expit(y * (X @ coef + intercept)).sum():.3f}"

    saga = LogisticRegression(l1_ratio=1, solver="saga", tol=1e-4, max_iter=10**5, random_state=0)
    theirs = by_liblinear if peer == "LIBLINEAR" else lambda: weights_of(saga)
    return race(peer, lambda: weights_of(MaxEnt(l1_ratio=1)), theirs, show)


def banking77_cv():
    (texts, y), (test_texts, y_test) = map(public_data.banking77_texts, ("train", "test"))
    words = CountVectorizer(ngram_range=(1, 2), dtype=np.float64)
    X, X_test = words.fit_transform(texts), words.transform(test_texts)
    alphas, folds = np.logspace(-4, 4, 10), StratifiedKFold(5)  # the peer's defaults
    MaxEnt().fit(X, y)  # compiles
    own = MaxEnt(alpha="cv", alphas=alphas, folds=folds)
    peer = LogisticRegressionCV(Cs=np.sort(1 / alphas), cv=folds, scoring="neg_log_loss")
    times = [best_time(lambda each=each: each.fit(X, y), is_warm=True)[0] for each in (own, peer)]
    losses = "; ".join(
        f"test log loss {log_loss(y_test, each.predict_proba(X_test)):.4f}" for each in (own, peer)
    )
    return seconds(times[0]), "LogisticRegressionCV", seconds(times[1]), ratio(*times[::-1]), losses


def mnist_csv(n_rows):
    images, digits = public_data.mnist()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mnist.csv"
        pl.from_numpy(np.c_[digits, images][:n_rows]).write_csv(path, include_header=False)

        def own():
            return read(path, label="first")

        def theirs():
            return pd.read_csv(path, header=None)

        return *race("pandas", own, theirs)[:4], f"{peak_megabytes(own)}; {peak_megabytes(theirs)}"


toolkit = table(
    {
        "L1 on a9a": lambda: a9a_l1("saga"),
        "L1 on a9a, again": lambda: a9a_l1("LIBLINEAR"),
        '`alpha="cv"` on Banking77': banking77_cv,
        "Reading MNIST as CSV": lambda: mnist_csv(60_000),
        "Reading a tenth of it": lambda: mnist_csv(6000),
    }
)
