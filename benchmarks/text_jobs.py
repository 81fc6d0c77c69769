"""From raw texts and tables to predictions, beside the usual pipelines and fastText."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import public_data
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, SplineTransformer
from sklearn.svm import LinearSVC
from textbook_jobs import race, table
from timing import best_time, ratio, seconds

from linsep import Encoder, MaxEnt, read

# A process counts the memory of the one that started it, so that must be small.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
SCRIPT = """
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()).fit(train.text, train.label)
print(model.score(test.text, test.label))
"""


def words():
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())


def words_and_runs():
    common = {"sublinear_tf": True, "min_df": 2}
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), **common)
    return make_pipeline(
        make_union(TfidfVectorizer(ngram_range=(1, 2), **common), runs), LinearSVC()
    )


class FastText:
    """With shuffled rows and its tutorial's settings, as its defaults score far lower."""

    def fit(self, texts, labels):
        import fasttext

        with tempfile.TemporaryDirectory() as folder:
            lines = (
                f"__label__{y} {text}\n" for text, y in zip(self.tidy(texts), labels, strict=True)
            )
            lines = np.random.default_rng(0).permutation(np.array(list(lines), object))
            (path := Path(folder) / "train.txt").write_text("".join(lines), encoding="utf-8")
            settings = {"epoch": 25, "lr": 1.0, "wordNgrams": 2, "thread": os.cpu_count()}
            self.model = fasttext.train_supervised(str(path), verbose=0, **settings)
        return self

    def predict(self, texts):
        return [
            each[0].removeprefix("__label__") for each in self.model.predict(self.tidy(texts))[0]
        ]

    @staticmethod
    def tidy(texts):
        spaced = pl.Series(texts).str.to_lowercase().str.replace_all(r"[[:punct:]]", " $0 ")
        return spaced.str.replace_all(r"\s+", " ").to_list()


TEXTS = {
    "20 Newsgroups": lambda: map(public_data.newsgroup_texts, ("train", "test")),
    "Banking77": lambda: map(public_data.banking77_texts, ("train", "test")),
    "SMS": public_data.sms_texts,
    "GoEmotions, one label": lambda: map(public_data.goemotions_of_one_label, ("train", "test")),
}


def texts(is_wanted):
    peers = {
        "Words and LinearSVC": words,
        "With pairs and runs": words_and_runs,
        "fastText": FastText,
    }
    yield "Texts", "linsep", *peers
    for name in filter(is_wanted, TEXTS):
        (X, y), (X_test, y_test) = TEXTS[name]()
        cells, own = [name], None
        for make in (MaxEnt, *peers.values()):
            took, found = best_time(lambda: make().fit(X, y).predict(X_test), is_warm=bool(own))  # noqa: B023
            right = np.mean(np.array(found) == y_test)
            cells.append(
                f"{right:.2%} in {seconds(took)}" + (f": {ratio(took, own)}" if own else "")
            )
            own = own or took
        yield cells


def run(command, folder):
    """The time, and the peak of resident memory in MB."""
    launcher = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *command]
    return tuple(map(float, subprocess.check_output(launcher, cwd=folder).split()))


def whole_command(n_rows=None):
    with tempfile.TemporaryDirectory() as folder:
        for part in ("train", "test"):
            frame = pl.DataFrame(public_data.newsgroup_texts(part), ["text", "label"], orient="col")
            frame.sample(n_rows or len(frame), seed=0).write_csv(Path(folder) / f"{part}.csv")
        own = ["-m", "linsep", "train", "train.csv", "--test", "test.csv", "-o", "model"]
        own, theirs = (min(run(each, folder) for _ in range(3)) for each in (own, ["-c", SCRIPT]))
        size = (Path(folder) / "model").stat().st_size / 1e6
    results = f"{own[1]:.0f} MB, and a model of {size:.1f} MB; {theirs[1]:.0f} MB"
    return (
        seconds(own[0]),
        "pandas, words and LinearSVC",
        seconds(theirs[0]),
        ratio(theirs[0], own[0]),
        results,
    )


def one_text():
    X, y = public_data.banking77_texts("train")
    own, theirs = (
        lambda model=model: [model.predict([text])[0] for text in X[:200]][-1]
        for model in (MaxEnt().fit(X, y), words().fit(X, y))
    )
    return race("Words and LinearSVC", own, theirs, calls=200)


def adult(peer):
    X, y = read(public_data.DATA / "adult" / "adult.data")
    X_test, y_test = read(public_data.DATA / "adult" / "adult.test", like=MaxEnt().fit(X, y))
    X, X_test = X.to_pandas(), X_test.to_pandas()
    numbers = list(X.select_dtypes("number"))
    others = [name for name in X if name not in numbers]
    splines = SplineTransformer(n_knots=128, degree=1, sparse_output=True)
    theirs = {
        "Splines and newton-cholesky": make_pipeline(
            make_column_transformer((splines, numbers), (OneHotEncoder(), others)),
            LogisticRegression(solver="newton-cholesky"),
        ),
        "Gradient boosting": make_pipeline(
            make_column_transformer((OrdinalEncoder(), others), remainder="passthrough"),
            HistGradientBoostingClassifier(categorical_features=range(len(others)), random_state=0),
        ),
    }
    jobs = (
        lambda model=model: model.fit(X, y).score(X_test, y_test)
        for model in (MaxEnt(scale="std", encoder=Encoder(knots=128)), theirs[peer])
    )
    return race(peer, *jobs, "{:.2%}".format)


features = table(
    {
        "`train --test` on 20 Newsgroups": whole_command,
        "The same on 200 posts": lambda: whole_command(200),
        "`predict` on one short text": one_text,
        "Adult with 128 knots": lambda: adult("Splines and newton-cholesky"),
        "Adult with 128 knots, again": lambda: adult("Gradient boosting"),
    }
)
