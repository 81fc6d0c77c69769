"""Checks the weights, groups and times of rows, and hands them to a fit."""

import inspect
from numbers import Integral
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.checks import flat
from linsep.encoding.from_device import in_main_memory
from linsep.encoding.sentences.token_features import numbered
from linsep.estimators.data.labels import weights_for
from linsep.messages import at_row
from linsep.schema.cells import Cells
from linsep.schema.columns import Column
from linsep.schema.values import days_of
from linsep.splits import DEFAULT_FOLDS, RowFacts


def row_facts(n_rows: int, sample_weight: Any, groups: Any = None, times: Any = None) -> RowFacts:
    weights = None if sample_weight is None else weights_for(n_rows, sample_weight)
    codes = None if groups is None else group_codes(groups, n_rows)
    return RowFacts(weights, codes, None if times is None else _checked_times(times, n_rows))


def group_codes(groups: Any, n_rows: int, name: str = "groups") -> Integers:
    if isinstance(groups, str):
        raise ValueError(f"{name} must have a value for each row, such as X[{groups!r}].")
    if isinstance(groups, np.ndarray) and groups.dtype.kind in "iu" and groups.shape == (n_rows,):
        return np.unique(groups, return_inverse=True)[1]
    values = (
        groups if isinstance(groups, list) else flat(np.asarray(in_main_memory(groups))).tolist()
    )
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but {name} has {len(values):,}.")
    distinct, codes = numbered(values)
    if any(
        value is None or (value == value) is not True
        for value in distinct
        if not isinstance(value, np.integer | np.str_)
    ):
        raise ValueError(f"{name} has missing values.")
    return codes.astype(np.int64)


def _checked_times(given: Any, n_rows: int) -> Array:
    times = flat(np.asarray(given))
    if len(times) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but times has {len(times):,}.")
    if times.dtype.kind not in "iufM":
        times = days_of(Cells.of(times.tolist()), Column("times"))
    for row in np.flatnonzero(times != times)[:1]:
        raise at_row(row).error("its time is missing.")
    return times


def fit_with(estimator: Any, X: Any, y: Any, facts: RowFacts, **options: Any) -> Any:
    """A fit that weighs the rows, and whose own folds keep to the groups and times."""
    accepted = inspect.signature(estimator.fit).parameters
    options = {name: value for name, value in options.items() if name in accepted}
    if facts.weights is not None:
        if "sample_weight" not in accepted:
            raise ValueError(f"A {type(estimator).__name__} takes no weights. MaxEnt does.")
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
