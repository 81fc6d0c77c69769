"""Data whose parts differ from each other in every way that must not change the model."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

SIZES = (700, 0, 3, 1297, 1, 0, 999)
STARTS = np.cumsum([0, *SIZES])
N_ROWS = STARTS[-1]


def numbers(n_classes=4):
    """Of the classes beyond two, the last occurs only in the part of three rows."""
    rng = np.random.default_rng(n_classes)
    X = rng.poisson(0.6, (N_ROWS, 12)) * np.geomspace(0.1, 10, 12)
    X[:, 3] += 1.7e9
    X[: STARTS[3], 5] = 0
    centred = (X - X.mean(axis=0)) / X.std(axis=0)
    scores = centred @ rng.normal(size=(12, max(2, n_classes - 1))) / 3
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[STARTS[2] : STARTS[2] + 2] = n_classes - 1
    return X, y


def words():
    """Wide enough for equal columns to be merged."""
    rng = np.random.default_rng(0)
    columns = (rng.zipf(1.2, (N_ROWS, 12)) % 9000).ravel()
    X = scipy.sparse.csr_array(
        (rng.integers(1, 3, len(columns)) * 1.0, (np.arange(N_ROWS).repeat(12), columns)),
        (N_ROWS, 9000),
    )
    return X, (X @ rng.normal(size=(9000, 3)) + rng.gumbel(size=(N_ROWS, 3))).argmax(axis=1)


def table():
    """Only some parts have a gap, the town Rome, the class "rare", or a day past the twelfth."""
    rng = np.random.default_rng(0)
    age, late = rng.integers(18, 80, N_ROWS) * 1.0, np.arange(N_ROWS) >= STARTS[-2]
    town = rng.choice(["Oslo", "Lima", "Pune"], N_ROWS).astype(object)
    mood = rng.choice(["good", "fine", "bad"], (N_ROWS, 6))
    score = (age - 50) / 20 + (town == "Oslo") + (mood == "bad").sum(axis=1) - 2
    y = np.where(score + rng.logistic(size=N_ROWS) > 0, "leave", "stay").astype(object)
    age[late & (rng.random(N_ROWS) < 0.1)], town[STARTS[4]], y[STARTS[2] + 1] = (
        np.nan,
        "Rome",
        "rare",
    )
    X = {
        "row": np.arange(N_ROWS),
        "age": age,
        "town": town,
        "joined": [
            f"{rng.integers(1, 29 if each else 13)}/{rng.integers(1, 13)}/2020" for each in late
        ],
        "review": [" ".join(each) for each in mood],
    }
    return pd.DataFrame(X), y


def pieces(values):
    rows = values.iloc if hasattr(values, "iloc") else values
    return [rows[start : start + size] for start, size in zip(STARTS, SIZES, strict=False)]


def assert_same_model(model, expected):
    assert model.converged_
    assert model.objective_ == pytest.approx(expected.objective_, rel=1e-6)
    assert model.classes_.tolist() == expected.classes_.tolist()
    assert model.class_counts_.tolist() == expected.class_counts_.tolist()
    assert model.feature_names_.tolist() == expected.feature_names_.tolist()
    assert_allclose(model.feature_std_, expected.feature_std_, rtol=1e-6)
    assert_allclose(model.coef_, expected.coef_, atol=2e-3 * abs(expected.coef_).max())


# Between them they use every statistic that a block has to give.
SETTINGS = {
    "default": {},
    "scaled and balanced": {"scale": "std", "class_weight": "balanced"},
    "l1": {"l1_ratio": 0.5, "alpha": 3.0},
    "observed pairs, no intercept": {"pairs": "observed", "fit_intercept": False, "scale": "range"},
    "lbfgs": {"solver": "lbfgs"},
}
