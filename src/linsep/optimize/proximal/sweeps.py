"""Kernels of coordinate descent, for a range of classes (Friedman et al. 2010; Yuan et al. 2012).

Each class's intercept is eliminated exactly, which centres its columns.
"""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import inline, reassociating_kernel


class Diagonals(NamedTuple):
    """An entry for each coordinate. A class's first is its intercept."""

    starts: Integers  # of the classes
    means: Floats  # of the columns; 0 without an intercept
    totals: Floats  # of the weights of the class's rows
    whole: Floats
    extra: Floats  # the part of that which the rows do not give


class Grams(NamedTuple):
    entries: Floats
    offsets: Integers  # of each class's square matrix
    products: Floats  # scratch space for each coordinate


class Columns(NamedTuple):
    values: Floats
    rows: Integers
    starts: Integers  # for each coordinate
    offsets: Integers  # of each class's rows
    scores: Floats  # scratch space for each of those


@inline
def _visited(first: int, stop: int, sweep: int, step: int) -> int:
    """Forth and back in turn, which makes the whole a symmetric preconditioner."""
    return first + step if sweep % 2 == 0 else stop - step


@inline
def _move(job: Any, at: int, first: int, product: float, shift: float) -> float:
    """Soft thresholding. `product` is the rows' part of the slope, and `shift` the mean score."""
    (_, means, totals, whole, extra), weights, slopes, l1, target = job
    slope = slopes[at] + product + extra[at] * (target[at] - weights[at])
    pull = target[at] * whole[at] - slope + means[at] * (slopes[first] + totals[first] * shift)
    old, target[at] = target[at], (pull - min(max(pull, -l1[at]), l1[at])) / whole[at]
    return target[at] - old


@reassociating_kernel
def sweep_grams(start: int, stop: int, n_sweeps: int, job: Any, grams: Grams) -> None:
    diagonals, _, slopes, _, target = job
    for label in range(start, stop):
        first, end, shift = diagonals.starts[label], diagonals.starts[label + 1], 0.0
        products = grams.products[first:end]
        for at in range(len(products)):
            products[at] = 0
        for sweep in range(n_sweeps):
            for step in range(1, end - first):
                at = _visited(first, end, sweep, step)
                change = _move(job, at, first, products[at - first], shift)
                if change != 0:
                    shift += change * diagonals.means[at]
                    row = grams.entries[grams.offsets[label] + (at - first) * len(products) :]
                    factor = products.dtype.type(change)
                    for other in range(np.uint64(len(products))):
                        products[other] += factor * row[other]
        target[first] -= slopes[first] / diagonals.whole[first] + shift


@reassociating_kernel
def sweep_columns(start: int, stop: int, n_sweeps: int, job: Any, columns: Columns) -> None:
    diagonals, _, slopes, _, target = job
    values, rows, starts, offsets, _ = columns
    for label in range(start, stop):
        first, end, shift = diagonals.starts[label], diagonals.starts[label + 1], 0.0
        scores = columns.scores[offsets[label] : offsets[label + 1]]
        for at in range(len(scores)):
            scores[at] = 0
        for sweep in range(n_sweeps):
            for step in range(1, end - first):
                at, product = _visited(first, end, sweep, step), 0.0
                for place in range(starts[at], starts[at + 1]):
                    product += values[place] * scores[rows[place]]
                change = _move(job, at, first, product, shift)
                if change != 0:
                    shift += change * diagonals.means[at]
                    for place in range(starts[at], starts[at + 1]):
                        scores[rows[place]] += change * values[place]
        target[first] -= slopes[first] / diagonals.whole[first] + shift
