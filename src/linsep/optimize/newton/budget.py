"""Decides which preconditioner is worth building, and when.

Costs are rough nanoseconds worked out from sizes. They are never timed, so reruns are identical.
"""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Likelihood
from linsep.matrix.stats.gram import gram_row_cost
from linsep.optimize.objective import Objective

_CALL_COST = 100_000  # of the Python around one product
CHEAP_WHOLE = 10_000_000  # with more rows, a sample of them is good enough
_MOST_WHOLE = 3000  # weights
_BLOCK_ENTRIES = 32_000_000
_ROWS_PER_COLUMN, _AMPLE_ROWS_PER_COLUMN = 3, 100
_MOST_EXTRA_ROWS = 10_000
# A column whose curvature is less than this many times its penalty's needs only its diagonal.
LIGHT = 1.0


class Plan(NamedTuple):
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


def whole_cost(objective: Objective) -> float:
    """Of forming the whole Hessian and factorising it."""
    likelihood, n_rows = objective.likelihood, len(objective.penalty.free_rows)
    size = n_rows * likelihood.n_scores
    if size > _MOST_WHOLE:
        return np.inf
    if not likelihood.has_rows:
        return size * product_cost(likelihood)
    non_zeros = likelihood.n_values / likelihood.n_rows * n_rows / (likelihood.n_columns + 1)
    gram = 20_000 + likelihood.n_rows * gram_row_cost(n_rows, non_zeros)
    return gram * likelihood.n_scores * (likelihood.n_scores + 1) / 2 + size**3 / 50


def cheap_whole_cost(likelihood: Likelihood) -> float:
    """What a few products and a block Cholesky would cost instead."""
    return min(CHEAP_WHOLE, 1_000_000 + 2 * product_cost(likelihood))


def plan_blocks(objective: Objective, heaviness: Floats) -> Plan:
    """The largest block Cholesky that fits in memory and is no dearer to apply than a product."""
    likelihood, free = objective.likelihood, objective.penalty.free
    n_scores, product = likelihood.n_scores, product_cost(likelihood)
    row_length = non_zeros = likelihood.n_values / likelihood.n_rows
    entries = max(_BLOCK_ENTRIES, likelihood.n_values // 2)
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
    if n_scores == 1:  # more rows than this make the factor no better
        n_rows = min(n_rows, max(_AMPLE_ROWS_PER_COLUMN * size, likelihood.n_rows // 3))
    return Plan(columns, n_rows, min(size, non_zeros), cost / product)
