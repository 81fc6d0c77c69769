"""Checks the weights, groups and times of rows, and hands them to a fit."""

import inspect
from numbers import Integral, Real
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.checks import flat
from linsep.encoding.from_device import in_main_memory
from linsep.encoding.sentences.token_features import numbered
from linsep.estimators.data.labels import weights_for
from linsep.schema.cells import Cells
from linsep.schema.columns import Column
from linsep.schema.times import times_of
from linsep.splits import DEFAULT_FOLDS, RowFacts


def row_facts(n_rows: int, sample_weight: Any, groups: Any = None, times: Any = None) -> RowFacts:
    weights = None if sample_weight is None else weights_for(n_rows, sample_weight)
    codes = None if groups is None else group_codes(groups, n_rows)
    return RowFacts(weights, codes, None if times is None else _checked_times(times, n_rows))


def group_codes(groups: Any, n_rows: int, name: str = "groups") -> Integers:
    """In the order of the values, so that no split depends on what holds them."""
    if isinstance(groups, str):
        raise ValueError(f"{name} must have a value for each row, such as X[{groups!r}].")
    if not isinstance(values := groups, list):
        values = flat(np.asarray(in_main_memory(groups)))
        if values.dtype.kind in "iu" and len(values) == n_rows:
            return np.unique(values, return_inverse=True)[1]
        values = values.tolist()
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but {name} has {len(values):,}.")
    distinct, codes = numbered(values)
    if any(
        value is None or (value == value) is not True
        for value in distinct
        if not isinstance(value, np.integer | np.str_)
    ):
        raise ValueError(f"{name} has missing values.")
    keys = [(0, each) if isinstance(each, Real) else (1, str(each)) for each in distinct]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[codes]


def _checked_times(given: Any, n_rows: int) -> Array:
    times = flat(np.asarray(given))
    if len(times) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but times has {len(times):,}.")
    if times.dtype.kind in "iuM" and (times == times).all():
        return times  # with all their digits
    return times_of(
        times if times.dtype.kind in "fM" else Cells.of(times.tolist()), Column("times")
    )


def fit_with(estimator: Any, X: Any, y: Any, facts: RowFacts, **options: Any) -> Any:
    """A fit that weighs the rows, and whose own folds keep to the groups and times."""
    accepted = inspect.signature(estimator.fit).parameters
    options = {name: value for name, value in options.items() if name in accepted}
    if facts.weights is not None:
        if "sample_weight" not in accepted:
            raise ValueError(f"{type(estimator).__name__} takes no weights. MaxEnt does.")
        options["sample_weight"] = facts.weights
    if facts.groups is not None and "groups" in accepted:
        options["groups"] = facts.groups
    folds = getattr(estimator, "folds", None)
    is_tuned = any(str(getattr(estimator, name, None)) == "cv" for name in ("alpha", "threshold"))
    if facts.times is None or not is_tuned or not isinstance(folds, Integral | None):
        return estimator.fit(X, y, **options)
    estimator.folds = facts.splits(facts.times, None, int(folds or DEFAULT_FOLDS), 0)
    try:
        return estimator.fit(X, y, **options)
    finally:
        estimator.folds = folds
