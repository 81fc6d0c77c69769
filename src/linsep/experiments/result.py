"""`Trials`, the result of `trials`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array, Booleans, Floats, Integers
from linsep.model.fits import Curves

MEASURES = ("updates", "train_error", "test_error", "last_test_error")
_QUANTILES = {"min": 0, "q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1}


@dataclass(frozen=True, repr=False)
class Trials:
    """Arrays with one entry for each run. What was not measured is NaN.

    Attributes
    ----------
    updates : array of shape (runs,)
    train_error, test_error : arrays of shape (runs,)
        The share of rows that are wrong.
    last_test_error : array of shape (runs,)
        That of the final weights, which differs from `test_error` only for the pocket.
    converged : array of shape (runs,)
    capped : array of shape (runs,)
        The runs that a cap stopped short. The pocket's cap is its normal end and does not count.
    coef, intercept : arrays
        Each run's `coef_` and `intercept_`, along a first axis.
    seeds : array of shape (runs,)
        A fit with `random_state=seeds[i]` replays run `i`.
    curves : dict of arrays, or None
        With `curves=True`: the mean `train_error`, `test_error`, `last_train_error` and
        `last_test_error` after each `update`, or after a few hundred of them.

    Examples
    --------
    >>> from linsep import Perceptron, RandomTarget, trials
    >>> result = trials(Perceptron(pick="random"), RandomTarget(10), runs=50, random_state=0)
    >>> result.updates.shape, result.coef.shape
    ((50,), (50, 1, 2))
    """

    updates: Array
    train_error: Floats
    test_error: Floats
    last_test_error: Floats
    converged: Booleans
    capped: Booleans
    coef: Floats
    intercept: Floats
    seeds: Integers
    curves: Curves | None = None

    def __len__(self) -> int:
        return len(self.seeds)

    def __repr__(self) -> str:
        return f"{len(self):,} trials\n{self.summary()}"

    def measures(self) -> list[str]:
        """The names of the arrays that were measured, and say something of their own."""
        names = [name for name in MEASURES if not np.isnan(getattr(self, name)).all()]
        if np.array_equal(self.test_error, self.last_test_error):
            names.remove("last_test_error")
        return names

    def summary(self) -> pl.DataFrame:
        """A row for each measure, over all the runs.

        A capped run would have made more updates. So where `at_least` is true, the mean and the
        quantiles that reach the cap are lower bounds, and there is no spread.
        """
        about = {"runs": len(self), "capped": int(self.capped.sum())}
        rows = [{"name": name} | about | self.described(name) for name in self.measures()]
        numbers = dict.fromkeys(("mean", "std_error", "std", *_QUANTILES), pl.Float64)
        return pl.DataFrame(rows, schema_overrides=numbers)

    def described(self, name: str) -> dict[str, Any]:
        is_cut = name == "updates" and bool(self.capped.any())
        unknown = dict.fromkeys(("std_error", "std") * is_cut)
        return describe(getattr(self, name)) | unknown | {"at_least": is_cut}


def describe(values: Array) -> dict[str, float | None]:
    values = values[~np.isnan(values)]
    std = float(values.std(ddof=1)) if len(values) > 1 else None
    moments = {
        "mean": float(values.mean()) if len(values) else None,
        "std_error": None if std is None else std / len(values) ** 0.5,
        "std": std,
    }
    if not len(values):
        return moments | dict.fromkeys(_QUANTILES)
    quantiles = np.quantile(values, list(_QUANTILES.values())).tolist()
    return moments | dict(zip(_QUANTILES, quantiles, strict=True))
