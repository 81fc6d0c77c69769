"""Seeded problems that are hard to solve or to prove, and the check of `gap_` on one of them.

Run as a script, it checks many: `python tests/hard_problems.py 0 2000`.
"""

import contextlib
import sys
import warnings
from collections import Counter
from typing import NamedTuple
from unittest import mock

import dense_newton
import numpy as np
import scipy.sparse

from linsep import MaxEnt

TRAITS = (
    *("heavy tails", "near duplicates", "offsets", "units", "huge value", "redundant"),
    *("rare classes", "class groups", "extreme weights", "float32", "sparse"),
)


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    row_weights: np.ndarray
    n_independent: int  # the later columns are redundant
    size: str  # "small", "large", or "as large": small, but solved as a large problem is
    traits: list[str]
    settings: dict


def draw(seed):
    rng = np.random.default_rng([13, seed])
    traits = rng.choice(TRAITS, rng.choice([1, 2, 3, 4], p=[0.3, 0.3, 0.25, 0.15]), False).tolist()
    size = str(rng.choice(["small", "as large", "large"], p=[0.35, 0.55, 0.1]))
    n_classes = rng.choice([4, 6] if "class groups" in traits else [2, 2, 3, 5])
    n_columns = int(rng.integers(30, 50) if size == "large" else rng.integers(4, 16))
    n_rows = int(10 ** rng.uniform(2.2, 3.4))
    if size == "large":
        n_rows = 2_100_000 // (n_columns * (1 if n_classes == 2 else n_classes))

    X = rng.normal(size=(n_rows, n_columns))
    if "sparse" in traits:
        X[:, 2:] *= rng.random((n_rows, n_columns - 2)) < rng.uniform(0.1, 0.5, n_columns - 2)
    scores = X @ rng.normal(size=(n_columns, n_classes)) * rng.uniform(0.5, 4) / n_columns**0.5
    if "class groups" in traits:
        side = np.arange(n_classes) % 2 * 2 - 1
        scores += np.outer(X[:, 3], side) * 10 ** rng.uniform(1, 3)
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[:n_classes] = np.where(np.bincount(y, minlength=n_classes), y[:n_classes], range(n_classes))
    if "rare classes" in traits:
        for label in range(max(1, n_classes - 2), n_classes):
            y[np.flatnonzero(y == label)[rng.integers(1, 30) :]] = 0

    X, n_independent = _distorted(X, traits, rng), n_columns
    if "redundant" in traits:
        towns = np.eye(3, dtype=X.dtype)[rng.permutation(n_rows) % 3]
        X = np.c_[X, towns[:, :2], X[:, 2] * X.dtype.type(1.8) + X[:, 3], towns[:, 2]]
        n_independent += 2
    row_weights = np.ones(n_rows)
    if "extreme weights" in traits:
        row_weights = 10 ** rng.uniform(-6, 9) * np.exp(rng.uniform(0, 4) * rng.normal(size=n_rows))

    settings = {
        "alpha": float(rng.choice([0, 0, 1e-8, 1e-5, 1e-3, 1, 1, 30])),
        "l1_ratio": float(rng.choice([0, 0, 0, 0.5, 1])),
        "tol": float(rng.choice([1e-3, 1e-6, 1e-6, 1e-6, 1e-9])),
        "fit_intercept": bool(rng.random() < 0.85 or "redundant" in traits),
        "n_jobs": int(rng.integers(1, 4)),
    }
    return Case(X, y, row_weights, n_independent, size, traits, settings)


