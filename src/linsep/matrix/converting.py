"""Moves data into the layout in which it is quickest to go through many times."""

import numpy as np

from linsep.arrays import Array, Integers
from linsep.matrix.blocks import for_row_ranges
from linsep.matrix.compiling import kernel
from linsep.matrix.dense import Dense
from linsep.matrix.layout import Layout
from linsep.matrix.sparse import Sparse, index_type

_SAMPLE_ROWS = 64
_TINY = 10_000
_FEWEST_VALUES = 500_000  # below this a conversion saves less than it takes to compile


def spread_rows(n_rows: int, count: int) -> Integers:
    """Up to `count` rows from all over the data, at a stride that no period of the data shares."""
    if n_rows <= count:
        return np.arange(n_rows, dtype=np.uint32)
    golden_ratio = (5**0.5 - 1) / 2
    return np.sort(np.arange(count) * golden_ratio % 1 * n_rows).astype(np.uint32)


def fastest_layout(layout: Layout, break_even: float, threads: int) -> Layout:
    """The same values, sparse if the share of non-zeros is well below `break_even`."""
    n_rows, n_columns = layout.shape
    if layout.values.size < _TINY:  # one set of types, so that fewer kernels are ever compiled
        if isinstance(layout, Sparse):
            columns = layout.columns.astype(np.uint32, copy=False)
            return Sparse.of(layout.values.astype(np.float64), columns, layout.starts, n_columns)
        return Dense.of(layout.as_array())
    if n_rows * n_columns < _FEWEST_VALUES:
        return layout
    if isinstance(layout, Dense):
        sample = layout.values[spread_rows(n_rows, _SAMPLE_ROWS)]
        if np.count_nonzero(sample) < break_even * sample.size:
            return to_sparse(layout, threads)
    elif isinstance(layout, Sparse) and layout.values.size > 0.7 * n_rows * n_columns:
        return Dense.of(layout.to_scipy().toarray())
    return layout


def to_sparse(matrix: Dense, threads: int) -> Sparse:
    values = matrix.values
    starts = np.zeros(len(values) + 1, np.uint64)
    for_row_ranges(_count_non_zeros, matrix, threads, values, starts)
    np.cumsum(starts, out=starts)
    kept = np.empty(starts[-1], values.dtype)
    columns = np.empty(starts[-1], index_type(values.shape[1]))
    for_row_ranges(_copy_non_zeros, matrix, threads, values, starts, kept, columns)
    return Sparse.of(kept, columns, starts, values.shape[1])


@kernel
def _count_non_zeros(start: int, stop: int, values: Array, counts: Integers) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        count = 0
        for column in range(values.shape[1]):
            count += values[row, column] != 0
        counts[row + np.uint64(1)] = count


@kernel
def _copy_non_zeros(
    start: int, stop: int, values: Array, starts: Integers, kept: Array, columns: Integers
) -> None:
    for row in range(start, stop):
        position, end = starts[row], starts[row + 1]
        source, column = values[row], np.uint64(0)
        while position < end:
            # Always write, and move on only after a non-zero: a branch would be mispredicted.
            kept[position] = source[column]
            columns[position] = column
            position += np.uint64(source[column] != 0)
            column += np.uint64(1)
