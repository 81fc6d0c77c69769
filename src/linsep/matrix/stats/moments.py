"""Each column's mean and standard deviation, in one quick pass on all threads."""

import functools
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import WeightedRows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.device import OnDevice
from linsep.matrix.layouts.layout import Layout, entry, row_span


def column_moments(
    blocks: Blocks[Any], n_columns: int, columns: ColumnMap | None = None
) -> tuple[Floats, Floats]:
    """Of the features of some `WeightedRows`: their columns, unless `columns` maps those."""
    sums, _ = blocks.fold(_add_block, functools.partial(_Sums, n_columns), _Sums.merge)
    stored_weight, firsts, seconds = sums.sums / sums.weight
    absent = np.where(stored_weight < 1 - 1e-9, 1 - stored_weight, 0)  # zeros that are not stored
    shift = firsts - absent * sums.origin
    mean = sums.origin + shift
    std = np.sqrt(np.maximum(seconds + absent * sums.origin**2 - shift**2, 0))
    if columns is None:
        return mean, std
    gains, sources = columns.gains, columns.sources
    return gains * mean[sources] + columns.offsets, abs(gains) * std[sources]


class _Sums:
    """Powers of the stored values, taken about one of the rows to keep a timestamp's spread."""

    def __init__(self, n_columns: int) -> None:
        self.weight = 0.0
        self.origin = np.zeros(n_columns)
        self.sums = np.zeros((3, n_columns))

    def merge(self, other: "_Sums") -> None:
        if not self.weight:
            self.origin = other.origin
        shift, (weights, firsts, seconds) = other.origin - self.origin, other.sums
        moved = firsts + weights * shift
        self.sums += [weights, moved, seconds + shift * (firsts + moved)]
        self.weight += other.weight


def _add_block(block: WeightedRows, sums: _Sums) -> None:
    layout, rows, weights = block.layout, block.rows, block.weights
    if not sums.weight:
        _read_row(layout.subset(rows[[weights.argmax()]]), sums.origin)
    if isinstance(layout, OnDevice):
        sums.sums[0] += weights.sum()
        sums.sums[1:] += layout.column_sums(rows, weights, sums.origin)
    elif getattr(layout, "is_binary", False):  # every power follows from the ones' weight
        ones = np.zeros((len(sums.origin) + 1, 1))
        layout.add_transposed(rows, weights[:, None], ones)
        counts, shift = ones[:-1, 0], 1 - sums.origin
        sums.sums += [counts, counts * shift, counts * shift**2]
    else:
        _add_powers(layout, rows, weights, sums.origin, *sums.sums)
    sums.weight += weights.sum()


@kernel
def _read_row(layout: Layout, values: Floats) -> None:
    start, stop = row_span(layout, 0)
    for position in range(start, stop):
        column, value = entry(layout, 0, position)
        values[column] = value


@kernel
def _add_powers(
    layout: Layout,
    rows: Integers,
    row_weights: Floats,
    origin: Floats,
    weights: Floats,
    firsts: Floats,
    seconds: Floats,
) -> None:
    for index, row in enumerate(rows):
        weight = row_weights[index]
        start, stop = row_span(layout, row)
        for position in range(start, stop):
            column, value = entry(layout, row, position)
            shifted = value - origin[column]
            weights[column] += weight
            firsts[column] += weight * shifted
            seconds[column] += weight * shifted * shifted
