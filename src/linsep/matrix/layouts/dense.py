"""The dense layout. It reads the user's array where it lies, in its own type."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.jit.aligned import LINE_BYTES, aligned_empty, aligned_zeros
from linsep.matrix.jit.compiling import inline, kernel, reassociating_kernel, specialise
from linsep.matrix.jit.vectors import Lanes, filled, load, multiply_add, prefetch, store, total
from linsep.matrix.layouts.layout import Selection, entry, frozen, prefetch_row, row_span
from linsep.matrix.stats import lapack

_TILE_ROWS = 4  # the products below are unrolled for this many
_WIDE = 20  # from so many scores on, BLAS repays the copy that it needs
_PANEL_VALUES = 2**17


class Dense(NamedTuple):
    """The matrix `values - origin`, subtracted in float64 as each row is read."""

    values: Array
    origin: Floats

    @classmethod
    def of(cls, values: Array) -> "Dense":
        return cls(frozen(values), frozen(np.zeros(values.shape[1])))

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def multiply(self, rows: Integers, weights: Floats) -> Floats:
        if weights.shape[1] == 1:
            scores = np.empty((len(rows), 1), weights.dtype)
            _dot_rows(self, rows, weights.reshape(-1), scores)
            return scores
        if weights.shape[1] >= _WIDE:
            scores = aligned_empty((len(rows), weights.shape[1]), weights.dtype)
            for own, values in self._panels(rows, weights.dtype):
                np.matmul(values, weights, out=scores[own])
            return scores
        tile, lanes = self._tile(weights.dtype)
        by_class = aligned_zeros((weights.shape[1], tile.shape[1]), weights.dtype)
        by_class[:, : len(weights)] = weights.T
        scores = np.zeros((len(rows), weights.shape[1]), weights.dtype)
        _multiply(self, rows, by_class[: _used_width(weights)], scores, tile, lanes)
        return scores

    def add_transposed(
        self, rows: Integers, factors: Floats, total: Floats, squared: bool = False
    ) -> None:
        if total.shape[1] == 1:
            sums = np.zeros(len(total))
            _add_rows(self, rows, factors, sums, squared)
            total[:, 0] += sums
            return
        if total.shape[1] >= _WIDE:
            for own, values in self._panels(rows, total.dtype):
                lapack.add_product(
                    np.square(values, out=values) if squared else values, factors[own], total
                )
            return
        tile, lanes = self._tile(total.dtype)
        by_class = aligned_zeros((_used_width(factors), tile.shape[1]), total.dtype)
        _add_transposed(self, rows, factors, by_class, squared, tile, lanes)
        total[:, : len(by_class)] += by_class[:, : len(total)].T

    def subset(self, rows: Integers) -> "Dense":
        return Dense(frozen(self.values[rows]), self.origin)

    def section(self, start: int, stop: int) -> "Dense":
        return Dense(self.values[start:stop], self.origin)

    def with_columns(self, chosen: Selection) -> "Dense":
        values = self.values.take(chosen.columns, axis=1)
        return Dense(frozen(values), frozen(self.origin[chosen.columns]))

    def as_array(self) -> Floats:
        return self.values - self.origin

    def shifted(self, origin: Floats) -> "Dense":
        return Dense(self.values, frozen(self.origin + origin))

    def _panels(self, rows: Integers, dtype: Any) -> Iterator[tuple[slice, Floats]]:
        """The rows in pieces for BLAS, each row followed by a 1. The pieces share their memory."""
        length = max(_PANEL_VALUES // (self.shape[1] + 1), 64)
        panel = np.empty((min(length, len(rows)), self.shape[1] + 1), dtype)
        panel[:, -1] = 1
        for start in range(0, len(rows), length):
            own = rows[start : start + length]
            _fill(self, own, panel)
            yield slice(start, start + length), panel[: len(own)]

    def _tile(self, dtype: np.dtype[Any]) -> tuple[Floats, Lanes]:
        """Room for a few decoded rows, each followed by a 1 and padded to whole cache lines."""
        length = LINE_BYTES // dtype.itemsize
        n_columns = self.shape[1]
        tile = aligned_zeros((_TILE_ROWS, (n_columns // length + 1) * length), dtype)
        tile[:, n_columns] = 1
        return tile, (0,) * length


@kernel
def _fill(matrix: Dense, rows: Integers, panel: Floats) -> None:
    for index, row in enumerate(rows):
        for column in range(matrix.values.shape[1]):
            panel[index, column] = _centred(matrix, row, column)


@reassociating_kernel
def _dot_rows(matrix: Dense, rows: Integers, weights: Floats, scores: Floats) -> None:
    """With one score each value is used once, so a tile would only add work."""
    for index, row in enumerate(rows):
        score = 0.0
        for column in range(matrix.values.shape[1]):
            score += _centred(matrix, row, column) * weights[column]
        scores[index, 0] = score + weights[-1]


@kernel
def _add_rows(matrix: Dense, rows: Integers, factors: Floats, sums: Floats, squared: bool) -> None:
    for index, row in enumerate(rows):
        factor = factors[index, 0]
        sums[-1] += factor
        for column in range(matrix.values.shape[1]):
            value = _centred(matrix, row, column)
            sums[column] += factor * (value * value if squared else value)


@inline
def _centred(matrix: Dense, row: int, column: int) -> float:
    """Compiled on its own, so that a reassociating caller cannot take the subtraction apart."""
    return matrix.values[row, column] - matrix.origin[column]


@kernel
def _used_width(array: Floats) -> int:
    """The width without the columns of zeros at the end, which padding leaves there."""
    for column in range(array.shape[1] - 1, -1, -1):
        for row in range(len(array)):
            if array[row, column] != 0:
                return column + 1
    return 0


@inline
def _decode(matrix: Dense, rows: Integers, first: int, tile: Floats) -> int:
    """Fill the tile from `rows[first:]`, and return how many rows there were."""
    count = min(_TILE_ROWS, len(rows) - first)
    for slot in range(count):
        row = rows[first + slot]
        for column in range(matrix.values.shape[1]):
            tile[slot, column] = _centred(matrix, row, column)
    return count


@inline
def _prefetch_share(matrix: Dense, rows: Integers, first: int, share: int, shares: int) -> None:
    """Fetch a part of the next tile, so that memory and arithmetic work at the same time."""
    n_columns = matrix.values.shape[1]
    step = LINE_BYTES // matrix.values.itemsize
    for index in range(first + _TILE_ROWS, min(first + 2 * _TILE_ROWS, len(rows))):
        start = rows[index] * n_columns
        for column in range(n_columns * share // shares, n_columns * (share + 1) // shares, step):
            prefetch(matrix.values, start + column)


@kernel
def _multiply(
    matrix: Dense, rows: Integers, by_class: Floats, scores: Floats, tile: Floats, lanes: Lanes
) -> None:
    stride = tile.shape[1]
    for first in range(0, len(rows), _TILE_ROWS):
        count = _decode(matrix, rows, first, tile)
        for label in range(len(by_class)):
            _prefetch_share(matrix, rows, first, label, len(by_class))
            sum0 = sum1 = sum2 = sum3 = filled(tile, 0.0, lanes)
            for column in range(0, stride, len(lanes)):
                weights = load(by_class, label * stride + column, lanes)
                sum0 = multiply_add(load(tile, column, lanes), weights, sum0)
                sum1 = multiply_add(load(tile, stride + column, lanes), weights, sum1)
                sum2 = multiply_add(load(tile, 2 * stride + column, lanes), weights, sum2)
                sum3 = multiply_add(load(tile, 3 * stride + column, lanes), weights, sum3)
            sums = (total(sum0), total(sum1), total(sum2), total(sum3))
            for slot in range(_TILE_ROWS):
                if slot < count:
                    scores[first + slot, label] = sums[slot]


@kernel
def _add_transposed(
    matrix: Dense,
    rows: Integers,
    factors: Floats,
    by_class: Floats,
    squared: bool,
    tile: Floats,
    lanes: Lanes,
) -> None:
    stride = tile.shape[1]
    for first in range(0, len(rows), _TILE_ROWS):
        count = _decode(matrix, rows, first, tile)
        if squared:
            for position in range(0, count * stride, len(lanes)):
                values = load(tile, position, lanes)
                store(tile, position, values * values)
        for label in range(len(by_class)):
            _prefetch_share(matrix, rows, first, label, len(by_class))
            factor0 = factors[first, label]
            factor1 = factors[first + 1, label] if count > 1 else 0.0
            factor2 = factors[first + 2, label] if count > 2 else 0.0
            factor3 = factors[first + 3, label] if count > 3 else 0.0
            for column in range(0, stride, len(lanes)):
                sums = load(by_class, label * stride + column, lanes)
                sums = multiply_add(load(tile, column, lanes), factor0, sums)
                sums = multiply_add(load(tile, stride + column, lanes), factor1, sums)
                sums = multiply_add(load(tile, 2 * stride + column, lanes), factor2, sums)
                sums = multiply_add(load(tile, 3 * stride + column, lanes), factor3, sums)
                store(by_class, label * stride + column, sums)


def _is_dense(numba_type: Any) -> bool:
    return getattr(numba_type, "instance_class", None) is Dense


@specialise(row_span)
def _row_span(layout: Any, row: Any) -> Any:
    def body(layout: Dense, row: int) -> Any:
        return np.uint64(0), np.uint64(layout.values.shape[1])

    return body if _is_dense(layout) else None


@specialise(entry)
def _entry(layout: Any, row: Any, position: Any) -> Any:
    def body(layout: Dense, row: int, position: int) -> Any:
        value = layout.values[np.uint64(row), position] - layout.origin[position]
        return position, value

    return body if _is_dense(layout) else None


@specialise(prefetch_row)
def _prefetch_row(layout: Any, row: Any) -> Any:
    def body(layout: Dense, row: int) -> None:
        n_columns = layout.values.shape[1]
        for column in range(0, n_columns, LINE_BYTES // layout.values.itemsize):
            prefetch(layout.values, np.int64(row) * n_columns + column)

    return body if _is_dense(layout) else None
