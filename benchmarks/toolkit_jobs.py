"""L1, paths, choosing alpha, several labels, prediction, and small commands."""

import tempfile
from pathlib import Path

import generated_data
import maxent_jobs
import numpy as np
import pandas as pd
import peers
import polars as pl
import public_data
from peer_search import objective
from resource_jobs import peak_megabytes
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import MultiLabelBinarizer
from text_jobs import run
from textbook_jobs import race, table
from timing import best_time, ratio, seconds

from linsep import MaxEnt, MultiLabelMaxEnt, read


def l1_on_trigrams(label):
    """LIBLINEAR's tolerance of 1e-4 leaves it short of the minimum."""
    texts, labels = public_data.goemotions("train")
    X = public_data.with_32_bit_indices(CountVectorizer(ngram_range=(1, 3)).fit_transform(texts))
    y, model = np.array([label in each for each in labels]), MaxEnt(alpha=0.7, l1_ratio=1)
    return race(
        "LIBLINEAR",
        lambda: (model.fit(X, y).coef_, model.intercept_),
        lambda: peers.liblinear(X, y, 0.7, 1e-4, is_l1=True),
        lambda weights: f"objective {objective(X, y, 0.7, *weights, is_l1=True):.3f}",
    )


def l1_beside_l2(X, y, alpha):
    """No peer reaches these minima in many times as long."""
    return race(
        "linsep with L2",
        lambda: MaxEnt(alpha=alpha, l1_ratio=1).fit(X, y),
        lambda: MaxEnt(alpha=alpha).fit(X, y),
        lambda model: f"gap {model.gap_:.0e}",
    )


def path_on_embeddings():
    (X, y), alphas = public_data.embeddings(), np.logspace(2, -4, 13)
    return race(
        "13 fits by linsep",
        lambda: MaxEnt().path(X, y, alphas),
        lambda: [MaxEnt(alpha=alpha).fit(X, y) for alpha in alphas],
        lambda models: f"largest gap {max(each.gap_ for each in models):.0e}",
    )


def tuning_beside_one_fit(X, y):
    tuned = MaxEnt(alpha="cv")
    return race(
        "One fit by linsep",
        lambda: tuned.fit(X, y),
        lambda: MaxEnt(alpha=tuned.alpha_).fit(X, y),
        lambda model: f"alpha {model.alpha_:.2g}",
    )


def several_labels():
    texts, labels = public_data.goemotions("train")
    X = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(texts).sorted_indices()
    Y = MultiLabelBinarizer().fit_transform(labels)

    def one_at_a_time():
        return [peers.scikit_learn("newton-cg", X, y, 1, 1e-6) for y in Y.T]

    def together():
        model = MultiLabelMaxEnt().fit(X, Y)
        return zip(model.coef_[:, None], model.intercept_, strict=True)

    def show(fits):
        total = sum(objective(X, y, 1, *fit) for y, fit in zip(Y.T, fits, strict=True))
        return f"objective {total:.2f}"

    return race("newton-cg", together, one_at_a_time, show)


def predicting():
    X, y = generated_data.thousand_classes()
    model = MaxEnt(max_iter=1, tol=0).fit(X, y)
    return race(
        "NumPy in float64",
        lambda: model.predict(X),
        lambda: (X.astype(np.float64) @ model.coef_.T + model.intercept_).argmax(axis=1),
        lambda found: f"{(found == y).sum():,} right",
    )


SCRIPTS = {
    "train": """
import pickle, pandas as pd
from sklearn.linear_model import LogisticRegression
table = pd.read_csv("small.csv")
labels = table.pop("label")
pickle.dump(LogisticRegression().fit(table, labels), open("model.pickle", "wb"))
""",
    "predict": """
import pickle, pandas as pd
table = pd.read_csv("small.csv").drop(columns="label")
print(pd.Series(pickle.load(open("model.pickle", "rb")).predict(table)).to_csv())
""",
}
COMMANDS = {"train": "train small.csv -o model", "predict": "predict model small.csv"}


def small_command(name):
    X, y = load_iris(return_X_y=True, as_frame=True)
    with tempfile.TemporaryDirectory() as folder:
        X.assign(label=y).sample(60, random_state=0).to_csv(f"{folder}/small.csv", index=False)
        for step in ("train", name):
            commands = ["-m", "linsep", *COMMANDS[step].split()], ["-c", SCRIPTS[step]]
            own, theirs = (min(run(each, folder) for _ in range(4)) for each in commands)
    memory = f"{own[1]:.0f} MB; {theirs[1]:.0f} MB"
    peer = "pandas and scikit-learn"
    return seconds(own[0]), peer, seconds(theirs[0]), ratio(theirs[0], own[0]), memory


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
        "L1, GoEmotions' trigrams, label 0": lambda: l1_on_trigrams(0),
        "L1, GoEmotions' trigrams, label 15": lambda: l1_on_trigrams(15),
        "L1, Banking77": lambda: l1_beside_l2(*public_data.banking77(), 1),
        "L1, 20 Newsgroups, alpha 0.1": lambda: l1_beside_l2(*public_data.newsgroups(), 0.1),
        "L1, MNIST": lambda: l1_beside_l2(*maxent_jobs.mnist(), 1),
        "A path of 13 alphas on embeddings": path_on_embeddings,
        '`alpha="cv"` on embeddings': lambda: tuning_beside_one_fit(*public_data.embeddings()),
        '`alpha="cv"` on Banking77': lambda: tuning_beside_one_fit(*public_data.banking77()),
        "The same, on the peer's grid": banking77_cv,
        "28 labels, GoEmotions": several_labels,
        "`predict`, 50,000 x 512, 1,000 classes": predicting,
        "`linsep train` on 60 rows": lambda: small_command("train"),
        "`linsep predict` on 60 rows": lambda: small_command("predict"),
        "Reading MNIST as CSV": lambda: mnist_csv(60_000),
        "Reading a tenth of it": lambda: mnist_csv(6000),
    }
)
