"""Each estimator with each kind of input: the result of the plain input, or a refusal by name."""

import array_api_strict
import dask.array as da
import dask.bag
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import linsep

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(60, 2)).round(2)
FRAME = pd.DataFrame({"a": NUMBERS[:, 0], "b": NUMBERS[:, 1], "town": RNG.choice(list("pqr"), 60)})
DICTS = FRAME.to_dict("records")
TEXTS = [f"a {'good' if a > 0 else 'poor'} thing from {town}" for a, _, town in FRAME.to_numpy()]
SENTENCES = [text.split() for text in TEXTS]
SIGNAL, GROUPS = NUMBERS[:, 0] + RNG.normal(size=60), np.arange(60) // 3
WEIGHTS = RNG.integers(1, 4, 60)

LABELS = np.where(SIGNAL > 0, "high", "low")
SETS = [["u"] * int(a > 0) + ["v"] * int(b > 0) for a, b in zip(SIGNAL, NUMBERS[:, 1], strict=True)]
CHOSEN = SIGNAL.reshape(-1, 3).max(axis=1).repeat(3) == SIGNAL
TAGS = [["O", "B-X", "O", "O", f"B-{label}"] for label in LABELS]

TUNED = {"alpha": "cv", "alphas": [1, 10], "folds": 2}
SEEDED = {"random_state": 0}
ESTIMATORS = {
    "Perceptron": ({"max_updates": 30}, LABELS),
    "Pocket": (SEEDED | {"max_updates": 30}, LABELS),
    "AveragedPerceptron": (SEEDED, LABELS),
    "MaxEnt": (TUNED, LABELS),
    "MultiLabelMaxEnt": (TUNED, SETS),
    "MaxEntChoice": (TUNED, CHOSEN),
}
TAGGERS = {"CRF": (TUNED, TAGS), "SequencePerceptron": ({"shuffle": "never"}, TAGS)}

DEVICE = array_api_strict.Device("device1")
ROWS = {
    "sparse": (NUMBERS, lambda: scipy.sparse.coo_array(NUMBERS)),
    "Dask array": (NUMBERS, lambda: da.from_array(NUMBERS, (25, 2))),
    "device": (NUMBERS, lambda: array_api_strict.asarray(NUMBERS, device=DEVICE)),
    "Polars": (FRAME, lambda: pl.from_pandas(FRAME)),
    "Arrow": (FRAME, lambda: pa.Table.from_pandas(FRAME)),
    "Dask frame": (FRAME, lambda: dd.from_pandas(FRAME, 2)),
    "disk": (FRAME, lambda: linsep.read("rows.csv", memory=100)[0]),
    "iterator": (DICTS, lambda: iter(DICTS)),
    "Dask bag": (DICTS, lambda: dask.bag.from_sequence(DICTS, npartitions=2)),
    "series": (TEXTS, lambda: pd.Series(TEXTS, np.arange(60)[::-1])),
    "Dask series": (TEXTS, lambda: dd.from_pandas(pd.Series(TEXTS), 2)),
}
SEQUENCES = {
    "iterator": (SENTENCES, lambda: iter(SENTENCES)),
    "series": (SENTENCES, lambda: pl.Series(SENTENCES)),
    "Dask bag": (SENTENCES, lambda: dask.bag.from_sequence(SENTENCES, npartitions=2)),
    "disk": (SENTENCES, lambda: linsep.read("sentences.conll", memory=100)[0]),
    "device": ROWS["device"],
}
TAKERS = {"disk": {"MaxEnt", "AveragedPerceptron", *TAGGERS}, "device": {"MaxEnt"}}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(label=LABELS).to_csv("rows.csv", index=False)
    lines = ["".join(f"{word} O\n" for word in words) + "\n" for words in SENTENCES]
    (tmp_path / "sentences.conll").write_text("".join(lines))


def results(name, make_rows, is_in_memory):
    settings, y = (ESTIMATORS | TAGGERS)[name]
    about = {"groups": GROUPS} if "alpha" in settings else {}
    if about and name not in TAGGERS:
        about["sample_weight"] = WEIGHTS
    estimator = getattr(linsep, name)(**settings)
    estimator.fit(make_rows(), y, **about).save("model.linsep")
    model = linsep.load("model.linsep")
    tested = linsep.evaluate(model, make_rows(), y, **about)
    held = linsep.evaluate_held_out(estimator, make_rows(), y, cv=2, **about)
    explained = model.explain(make_rows())["contribution"].sum() if is_in_memory else 0
    return [abs(model.coef_).sum(), tested.accuracy, held.accuracy, explained]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, kind) for name in ESTIMATORS for kind in ROWS]
    + [(name, kind) for name in TAGGERS for kind in SEQUENCES],
)
def test_pairing(name, kind):
    plain, make_rows = (SEQUENCES if name in TAGGERS else ROWS)[kind]
    is_in_memory = kind not in TAKERS
    if is_in_memory or name in TAKERS[kind]:
        expected = results(name, lambda: plain, is_in_memory)
        assert results(name, make_rows, is_in_memory) == pytest.approx(expected, rel=1e-5)
    else:
        with pytest.raises(TypeError, match=r"lies in parts|lies on a device|a list of tokens"):
            results(name, make_rows, is_in_memory)


@pytest.mark.parametrize("kind", ["iterator", "Dask frame", "Dask bag"])
def test_trials_and_the_encoder(kind):
    plain, make_rows = ROWS[kind]
    first, second = (
        linsep.trials(linsep.AveragedPerceptron(**SEEDED), X, LABELS, runs=3).train_error
        for X in (plain, make_rows())
    )
    assert (first == second).all()
    assert linsep.Encoder().fit_transform(make_rows()).shape == (60, 5)
