"""Scores summed in float64, intercept first and then in column order.

A zero adds nothing to such a sum, so every layout gives the same bits. Perceptrons depend on that:
one score rounded to the other side of zero changes every later update.
"""

from functools import singledispatch
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.blocks.rows import for_row_ranges
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import Lanes, load, store
from linsep.matrix.layouts.layout import Layout, entry, frozen, row_span


@inline
def add_row_scores(
    layout: Layout, row: int, weights: Floats, offset: int, scores: Any, lanes: Lanes
) -> Any:
    """`scores` plus one row's products with the columns of `weights` that begin at `offset`."""
    start, stop = row_span(layout, row)
    for position in range(start, stop):
        column, value = entry(layout, row, position)
        scores = scores + load(weights, np.int64(column) * weights.shape[1] + offset, lanes) * value
    return scores


@singledispatch
def score_rows(layout: Layout, coef: Floats, intercept: Floats, threads: int) -> Floats:
    """`X @ coef.T + intercept`. A Fortran-ordered `coef` is used where it lies."""
    weights, intercept = frozen(coef.T, np.float64), frozen(intercept, np.float64)
    if weights.shape != (layout.shape[1], len(intercept)):
        raise ValueError(f"coef_ has the shape {coef.shape}, which does not fit the features.")
    scores = np.empty((layout.shape[0], len(intercept)))
    lanes = (0,) * (16 if len(intercept) >= 16 else 4 if len(intercept) >= 4 else 1)
    for_row_ranges(_score_rows, layout, threads, layout, weights, intercept, scores, lanes)
    return scores


@kernel
def _score_rows(
    start: int,
    stop: int,
    layout: Layout,
    weights: Floats,
    intercept: Floats,
    scores: Floats,
    lanes: Lanes,
) -> None:
    width = len(intercept)
    for row in range(start, stop):
        for first in range(0, width, len(lanes)):
            offset = min(first, width - len(lanes))  # the last one overlaps, as nothing is padded
            sums = load(intercept, offset, lanes)
            sums = add_row_scores(layout, row, weights, offset, sums, lanes)
            store(scores, row * width + offset, sums)
