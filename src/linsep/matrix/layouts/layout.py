"""What every layout offers, to Python as methods and to kernels as row accessors.

Weights have one row for each column of the data and a last row for the intercept. Their width is
the number of scores, padded by `vectors.padded_width`.
"""

from functools import singledispatch
from typing import Any, NamedTuple, Protocol

import numpy as np

from linsep.arrays import Array, Floats, Integers


class Selection(NamedTuple):
    """Some columns, in the two forms that layouts need."""

    columns: Integers  # ascending
    slots: Integers  # for every column: 1 plus its place among those, or 0

    @classmethod
    def of(cls, columns: Integers, n_columns: int) -> "Selection":
        slots = np.zeros(n_columns, np.uint32)
        slots[columns] = np.arange(1, len(columns) + 1)
        return cls(columns, slots)


class Layout(Protocol):
    @property
    def values(self) -> Array:
        """The stored numbers: float64, float32 or uint8."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def multiply(self, rows: Integers, weights: Floats) -> Floats:
        """`[X[rows], 1] @ weights`, in the precision of the weights."""

    def add_transposed(
        self, rows: Integers, factors: Floats, total: Floats, squared: bool = False
    ) -> None:
        """`total += [X[rows], 1].T @ factors`, or the same with every value of X squared."""

    def subset(self, rows: Integers) -> "Layout":
        """A copy of some rows."""

    def section(self, start: int, stop: int) -> "Layout":
        """A view of consecutive rows."""

    def with_columns(self, chosen: Selection) -> "Layout":
        """A copy of some columns."""

    def as_array(self) -> Any:
        """A float64 copy, as a NumPy or SciPy array."""

    def shifted(self, origin: Floats) -> "Layout":
        """The layout of `X - origin`."""


def frozen(array: Array, dtype: Any = None) -> Array:
    """A contiguous, read-only view. Kernels compile again for each other mix of flags."""
    array = np.ascontiguousarray(array, dtype)
    view = (array if array.flags.aligned else array.copy()).view()
    view.setflags(write=False)
    return view


def all_rows(layout: Layout) -> Integers:
    return np.arange(layout.shape[0], dtype=np.uint32)


@singledispatch
def for_kernels(layout: Layout, rows: Integers) -> tuple[Layout, Integers]:
    """These rows, where kernels can read them."""
    return layout, rows


def row_span(layout: Any, row: int) -> tuple[int, int]:
    """In a kernel: the range of positions that hold a row's entries, in column order."""
    raise TypeError("only kernels can call this")


def entry(layout: Any, row: int, position: int) -> tuple[int, float]:
    """In a kernel: the column and the float64 value at one of a row's positions."""
    raise TypeError("only kernels can call this")


def prefetch_row(layout: Any, row: int) -> None:
    """In a kernel: start fetching a row that is about to be visited out of order."""
    raise TypeError("only kernels can call this")
