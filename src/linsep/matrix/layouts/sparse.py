"""The sparse layout: compressed rows, whose products treat all classes as one vector."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.jit.aligned import LINE_BYTES, aligned_empty
from linsep.matrix.jit.compiling import inline, kernel, specialise
from linsep.matrix.jit.vectors import Lanes, filled, lanes_for, load, multiply_add, prefetch, store
from linsep.matrix.layouts.layout import Selection, entry, frozen, prefetch_row, row_span
from linsep.matrix.layouts.lookups import gather, scatter

# Numba would add a signed number to a position as floats.
_ONE, _THREE, _FOUR = np.uint64(1), np.uint64(3), np.uint64(4)


_AHEAD = 12  # values
_FEW = 10_000  # so few values do not repay compiling the kernels for ones


def index_type(n_columns: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if n_columns <= 2**16 else np.uint32


class Sparse(NamedTuple):
    """Row i is `unit * values[starts[i]:starts[i + 1]]`, in ascending, distinct `columns`."""

    values: Array
    columns: Integers
    starts: Integers
    n_columns: int
    is_binary: bool  # every value is known to be 1
    unit: float = 1.0

    @classmethod
    def of(cls, values: Array, columns: Integers, starts: Integers, n_columns: int) -> "Sparse":
        if columns.dtype == np.int32:
            columns = columns.view(np.uint32)
        elif columns.dtype.kind != "u":
            columns = columns.astype(index_type(n_columns))
        is_binary = len(values) > _FEW and all((values[:stop] == 1).all() for stop in (_FEW, None))
        parts = frozen(values), frozen(columns), frozen(starts, np.uint64)
        return cls(*parts, int(n_columns), is_binary)

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Sparse":
        # A new wrapper, as asking for the canonical form would set flags on the user's.
        matrix = scipy.sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            # Repeated uint8 entries could add up past 255.
            matrix = matrix.astype(np.promote_types(matrix.dtype, np.float32), copy=True)
            matrix.sum_duplicates()
        return cls.of(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.n_columns

    def multiply(self, rows: Integers, weights: Floats) -> Floats:
        scores = aligned_empty((len(rows), weights.shape[1]), weights.dtype)
        if self.is_binary and weights.shape[1] == 1:
            gather(self.columns, self.starts, rows, weights[:, 0], weights[-1, 0], scores[:, 0])
        else:
            _multiply(self, rows, weights, scores, lanes_for(weights.shape[1]))
        return scores

    def add_transposed(
        self, rows: Integers, factors: Floats, total: Floats, squared: bool = False
    ) -> None:
        if self.is_binary and total.shape[1] == 1:
            total[-1] += scatter(self.columns, self.starts, rows, factors[:, 0], total[:, 0])
        else:
            _add_transposed(self, rows, factors, total, squared, lanes_for(total.shape[1]))

    def subset(self, rows: Integers) -> "Sparse":
        starts = np.zeros(len(rows) + 1, np.uint64)
        np.cumsum(self.starts[rows + 1] - self.starts[rows], out=starts[1:])
        values, columns = (np.empty(starts[-1], each.dtype) for each in (self.values, self.columns))
        _copy_rows(self, rows.astype(np.uint32, copy=False), values, columns)
        return self._with(values, columns, starts)

    def section(self, start: int, stop: int) -> "Sparse":
        first, end = self.starts[start], self.starts[stop]
        starts = self.starts[start : stop + 1] - first
        return self._with(self.values[first:end], self.columns[first:end], starts)

    def with_columns(self, chosen: Selection) -> "Sparse":
        starts, n_columns = np.zeros_like(self.starts), len(chosen.columns)
        values = np.empty(len(self.values) + 1, self.values.dtype)
        columns = np.empty(len(values), index_type(n_columns))
        _copy_columns(self, chosen.slots, values, columns, starts)
        values, columns = values[: starts[-1]], columns[: starts[-1]]
        if 2 * len(values) < len(self.values):  # a slice would keep all the memory
            values, columns = values.copy(), columns.copy()
        return self._with(values, columns, starts)._replace(n_columns=n_columns)

    def as_array(self) -> Any:
        return self.to_scipy().astype(np.float64, copy=False)

    def shifted(self, origin: Floats) -> "Sparse":
        ones = scipy.sparse.csr_array(np.ones((self.shape[0], 1)))
        origins = ones @ scipy.sparse.csr_array(origin[None])
        return Sparse.from_scipy(self.to_scipy() - origins.sorted_indices())

    def to_scipy(self) -> Any:
        signed = np.int32 if max(len(self.values), self.n_columns) < 2**31 else np.int64
        values = self.values.copy() if self.unit == 1 else self.values * self.unit
        parts = values, self.columns.astype(signed), self.starts.astype(signed)
        return scipy.sparse.csr_array(parts, shape=self.shape)

    def _with(self, values: Array, columns: Integers, starts: Integers) -> "Sparse":
        parts = frozen(values), frozen(columns), frozen(starts, np.uint64)
        return Sparse(*parts, self.n_columns, self.is_binary, self.unit)


@inline
def _prefetch_weights(
    columns: Integers, position: int, weights: Floats, offset: int, lanes: Lanes
) -> None:
    """With many classes a wide model's weights do not fit the nearer caches, so fetch ahead."""
    ahead = (
        columns[np.minimum(np.int64(position) + _AHEAD, len(columns) - 1)] * weights.shape[1]
        + offset
    )
    for lane in range(0, len(lanes), LINE_BYTES // weights.itemsize):
        prefetch(weights, ahead + lane)


@kernel
def _multiply(
    matrix: Sparse, rows: Integers, weights: Floats, scores: Floats, lanes: Lanes
) -> None:
    values, columns, starts, n_columns, _, unit = matrix
    width = weights.shape[1] if len(lanes) > 12 else len(lanes)  # a constant where possible
    for index, row in enumerate(rows):
        for offset in range(0, width, len(lanes)):
            position, stop = starts[row], starts[row + 1]
            sums = filled(weights, 0.0, lanes)
            if len(lanes) <= 24:
                # A short vector's additions would wait for each other, so take four at a time.
                while position + _THREE < stop:
                    terms = (
                        load(weights, columns[position] * width + offset, lanes) * values[position]
                    )
                    for step in range(_ONE, _FOUR):
                        row_weights = load(
                            weights, columns[position + step] * width + offset, lanes
                        )
                        terms = multiply_add(row_weights, values[position + step], terms)
                    sums, position = sums + terms, position + _FOUR
            while position < stop:
                row_weights = load(weights, columns[position] * width + offset, lanes)
                sums, position = multiply_add(row_weights, values[position], sums), position + _ONE
            intercept = load(weights, n_columns * width + offset, lanes)
            store(scores, index * width + offset, multiply_add(sums, unit, intercept))


@kernel
def _add_transposed(
    matrix: Sparse, rows: Integers, factors: Floats, total: Floats, squared: bool, lanes: Lanes
) -> None:
    values, columns, starts, n_columns, _, unit = matrix
    width = total.shape[1] if len(lanes) > 12 else len(lanes)
    for offset in range(0, width, len(lanes)):
        intercept = load(total, n_columns * width + offset, lanes)
        for index, row in enumerate(rows):
            factor = load(factors, index * width + offset, lanes)
            intercept, factor = intercept + factor, factor * (unit * unit if squared else unit)
            if squared:
                for position in range(starts[row], starts[row + 1]):
                    target = columns[position] * width + offset
                    square = np.float64(values[position]) ** 2
                    store(total, target, multiply_add(factor, square, load(total, target, lanes)))
            else:
                for position in range(starts[row], starts[row + 1]):
                    target = columns[position] * width + offset
                    value = values[position]
                    if len(lanes) > 12:
                        _prefetch_weights(columns, position, total, offset, lanes)
                    store(total, target, multiply_add(factor, value, load(total, target, lanes)))
        store(total, n_columns * width + offset, intercept)


@kernel
def _copy_rows(matrix: Sparse, rows: Integers, values: Array, columns: Integers) -> None:
    end = np.uint64(0)
    for row in rows:
        for position in range(matrix.starts[row], matrix.starts[row + 1]):
            values[end], columns[end] = matrix.values[position], matrix.columns[position]
            end += _ONE


@kernel
def _copy_columns(
    matrix: Sparse, slots: Integers, values: Array, columns: Integers, starts: Integers
) -> None:
    end = np.uint64(0)
    for row in range(len(starts) - 1):
        for position in range(matrix.starts[row], matrix.starts[row + 1]):
            slot = slots[matrix.columns[position]]
            values[end], columns[end] = matrix.values[position], slot - 1
            end += np.uint64(slot != 0)
        starts[row + 1] = end


def _is_sparse(numba_type: Any) -> bool:
    return getattr(numba_type, "instance_class", None) is Sparse


@specialise(row_span)
def _row_span(layout: Any, row: Any) -> Any:
    def body(layout: Sparse, row: int) -> Any:
        return layout.starts[np.uint64(row)], layout.starts[np.uint64(row) + _ONE]

    return body if _is_sparse(layout) else None


@specialise(entry)
def _entry(layout: Any, row: Any, position: Any) -> Any:
    def body(layout: Sparse, row: int, position: int) -> Any:
        return np.uint64(layout.columns[position]), layout.values[position] * layout.unit

    return body if _is_sparse(layout) else None


@specialise(prefetch_row)
def _prefetch_row(layout: Any, row: Any) -> Any:
    def body(layout: Sparse, row: int) -> None:
        start, stop = np.int64(layout.starts[row]), np.int64(layout.starts[row + 1])
        for position in range(start, stop, LINE_BYTES // layout.values.itemsize):
            prefetch(layout.values, position)
        for position in range(start, stop, LINE_BYTES // layout.columns.itemsize):
            prefetch(layout.columns, position)

    return body if _is_sparse(layout) else None
