"""Weighted products of chosen columns with each other, `X.T @ diag(w) @ X`, for any layout."""

import itertools
import math
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.array_api import to_host
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout, Selection, entry, prefetch_row, row_span
from linsep.matrix.stats import lapack

_ONE, _TWO = np.uint64(1), np.uint64(2)
_TILE_ROWS = 512
_BLAS_CALL_COST = 15_000


def gram_row_cost(size: int, non_zeros: float) -> float:
    """Rough nanoseconds for a row that has so many non-zeros among `size` columns."""
    return min(_blas_cost(size), _pairs_cost(non_zeros))


def _blas_cost(size: int) -> float:
    return size**2 / 70 + 3 * size


def _pairs_cost(non_zeros: float) -> float:
    return 0.45 * non_zeros**2 + 4 * non_zeros + 5


def kronecker_gram(layout: Layout, rows: Integers, factors: Any) -> Floats:
    """`Z.T @ Z`, where Z's rows are the Kronecker products of those of `factors` and `[X, 1]`."""
    (n_rows, n_factors), size = factors.shape, layout.shape[1] + 1
    if size == 1:
        return to_host(factors.T @ factors)
    if n_factors > 1 and isinstance(layout, Dense):  # one large product is quicker than many
        total, length = (
            np.zeros((n_factors * size,) * 2),
            max(_TILE_ROWS, 2**20 // (n_factors * size)),
        )
        for start in range(0, n_rows, length):
            values = np.ones((len(own := rows[start : start + length]), size))
            np.subtract(layout.values[own], layout.origin, out=values[:, :-1])
            tile = (factors[start : start + length, :, None] * values[:, None]).reshape(
                len(own), -1
            )
            total += tile.T @ tile
        return total
    chosen, total = Selection.of(np.arange(size - 1), size - 1), np.empty((n_factors, size) * 2)
    non_zeros = math.prod(layout.values.shape) / layout.shape[0]
    for first, second in itertools.combinations_with_replacement(range(n_factors), 2):
        upper, weights = np.zeros((size, size)), abs(factors[:, first] * factors[:, second])
        add_gram([Rows(layout, rows, weights)], chosen, non_zeros, upper)
        total[first, :, second] = total[second, :, first] = in_weights_order(upper)
    return total.reshape(n_factors * size, -1)


def in_weights_order(upper: Floats) -> Floats:
    """The whole of a matrix from `add_gram`, with the ones last, as the intercept is."""
    order = np.arange(1, len(upper) + 1) % len(upper)
    return upper[np.minimum.outer(order, order), np.maximum.outer(order, order)]


def add_gram(samples: Sequence[Rows], chosen: Selection, non_zeros: float, gram: Floats) -> None:
    """Add to the upper triangle of `gram`, which has a column of ones before the chosen ones.

    `non_zeros` is the number that a typical row has among those.
    """
    if samples := [each for each in samples if len(each.rows)]:
        add_rows(samples[0].layout, samples, chosen, non_zeros, gram)


@singledispatch
def add_rows(
    _: Layout, samples: Sequence[Rows], chosen: Selection, non_zeros: float, gram: Floats
) -> None:
    size, n_rows = len(gram), sum(len(each.rows) for each in samples)
    if n_rows * (_pairs_cost(non_zeros) - _blas_cost(size)) < _BLAS_CALL_COST:
        scratch = np.empty(size + 1, np.uint32), np.empty(size + 1, gram.dtype)
        for layout, rows, weights in samples:
            weights = weights.astype(gram.dtype, copy=False)
            _add_pairs(layout, rows, weights, chosen.slots, gram, *scratch)
        return
    # BLAS is quicker on more rows at once, so a tile takes them from several samples.
    tile, filled = np.zeros((min(n_rows, _TILE_ROWS), size), gram.dtype), 0
    for layout, rows, weights in samples:
        while count := min(len(rows), len(tile) - filled):
            _fill_tile(layout, rows[:count], weights[:count], chosen.slots, tile[filled:])
            rows, weights, filled, n_rows = (
                rows[count:],
                weights[count:],
                filled + count,
                n_rows - count,
            )
            if filled == len(tile) or not n_rows:
                lapack.add_gram(tile[:filled], gram)
                tile[:filled], filled = 0, 0


@kernel
def _fill_tile(
    layout: Layout, rows: Integers, weights: Floats, slots: Integers, tile: Floats
) -> None:
    for index, row in enumerate(rows):
        prefetch_row(layout, rows[min(index + 1, len(rows) - 1)])
        root = np.sqrt(weights[index])
        start, stop = row_span(layout, row)
        for position in range(start, stop):
            column, value = entry(layout, row, position)
            tile[index, slots[column]] = root * value
        tile[index, 0] = root  # last, as the columns that were not chosen landed here


@kernel
def _add_pairs(
    layout: Layout,
    rows: Integers,
    weights: Floats,
    slots: Integers,
    gram: Floats,
    found_slots: Integers,
    found_values: Floats,
) -> None:
    found_slots[0], found_values[0] = 0, 1
    for index, row in enumerate(rows):
        count = np.uint64(1)
        start, stop = row_span(layout, row)
        for position in range(start, stop):
            column, value = entry(layout, row, position)
            found_slots[count], found_values[count] = slots[column], value
            count += np.uint64((slots[column] != 0) & (value != 0))
        _add_outer_product(found_slots, found_values, count, weights[index], gram)


@inline
def _add_outer_product(
    slots: Integers, values: Floats, count: Any, weight: float, gram: Floats
) -> None:
    """Two rows of the triangle at a time, so that each entry is read half as often."""
    slots[count], values[count] = slots[count - _ONE], 0  # a partner for an odd one out
    for first in range(np.uint64(0), count, _TWO):
        upper, lower = gram[slots[first]], gram[slots[first + _ONE]]
        upper_factor, lower_factor = weight * values[first], weight * values[first + _ONE]
        upper[slots[first]] += upper_factor * values[first]
        for second in range(first + _ONE, count):
            slot, value = slots[second], values[second]
            upper[slot] += upper_factor * value
            lower[slot] += lower_factor * value
