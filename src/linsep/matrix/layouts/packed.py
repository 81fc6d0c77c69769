"""A layout for 0/1 data whose ones come in runs, as in black-and-white images.

Each group of eight columns is stored as one byte. A product first tabulates the 256 possible sums
of every group, and then looks up one number for each byte that is not 0. It serves one score only.
"""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.jit.compiling import kernel, reassociating_kernel
from linsep.matrix.layouts.layout import Layout, Selection, frozen
from linsep.matrix.layouts.lookups import gather, scatter
from linsep.matrix.layouts.sparse import Sparse

_MOST_COLUMNS = 2048  # so that a place in the table fits in 16 bits
_FEWEST_ROWS = 2000  # fewer do not pay for the table


class Packed(NamedTuple):
    plain: Sparse
    places: Integers  # 256 * the group + the byte
    starts: Integers

    @property
    def values(self) -> Array:
        return self.plain.values

    @property
    def shape(self) -> tuple[int, int]:
        return self.plain.shape

    def multiply(self, rows: Integers, weights: Floats) -> Floats:
        table, scores = self._table(), np.empty((len(rows), 1), weights.dtype)
        _tabulate(weights, table)
        gather(self.places, self.starts, rows, table, weights[-1, 0], scores[:, 0])
        return scores

    def add_transposed(
        self, rows: Integers, factors: Floats, total: Floats, squared: bool = False
    ) -> None:
        table = self._table()
        total[-1] += scatter(self.places, self.starts, rows, factors[:, 0], table)
        _untabulate(table, total)

    def subset(self, rows: Integers) -> Layout:
        return self.plain.subset(rows)

    def section(self, start: int, stop: int) -> Layout:
        return self.plain.section(start, stop)

    def with_columns(self, chosen: Selection) -> Layout:
        return self.plain.with_columns(chosen)

    def as_array(self) -> Any:
        return self.plain.as_array()

    def shifted(self, origin: Floats) -> Layout:
        return self.plain.shifted(origin)

    def _table(self) -> Floats:
        return np.zeros(256 * -(-self.plain.n_columns // 8))


def if_quicker(layout: Layout, for_one_score: bool) -> Packed | None:
    n_rows, n_columns = layout.shape
    is_suitable = for_one_score and n_columns <= _MOST_COLUMNS and n_rows >= _FEWEST_ROWS
    if not (is_suitable and isinstance(layout, Sparse) and layout.is_binary):
        return None
    places, starts = np.empty(len(layout.values), np.uint16), np.zeros_like(layout.starts)
    _pack(layout, places, starts)
    if 3 * starts[-1] > 2 * len(places):
        return None
    return Packed(layout, frozen(places[: starts[-1]].copy()), frozen(starts))


@kernel
def _pack(matrix: Sparse, places: Integers, starts: Integers) -> None:
    end = 0
    for row in range(len(starts) - 1):
        last_group = -1
        for position in range(matrix.starts[row], matrix.starts[row + 1]):
            group, bit = matrix.columns[position] // 8, matrix.columns[position] % 8
            if group != last_group:
                places[end], end, last_group = 256 * group, end + 1, group
            places[end - 1] |= 1 << bit
        starts[row + 1] = end


@reassociating_kernel
def _tabulate(weights: Floats, table: Floats) -> None:
    for column in range(len(weights) - 1):
        # The bytes whose highest bit is this column's add its weight to those below them.
        first, count = 256 * (column // 8), 1 << column % 8
        lower, upper = table[first : first + count], table[first + count : first + 2 * count]
        for byte in range(count):
            upper[byte] = lower[byte] + weights[column, 0]


@reassociating_kernel
def _untabulate(table: Floats, total: Floats) -> None:
    """Add to each column the entries of the bytes that have its bit."""
    for column in range(len(total) - 2, -1, -1):
        first, count = 256 * (column // 8), 1 << column % 8
        lower, upper = table[first : first + count], table[first + count : first + 2 * count]
        column_sum = 0.0
        for byte in range(count):
            column_sum += upper[byte]
            lower[byte] += upper[byte]
        total[column, 0] += column_sum
