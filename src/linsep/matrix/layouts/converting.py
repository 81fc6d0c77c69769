"""Moves data into the layout in which it is quickest to go through many times."""

import importlib
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.blocks.rows import for_row_ranges, spread_rows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse, index_type
from linsep.matrix.stats.finite import locate

# The layouts beyond dense and sparse. Each is a module of this package with an `if_quicker`.
SPECIAL_LAYOUTS = ("packed",)

_SAMPLE_ROWS = 64
_BUFFER_VALUES = 100_000
_LAST_BITS = 2.0**-51
_TINY = 10_000
_FEWEST_VALUES = 500_000  # below this a conversion saves less than it takes to compile


def layout_of(array: Any) -> Dense | Sparse:
    """Of a NumPy or SciPy array."""
    return Sparse.from_scipy(array) if scipy.sparse.issparse(array) else Dense.of(array)


def plain(layout: Layout) -> Dense | Sparse:
    """For code that has to know how the values are stored."""
    return layout if isinstance(layout, Dense | Sparse) else layout_of(layout.as_array())


def stacked(layouts: Sequence[Layout]) -> Layout:
    """The rows of all these layouts, none of them shifted. It is sparse if any is."""
    if len(layouts) == 1:
        return layouts[0]
    plains = list(map(plain, layouts))
    if all(isinstance(each, Dense) for each in plains):
        return Dense.of(np.concatenate([each.values for each in plains]))
    parts = [each if isinstance(each, Sparse) else to_sparse(each, 1) for each in plains]
    values = [each.values if each.unit == 1 else each.values * each.unit for each in parts]
    lengths = np.concatenate([np.diff(each.starts) for each in parts])
    columns = np.concatenate([each.columns for each in parts])
    starts = np.append(np.uint64(0), np.cumsum(lengths))
    return Sparse.of(np.concatenate(values), columns, starts, parts[0].n_columns)


@singledispatch
def first_negative(layout: Layout) -> tuple[int, int, float] | None:
    """The row, column and value of the first value below 0."""
    if layout.values.min(initial=0) >= 0:
        return None
    layout = plain(layout)
    return locate(layout, layout.values < 0)


@singledispatch
def fastest_layout(
    layout: Layout, break_even: float, threads: int, is_exact: bool = True
) -> Layout:
    """The same values: sparse if the share of non-zeros is well below `break_even`, or special.

    Unless `is_exact`, a sparse copy may round a float64's last bit, to keep it in one byte.
    """
    return specialised(_dense_or_sparse(layout, break_even, threads, is_exact))


def specialised(layout: Layout, for_one_score: bool = False) -> Layout:
    """The first special layout that claims these values, or else `layout`.

    With `for_one_score`, the caller needs nothing of it but products with one score.
    """
    if isinstance(layout, Dense | Sparse):
        for name in SPECIAL_LAYOUTS:
            module = importlib.import_module(f"linsep.matrix.layouts.{name}")
            if (quicker := module.if_quicker(layout, for_one_score)) is not None:
                return quicker
    return layout


def _dense_or_sparse(layout: Layout, break_even: float, threads: int, is_exact: bool) -> Layout:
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
            return to_sparse(layout, threads, None if is_exact else _unit_of(sample))
    elif isinstance(layout, Sparse) and layout.values.size > 0.7 * n_rows * n_columns:
        return Dense.of(layout.to_scipy().toarray())
    return layout


def _unit_of(sample: Array) -> float | None:
    """The step that makes these values whole numbers up to 255, as counts and pixels are."""
    values = sample[sample != 0].astype(np.float64)
    if sample.dtype.kind != "f" or not len(values) or values.min() < 0:
        return None
    for unit in (1.0, float(values.max()) / 255, float(values.min())):
        if _as_bytes(values, unit, np.empty(len(values), np.uint8)):
            return unit
    return None


def to_sparse(matrix: Dense, threads: int, unit: float | None = None) -> Sparse:
    """With `unit`, it stores bytes if all values turn out to be such multiples of it."""
    values = matrix.values
    starts = np.zeros(len(values) + 1, np.uint64)
    for_row_ranges(_count_non_zeros, matrix, threads, values, starts)
    np.cumsum(starts, out=starts)
    kept = np.empty(starts[-1], values.dtype if unit is None else np.uint8)
    columns = np.empty(starts[-1], index_type(values.shape[1]))

    def copy(start: int, stop: int) -> bool:
        n_rows = 1 + _BUFFER_VALUES // values.shape[1]
        buffer = np.empty(n_rows * values.shape[1], values.dtype)
        for first in range(start, stop, n_rows):
            last = min(first + n_rows, stop)
            span = slice(starts[first], starts[last])
            _copy_non_zeros(first, last, values, starts, buffer, columns[span])
            found = buffer[: span.stop - span.start]
            if unit is None:
                kept[span] = found
            elif not _as_bytes(found.astype(np.float64, copy=False), unit, kept[span]):
                return False
        return True

    if not all(for_row_ranges(copy, matrix, threads)):
        return to_sparse(matrix, threads)
    sparse = Sparse.of(kept, columns, starts, values.shape[1])
    return sparse if unit in (None, 1) else sparse._replace(is_binary=False, unit=unit)


@kernel
def _as_bytes(values: Floats, unit: float, multiples: Array) -> bool:
    n_wrong, inverse = 0, 1 / unit
    for index in range(len(values)):
        multiple = np.int32(min(max(values[index] * inverse + 0.5, 0.0), 255.0))
        multiples[index] = multiple
        n_wrong += not abs(multiple * unit - values[index]) <= _LAST_BITS * values[index]
    return n_wrong == 0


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
        position, end = starts[row] - starts[start], starts[row + 1] - starts[start]
        source, column = values[row], np.uint64(0)
        while position < end:
            # Always write, and move on only after a non-zero: a branch would be mispredicted.
            kept[position] = source[column]
            columns[position] = column
            position += np.uint64(source[column] != 0)
            column += np.uint64(1)


def as_dense(values: Any) -> Any:
    return values.toarray() if scipy.sparse.issparse(values) else values
