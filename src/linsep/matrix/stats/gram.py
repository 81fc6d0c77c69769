"""Weighted products of chosen columns with each other, `X.T @ diag(w) @ X`, for any layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.layouts.device import OnDevice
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


def add_gram(samples: Sequence[Rows], chosen: Selection, non_zeros: float, gram: Floats) -> None:
    """Add to the upper triangle of `gram`, which has a column of ones before the chosen ones.

    `non_zeros` is the number that a typical row has among those.
    """
    for layout, rows, weights in samples:
        if isinstance(layout, OnDevice):
            gram += np.triu(layout.gram(rows, weights, chosen, gram.dtype))
    samples = [each for each in samples if len(each.rows) and not isinstance(each.layout, OnDevice)]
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
