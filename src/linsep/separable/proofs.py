"""The two kinds of proof, and their checks. Nothing here trusts the search that found them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.matrix.layouts.layout import Layout, all_rows

# A witness must balance each column to within this share of the column's spread over its rows.
WITNESS_TOLERANCE = 1e-13
_CHUNK_VALUES = 4_000_000


class Separator(NamedTuple):
    coef: Floats  # of length 1
    intercept: float
    margin: float


class Witness(NamedTuple):
    weights: Floats
    residual: float


class TwoClasses(NamedTuple):
    layout: Layout
    signs: Floats

    def chunks(self, rows: Integers | None = None) -> Iterator[tuple[Integers, Any]]:
        """Rows and their float64 values, a few at a time."""
        rows = all_rows(self.layout) if rows is None else rows
        size = max(1, _CHUNK_VALUES * len(self.signs) // max(self.layout.values.size, 1))
        for start in range(0, len(rows), size):
            yield (
                rows[start : start + size],
                self.layout.subset(rows[start : start + size]).as_array(),
            )

    def project(self, direction: Floats) -> Floats:
        return np.concatenate([values @ direction for _, values in self.chunks()])

    def dense(self, rows: Integers) -> tuple[Floats, Integers]:
        """These rows, in the columns that are not 0 in all of them."""
        values = self.layout.subset(rows).as_array()
        if scipy.sparse.issparse(values):
            columns = np.unique(values.indices)
            return values[:, columns].toarray(), columns
        columns = np.flatnonzero(values.any(axis=0))
        return values[:, columns], columns


def proved_margin(data: TwoClasses, coef: Floats, intercept: float) -> float:
    """The least signed score, less all that rounding could have added. Above 0, it is a proof."""
    least = np.inf
    for rows, values in data.chunks():
        n_terms = np.diff(values.indptr) if scipy.sparse.issparse(values) else values.shape[1]
        # A sum of n products, in any order, errs by less than this.
        error = (n_terms + 2) * 2.0**-53 * (abs(values) @ abs(coef) + abs(intercept)) + 1e-300
        least = np.min(data.signs[rows] * (values @ coef + intercept) - error, initial=least)
    return float(least)


def separator_along(data: TwoClasses, direction: Floats) -> Separator | None:
    """The plane across this direction and midway between the classes, if it separates them."""
    if not 0 < (largest := np.abs(direction).max(initial=0)) < np.inf:
        return None
    coef = direction / largest
    coef /= np.linalg.norm(coef)
    heights = data.project(coef)
    intercept = -float(heights[data.signs > 0].min() + heights[data.signs < 0].max()) / 2
    margin = proved_margin(data, coef, intercept)
    return Separator(coef, intercept, margin) if margin > 0 else None


def mistake_bound(data: TwoClasses, separator: Separator) -> float:
    """Novikoff's (R / margin)**2, where the perceptron sees each row with a bias input of 1."""
    squared_radius = 1 + max((values * values).sum(axis=1).max() for _, values in data.chunks())
    with np.errstate(over="ignore"):
        return float(
            squared_radius * (1 + separator.intercept**2) / separator.margin / separator.margin
        )


def witness_residual(data: TwoClasses, weights: Floats) -> float:
    """The most by which the classes' weighted means differ, as a share of that column's spread.

    The spread is that of the witness's own rows, so that far rows cannot make a real gap look like
    rounding. Shifting or rescaling a column changes nothing.
    """
    totals = [weights[data.signs == sign].sum() for sign in (-1, 1)]
    if not (weights >= 0).all() or not np.allclose(totals, 1, rtol=0, atol=1e-12):
        return np.inf
    heaviest = data.layout.subset(np.array([weights.argmax()])).as_array()
    gaps = spreads = np.zeros(data.layout.shape[1])
    for rows, values in data.chunks(np.flatnonzero(weights)):
        offsets = values - heaviest[np.zeros(len(rows), int)]
        gaps = gaps + (weights[rows] * data.signs[rows]) @ offsets
        spreads = spreads + weights[rows] @ abs(offsets)
    return float(np.max(abs(gaps[spreads > 0]) / spreads[spreads > 0], initial=0))


def witness_from(data: TwoClasses, weights: Floats) -> Witness | None:
    """These weights, scaled to sum to 1 in each class, if they are a witness."""
    totals = np.bincount(data.signs > 0, weights, 2)
    if not (totals > 0).all():
        return None
    weights = weights / np.where(data.signs > 0, totals[1], totals[0])
    residual = witness_residual(data, weights)
    return Witness(weights, residual) if residual <= WITNESS_TOLERANCE else None
