"""Decides when a better preconditioner is worth building, and how large.

A head is built once the Hessian products since the last one have cost about as much as it would.
Costs are rough nanoseconds worked out from sizes, never timed, so that reruns are identical.
"""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.gram import gram_row_cost
from linsep.maxent.likelihood import Likelihood

_CALL_COST = 100_000  # of the Python around one product
_HEAD_ENTRIES = 16_000_000
_ROWS_PER_COLUMN = 4


class HeadPlan(NamedTuple):
    columns: Integers
    n_rows: int
    non_zeros: float
    products: float  # what it costs, in Hessian products


def product_cost(likelihood: Likelihood) -> float:
    n_weights, width = likelihood.shape[0] * likelihood.shape[1], likelihood.shape[1]
    per_value = 1.2 + 0.09 * width if likelihood.is_sparse else 0.5 + 0.08 * likelihood.n_scores
    per_row = 10 + 2 * width
    return (
        _CALL_COST + likelihood.n_values * per_value + likelihood.n_rows * per_row + 4 * n_weights
    )


def plan_head(likelihood: Likelihood, heaviness: Floats) -> HeadPlan:
    """The largest head that fits in memory and is no dearer to apply than a product."""
    n_scores, product = likelihood.n_scores, product_cost(likelihood)
    candidates = np.flatnonzero(heaviness)
    entries = max(_HEAD_ENTRIES, likelihood.n_values // 2)
    size = int(np.sqrt(min(entries, 2 * product) / n_scores))
    if size < len(candidates):
        size = int(size * 0.5)
        candidates = np.sort(candidates[np.argpartition(-heaviness[candidates], size)[:size]])
    size = len(candidates) + 1
    non_zeros = min(
        size,
        likelihood.n_values
        / likelihood.n_rows
        * (1 if len(candidates) == np.count_nonzero(heaviness) else 0.5),
    )
    row_cost = n_scores * gram_row_cost(size, non_zeros)
    n_rows = int(max(_ROWS_PER_COLUMN * size, 3 * product / row_cost))
    if n_rows > likelihood.n_rows / 2:
        n_rows = likelihood.n_rows
    cost = n_rows * row_cost + n_scores * size**3 / 100
    return HeadPlan(candidates, n_rows, non_zeros, cost / product)
