"""Some weighted rows, copied column by column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.layout import Layout, Selection, entry, for_kernels, row_span


class ColumnCopy(NamedTuple):
    """The first column stands for the intercept's. It has sums, and no values."""

    values: Floats  # each times the root of its row's weight
    rows: Integers  # counted through all the samples
    lengths: Integers
    sums: Floats  # weighted, like the squares
    squares: Floats


def mean_length(samples: Sequence[Rows], chosen: Selection) -> float:
    """About how many of these columns a row has."""
    layout, rows, _ = max(samples, key=lambda each: len(each.rows))
    lengths, rows = np.zeros(len(chosen.columns) + 1, np.int64), rows[:: 1 + len(rows) // 50].copy()
    _count(*for_kernels(layout, rows), chosen.slots, lengths)
    return float(lengths[1:].sum()) / max(len(rows), 1)


def column_copy(samples: Sequence[Rows], chosen: Selection) -> ColumnCopy:
    own = [(*for_kernels(layout, rows), weights) for layout, rows, weights in samples if len(rows)]
    lengths = np.zeros(len(chosen.columns) + 1, np.int64)
    for layout, rows, _ in own:
        _count(layout, rows, chosen.slots, lengths)
    lengths[0] = 0
    values, places = np.empty(lengths.sum()), np.empty(lengths.sum(), np.uint32)
    ends, moments, n_rows = np.cumsum(lengths) - lengths, np.zeros((2, len(lengths))), 0
    for layout, rows, weights in own:
        _fill(layout, rows, weights, n_rows, chosen.slots, ends, values, places, moments)
        n_rows += len(rows)
        moments[:, 0] += weights.sum()
    return ColumnCopy(values, places, lengths, *moments)


@kernel
def _count(layout: Layout, rows: Integers, slots: Integers, lengths: Integers) -> None:
    for row in rows:
        start, stop = row_span(layout, row)
        for position in range(start, stop):
            column, value = entry(layout, row, position)
            lengths[slots[column]] += value != 0


@kernel
def _fill(
    layout: Layout,
    rows: Integers,
    weights: Floats,
    n_earlier: int,
    slots: Integers,
    ends: Integers,
    values: Floats,
    places: Integers,
    moments: Floats,
) -> None:
    for index, row in enumerate(rows):
        root = np.sqrt(weights[index])
        start, stop = row_span(layout, row)
        for position in range(start, stop):
            column, value = entry(layout, row, position)
            slot = slots[column]
            if slot and value != 0:
                values[ends[slot]], places[ends[slot]] = root * value, n_earlier + index
                moments[0, slot] += weights[index] * value
                moments[1, slot] += weights[index] * value * value
                ends[slot] += 1
