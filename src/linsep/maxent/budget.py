"""Decides which preconditioner is worth building, and when.

Costs are rough nanoseconds worked out from sizes. They are never timed, so reruns are identical.
"""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.stats.gram import gram_row_cost
from linsep.maxent.likelihood import Likelihood

_CALL_COST = 100_000  # of the Python around one product
_DEAREST_WHOLE = 10_000_000  # with more rows, a sample of them is good enough
_HEAD_ENTRIES = 32_000_000
_ROWS_PER_COLUMN, _AMPLE_ROWS_PER_COLUMN = 3, 100
_MOST_EXTRA_ROWS = 10_000
# A column whose curvature is less than this many times its penalty's does little harm in the tail.
LIGHT = 1.0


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


def is_whole_hessian_cheap(likelihood: Likelihood) -> bool:
    """Whether forming and factorising it costs less than a few products and a head would."""
    if likelihood.is_grouped:
        return False
    size, n_scores = likelihood.n_columns + 1, likelihood.n_scores
    gram = 20_000 + likelihood.n_rows * gram_row_cost(size, likelihood.n_values / likelihood.n_rows)
    cost = gram * n_scores * (n_scores + 1) / 2 + (size * n_scores) ** 3 / 50
    return cost < min(1_000_000 + 2 * product_cost(likelihood), _DEAREST_WHOLE)


def plan_head(likelihood: Likelihood, heaviness: Floats, free: Booleans) -> HeadPlan:
    """The largest head that fits in memory and is no dearer to apply than a product."""
    n_scores, product = likelihood.n_scores, product_cost(likelihood)
    row_length = non_zeros = likelihood.n_values / likelihood.n_rows
    entries = max(_HEAD_ENTRIES, likelihood.n_values // 2)
    # A class's block has only the columns in which its weight may move.
    share = max(int(free.sum()), 1) / (len(free) * n_scores)
    size = int(np.sqrt(min(entries, 2 * product) / n_scores) / min(1, 2 * share))
    columns = np.flatnonzero(heaviness > min(LIGHT, heaviness.mean() / 30))
    if len(columns) > size:
        # Only a part of the columns: worth it for the few that are in many rows, as in text.
        columns, size, non_zeros = np.flatnonzero(heaviness > LIGHT), size // 2, row_length / 2
        if len(columns) > size:
            columns = np.sort(columns[np.argpartition(-heaviness[columns], size)[:size]])
        elif len(columns) < size / 4:
            columns = columns[:0]
    size = int(free[columns].sum()) // n_scores + 1
    non_zeros *= size / (len(columns) + 1)
    row_cost = n_scores * (gram_row_cost(size, min(size, non_zeros)) + row_length)
    n_rows = int(max(_ROWS_PER_COLUMN * size, 2.5 * product / row_cost))
    if not likelihood.blocks.is_local:  # the sample has to travel
        n_rows = min(n_rows, _ROWS_PER_COLUMN * size + _MOST_EXTRA_ROWS)
    if n_rows > likelihood.n_rows / 2 and n_scores == 1:
        n_rows = likelihood.n_rows
    fixed_cost = n_scores * (size**3 / 100 + 3 * size**2 + 150_000)
    cost = min(n_rows, likelihood.n_rows) * row_cost + fixed_cost
    if n_scores == 1:  # more rows than this make the head no better
        n_rows = min(n_rows, max(_AMPLE_ROWS_PER_COLUMN * size, likelihood.n_rows // 3))
    return HeadPlan(columns, n_rows, min(size, non_zeros), cost / product)
