"""Trials of any estimator, through ordinary fits."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from linsep import alerts, progress
from linsep.arrays import Integers
from linsep.estimators.base import LinearEstimator
from linsep.estimators.perceptron import Pocket
from linsep.experiments.result import Trials
from linsep.experiments.target import RandomTarget
from linsep.parameters import unfitted


def seed_parameters(estimator: Any) -> list[str]:
    """The estimator's `random_state`, and those of the estimators inside it."""
    return [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]


def run(
    estimator: Any, X: Any, y: Any, test: Any, seeds: Integers, start: dict[str, Any]
) -> Trials:
    if not all(has_fit_parameter(estimator, name) for name in start):
        raise ValueError(f"A {type(estimator).__name__} takes no starting weights.")
    rows: list[dict[str, Any]] = []
    for seed in seeds.tolist():
        progress.report("Trials", len(rows) / len(seeds), f"{len(rows):,} runs")
        model = _seeded(estimator, seed)
        with progress.muted():
            if isinstance(X, RandomTarget):
                rows.append(_run_generated(model, X, seed, start))
            else:
                rows.append(_run_once(model, (X, y), test, **start))
    arrays = {name: _stacked([row[name] for row in rows]) for name in rows[0]}
    return Trials(**arrays, seeds=seeds)


def _seeded(estimator: Any, seed: int) -> Any:
    if isinstance(estimator, LinearEstimator):
        return unfitted(estimator, random_state=seed)
    return clone(estimator).set_params(**dict.fromkeys(seed_parameters(estimator), seed))


def _run_generated(
    model: Any, target: RandomTarget, seed: int, start: dict[str, Any]
) -> dict[str, Any]:
    X, y, *test = target.sample(seed)
    if has_fit_parameter(model, "classes"):
        return _run_once(model, (X, y), test, classes=[-1, 1], **start)
    return (
        _run_once(model, (X, y), test, **start)
        if np.ptp(y)
        else _run_once(DummyClassifier(), (X, y), test)
    )


def _run_once(model: Any, train: Any, test: Any, **fit_options: Any) -> dict[str, Any]:
    with alerts.collecting() as collected:
        model.fit(*train, **fit_options)
    is_capped = _has_reached_max_iter(model)
    for warning in collected:
        if isinstance(warning, ConvergenceWarning):
            is_capped = True
        else:
            alerts.warn(warning)
    last = model
    if isinstance(model, Pocket):
        last = copy.copy(model)
        last.coef_, last.intercept_ = model.last_coef_, model.last_intercept_
    return {
        "updates": getattr(model, "n_updates_", np.nan),
        "train_error": _error(model, train),
        "test_error": _error(model, test),
        "last_test_error": _error(last, test),
        "converged": getattr(model, "converged_", not is_capped),
        "capped": is_capped,
        "coef": getattr(model, "coef_", None),
        "intercept": getattr(model, "intercept_", None),
    }


def _has_reached_max_iter(model: Any) -> bool:
    """For other libraries' estimators, whose warnings only a process-wide filter could catch."""
    while isinstance(model, Pipeline):
        model = model[-1]
    cap = None if isinstance(model, LinearEstimator) else getattr(model, "max_iter", None)
    if cap is None or cap < 0 or getattr(model, "tol", None) is None:
        return False
    return bool(np.max(getattr(model, "n_iter_", 0)) >= cap)


def _error(model: Any, data: Any) -> float:
    if data is None:
        return np.nan
    return float(np.mean(model.predict(data[0]) != np.asarray(data[1], object)))


def _stacked(arrays: list[Any]) -> Any:
    """With NaN for the runs that have none, or whose features differ from the first's."""
    shape = next((np.shape(array) for array in arrays if array is not None), ())
    blank = np.full(shape, np.nan)
    return np.array([blank if each is None or np.shape(each) != shape else each for each in arrays])