def _distorted(X, traits, rng):
    """The same signal, in columns that are hard to work with."""
    dtype = np.float32 if "float32" in traits else np.float64
    # Within this factor of a column's size, a difference keeps a thousand steps of the last digit.
    room = 1e-3 / np.finfo(dtype).eps
    offset = min(10 ** rng.uniform(2, 10), room / 10) if "offsets" in traits else 0
    if "heavy tails" in traits:
        X[:, 0] = np.exp(rng.uniform(2, 5) * X[:, 0])
        X[:, 2] *= np.exp(rng.uniform(0, 2) * abs(X[:, 2]))
        X[:, 1] += X[:, 0] * (rng.random() < 0.5)
    if "near duplicates" in traits:
        X[:, 1] = X[:, 0] + X[:, 1] * max(10 ** rng.uniform(-10, -2), (1 + offset) / room)
    X[:, : rng.integers(1, X.shape[1])] += offset
    if "units" in traits:
        X *= 10 ** rng.uniform(-6, 6, X.shape[1])
    if "huge value" in traits:
        X[rng.choice(len(X), rng.integers(1, 4)), -1] = 10 ** rng.uniform(6, 14)
    return X.astype(dtype)


@contextlib.contextmanager
def as_large():
    """Take away the short cuts for small problems."""
    with (
        mock.patch("linsep.optimize.problem.SMALL", 0),
        mock.patch("linsep.optimize.newton.budget.CHEAP_WHOLE", 0),
    ):
        yield


def fit(case, **settings):
    X = scipy.sparse.csr_array(case.X) if "sparse" in case.traits else case.X
    with (
        as_large() if case.size == "as large" else contextlib.nullcontext(),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        model = MaxEnt(**case.settings | settings).fit(X, case.y, case.row_weights)
    return model, [str(each.message) for each in caught]


def task_of(model, X, y, row_weights):
    """The model's problem, and its weights."""
    A, W = np.c_[X.astype(float), np.ones(len(X))], np.r_[model.coef_.T, [model.intercept_]]
    penalty = np.r_[np.full(model.coef_.T.shape, model.alpha), [model.intercept_ * 0]]
    free = np.ones(W.shape, bool)
    if model.pairs == "observed" and W.shape[1] > 1:
        free = abs(A).T @ np.eye(W.shape[1])[y] > 0
    free[-1] = model.fit_intercept
    penalties = penalty * (1 - model.l1_ratio), penalty * model.l1_ratio
    return dense_newton.Task(A, y, row_weights, *penalties, free), W


class Truth(NamedTuple):
    objective: float  # of the model's weights
    gap: float
    has_minimum: bool
    rounding: float  # of those two figures, relatively


def truth(model, case):
    task, W = task_of(model, case.X, case.y, case.row_weights)
    value, is_at_rest = task.objective(W), True
    if model.alpha == 0:  # from nothing, as steps far along an endless slope show nothing
        task.free[case.n_independent : -1] = False
        is_at_rest = dense_newton.minimise(task, 0 * W)[1]
    best = dense_newton.minimise(task, W)[0] if is_at_rest or model.gap_ < np.inf else W
    _, P, others = task.loss(task.scores(W))
    doubts = case.row_weights[:, None] * np.minimum(2 * np.minimum(P, others) + 1e-9, 1)
    terms = np.sqrt(((doubts * (abs(task.A) @ abs(W))) ** 2).sum())
    rounding = 1e-14 + 10 * np.finfo(dense_newton.WIDE).eps * terms / value
    gap = 1 - task.objective(best) / value
    return Truth(float(value), float(gap), bool(is_at_rest), float(rounding))


def check(case, **settings):
    """Raises AssertionError for any false claim. Returns the model, its warnings and the truth."""
    model, messages = fit(case, **settings)
    found = truth(model, case)
    assert model.gap_ >= found.gap - found.rounding, f"gap_ {model.gap_} is below {found.gap}"
    assert model.converged_ == (model.gap_ <= model.tol)
    assert len(messages) == (not model.converged_), messages
    assert abs(model.objective_ / found.objective - 1) <= model.tol / 10 + found.rounding
    return model, messages, found


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        case = draw(seed)
        try:
            model, messages, found = check(case)
            outcome = f"converged_={model.converged_}, has_minimum={found.has_minimum}"
            note = model.converged_ != found.has_minimum and f"{found.gap:.0e} {messages}"
        except AssertionError as error:
            outcome, note = "false claim", repr(error)
        counts[outcome] += 1
        if note:
            print(seed, outcome, case.size, case.traits, case.settings, note, flush=True)
    print(*(f"{count:6} {outcome}" for outcome, count in counts.most_common()), sep="\n")
