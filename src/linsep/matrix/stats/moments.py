"""Each column's mean and standard deviation, in one quick pass on all threads."""

import functools
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import WeightedRows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.layout import Layout, entry, row_span
from linsep.matrix.layouts.sparse import Sparse


class Moments(NamedTuple):
    mean: Floats
    std: Floats

    def through(self, columns: ColumnMap) -> "Moments":
        """Those of the features that `columns` makes of these columns."""
        mean, std = (np.append(each, 0)[columns.sources] for each in self)
        return Moments(columns.gains * mean + columns.offsets, abs(columns.gains) * std)


def column_moments(blocks: Blocks[Any], n_columns: int) -> Moments:
    """Of some `WeightedRows`."""
    sums, _ = blocks.fold(_add_block, functools.partial(_Sums, n_columns), _Sums.merge)
    stored_weight, firsts, seconds = sums.sums / sums.weight
    absent = np.where(stored_weight < 1 - 1e-9, 1 - stored_weight, 0)  # zeros that are not stored
    shift = firsts - absent * sums.origin
    mean = sums.origin + shift
    std = np.sqrt(np.maximum(seconds + absent * sums.origin**2 - shift**2, 0))
    return Moments(mean, std)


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
    add_powers(layout, rows, weights, sums.origin, sums.sums)
    sums.weight += weights.sum()


@functools.singledispatch
def add_powers(
    layout: Layout, rows: Integers, weights: Floats, origin: Floats, sums: Floats
) -> None:
    """Add to `sums` the powers 0, 1 and 2 of the stored values less `origin`."""
    if not (isinstance(layout, Sparse) and layout.is_binary):
        return _add_powers(layout, rows, weights, origin, *sums)
    ones = np.zeros((len(origin) + 1, 1))  # every power follows from their weight
    layout.add_transposed(rows, weights[:, None], ones)
    counts, shift = ones[:-1, 0], 1 - origin
    sums += [counts, counts * shift, counts * shift**2]
    return None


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
