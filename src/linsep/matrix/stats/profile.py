"""Statistics of the values in a layout."""

import functools
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import WeightedRows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.layout import Layout, entry, row_span

SCALES = (None, "range", "std")
_COUNT, _WEIGHT, _SUM, _SQUARES, _LOW, _HIGH, _FIRST, _OTHERS = range(8)


class ColumnProfile(NamedTuple):
    mean: Floats
    std: Floats
    low: Floats
    high: Floats
    is_indicator: Booleans  # holds nothing but 0 and 1

    def divisors(self, scale: str, exempt: Any = ()) -> Floats:
        """What `scale` divides each column by. Constant, 0/1 and `exempt` ones are left alone."""
        spread = self.std if scale == "std" else self.high - self.low
        divisors = np.where(self.is_indicator | (spread == 0), 1.0, spread)
        divisors[np.asarray(exempt, np.intp)] = 1.0
        return divisors

    def through(self, columns: ColumnMap) -> "ColumnProfile":
        """The profile of the features, where the map holds only copies, complements and ones."""
        mean, std, low, high, is_indicator = (np.append(part, 1)[columns.sources] for part in self)
        ends = columns.gains * np.array([low, high]) + columns.offsets
        mean, std = columns.gains * mean + columns.offsets, abs(columns.gains) * std
        return ColumnProfile(mean, std, ends.min(axis=0), ends.max(axis=0), is_indicator == 1)


def profile_columns(blocks: Blocks[Any], n_columns: int) -> ColumnProfile:
    """Of some `WeightedRows`.

    On one thread, equal values give the same bits in every layout. That keeps perceptrons exact.
    """
    sums, sizes = blocks.fold(_add_block, functools.partial(np.zeros, (n_columns, 8)), merge)
    n_rows, total_weight = map(sum, zip(*sizes, strict=True))
    count, weight, shifted_sum, squares, low, high, first, others = np.asarray(sums).T
    has_zeros = count < n_rows
    low = np.where(has_zeros, np.minimum(low, 0), low)
    high = np.where(has_zeros, np.maximum(high, 0), high)

    # Join the non-zeros, summed about their first value, to the zeros.
    shift = np.divide(shifted_sum, weight, out=np.zeros_like(weight), where=count > 0)
    share = np.where(has_zeros, np.minimum(weight / total_weight, 1), 1.0)
    within = np.maximum(squares - shifted_sum * shift, 0) / total_weight
    variance = within + share * (1 - share) * (first + shift) ** 2
    return ColumnProfile(share * (first + shift), np.sqrt(variance), low, high, others == 0)


def _add_block(block: WeightedRows, sums: Floats) -> tuple[int, float]:
    add_rows(block.layout, block.rows, block.weights, sums)
    return len(block.rows), block.weights.sum()


@functools.singledispatch
def add_rows(layout: Layout, rows: Integers, weights: Floats, sums: Floats) -> None:
    _add_non_zeros(layout, rows, weights, sums)


def merge(sums: Floats, others: Floats) -> None:
    is_new, is_shared = sums[:, _COUNT] == 0, (sums[:, _COUNT] > 0) & (others[:, _COUNT] > 0)
    own, other = sums[is_shared].T, others[is_shared].T
    shift = other[_FIRST] - own[_FIRST]
    moved = other[_SUM] + other[_WEIGHT] * shift
    own[_SQUARES] += other[_SQUARES] + shift * (other[_SUM] + moved)
    own[_SUM] += moved
    own[_LOW], own[_HIGH] = np.minimum(own[_LOW], other[_LOW]), np.maximum(own[_HIGH], other[_HIGH])
    own[[_COUNT, _WEIGHT, _OTHERS]] += other[[_COUNT, _WEIGHT, _OTHERS]]
    sums[is_shared], sums[is_new] = own.T, others[is_new]


@kernel
def _add_non_zeros(layout: Layout, rows: Integers, row_weights: Floats, sums: Floats) -> None:
    for index, row in enumerate(rows):
        start, stop = row_span(layout, row)
        for position in range(start, stop):
            column, value = entry(layout, row, position)
            if value == 0:
                continue
            own = sums[column]
            if own[_COUNT] == 0:
                own[_FIRST] = own[_LOW] = own[_HIGH] = value
            shifted = value - own[_FIRST]
            own[_COUNT] += 1
            own[_WEIGHT] += row_weights[index]
            own[_SUM] += row_weights[index] * shifted
            own[_SQUARES] += row_weights[index] * shifted * shifted
            own[_LOW], own[_HIGH] = min(own[_LOW], value), max(own[_HIGH], value)
            own[_OTHERS] += value != 1
