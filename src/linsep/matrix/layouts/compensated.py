"""Products with a layout in twice the precision of float64 (Ogita, Rump and Oishi, 2005).

Each result is a pair of arrays: the usual sums, and the sums of all that their rounding lost.
"""

from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import (
    Lanes,
    filled,
    fused,
    lanes_for,
    load,
    maximum,
    multiply_add,
    store,
)
from linsep.matrix.layouts.layout import Layout, entry, for_kernels, row_span


def multiply(layout: Layout, rows: Integers, weights: Floats) -> Floats:
    """`[X[rows], 1] @ weights`, as a pair."""
    pair, lanes = np.empty((2, len(rows), weights.shape[1])), lanes_for(weights.shape[1])
    _multiply(*for_kernels(layout, rows), weights, pair[0], pair[1], lanes)
    return pair


def add_transposed(layout: Layout, rows: Integers, pair: Floats, total: Floats) -> None:
    """`total += [X[rows], 1].T @ factors`, where the factors are a pair.

    `total` is a pair and a third array, for the sums of the terms' absolute values.
    """
    (factors, rests), (high, low, sizes), lanes = pair, total, lanes_for(total.shape[2])
    _add_transposed(*for_kernels(layout, rows), factors, rests, high, low, sizes, lanes)


def merge(total: Floats, other: Floats) -> None:
    """`total += other`, for totals of `add_transposed`."""
    total[0], lost = two_sum(total[0], other[0])
    total[1:] += other[1:]
    total[1] += lost


def two_sum(first: Any, second: Any) -> tuple[Any, Any]:
    """The rounded sum, and exactly what its rounding lost."""
    rounded = first + second
    part = rounded - first
    return rounded, (first - (rounded - part)) + (second - part)


_two_sum = inline(two_sum)


@inline
def _add_product(sums: Any, losses: Any, vector: Any, value: float) -> tuple[Any, Any]:
    product = vector * value
    sums, lost = _two_sum(sums, product)
    return sums, losses + (lost + fused(vector, value, product * -1.0))


@kernel
def _multiply(
    layout: Layout, rows: Integers, weights: Floats, high: Floats, low: Floats, lanes: Lanes
) -> None:
    width = weights.shape[1] if len(lanes) > 12 else len(lanes)  # a constant where possible
    for index, row in enumerate(rows):
        start, stop = row_span(layout, row)
        for offset in range(0, width, len(lanes)):
            sums = load(weights, (len(weights) - 1) * width + offset, lanes)
            losses = filled(weights, 0.0, lanes)
            for position in range(start, stop):
                column, value = entry(layout, row, position)
                vector = load(weights, np.int64(column) * width + offset, lanes)
                sums, losses = _add_product(sums, losses, vector, value)
            store(high, index * width + offset, sums)
            store(low, index * width + offset, losses)


@kernel
def _add_transposed(
    layout: Layout,
    rows: Integers,
    factors: Floats,
    rests: Floats,
    high: Floats,
    low: Floats,
    sizes: Floats,
    lanes: Lanes,
) -> None:
    width = high.shape[1] if len(lanes) > 12 else len(lanes)
    for index, row in enumerate(rows):
        start, stop = row_span(layout, row)
        for offset in range(0, width, len(lanes)):
            factor = load(factors, index * width + offset, lanes)
            terms = (
                factor,
                load(rests, index * width + offset, lanes),
                maximum(factor, factor * -1.0),
            )
            _add_term(high, low, sizes, (len(high) - 1) * width + offset, terms, 1.0, lanes)
            for position in range(start, stop):
                column, value = entry(layout, row, position)
                _add_term(high, low, sizes, np.int64(column) * width + offset, terms, value, lanes)


@inline
def _add_term(
    high: Floats, low: Floats, sizes: Floats, at: Any, terms: Any, value: float, lanes: Lanes
) -> None:
    factor, rest, size = terms
    sums, losses = _add_product(load(high, at, lanes), load(low, at, lanes), factor, value)
    store(high, at, sums)
    store(low, at, multiply_add(rest, value, losses))
    store(sizes, at, multiply_add(size, abs(value), load(sizes, at, lanes)))
