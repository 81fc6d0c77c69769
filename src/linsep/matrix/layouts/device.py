"""The layout of a dense array on a GPU or another device, reached through the Array API.

Whatever has a value for each row stays on the device. Weights and sums are NumPy arrays.
"""

from typing import Any, NamedTuple

import array_api_compat
import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Selection

BLOCK_VALUES = 2**26  # few blocks keep a device busy, and each needs room for a float64 copy


def is_on_device(X: Any) -> bool:
    """Whether X is an array that NumPy cannot read where it lies."""
    if isinstance(X, np.ndarray) or not (hasattr(type(X), "__dlpack__") and hasattr(X, "ndim")):
        return False
    if "sparse" in str(getattr(X, "layout", "")):
        raise TypeError("A sparse tensor must be made dense, or a SciPy sparse array.")
    try:
        np.asarray(X[(slice(0),) * X.ndim])
    except (TypeError, RuntimeError):
        return True
    return False


def namespace(array: Any) -> Any:
    return array_api_compat.array_namespace(array)


def to_host(array: Any) -> Array:
    if array_api_compat.is_torch_array(array):
        return array.detach().cpu().numpy()
    if array_api_compat.is_cupy_array(array):
        return array.get()
    return array if isinstance(array, np.ndarray) else np.from_dlpack(array).copy()


def beside(other: Any, array: Any, dtype: Any = None) -> Any:
    """`array` on the device of `other`. `dtype` is NumPy's or that library's."""
    xp = namespace(other)
    if isinstance(array, np.ndarray):  # libraries can refuse what is read-only, or unsigned
        array = array.astype(np.int64 if array.dtype.kind in "iu" else array.dtype)
        array = xp.asarray(array, device=array_api_compat.device(other))
    dtype = getattr(xp, dtype.name) if isinstance(dtype, np.dtype) else dtype
    return array if dtype is None else xp.astype(array, dtype, copy=False)


class OnDevice(NamedTuple):
    """The matrix `values - origin`."""

    values: Any
    origin: Any = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def multiply(self, rows: Integers, weights: Floats) -> Any:
        on_device = beside(self.values, weights)
        return self.take(rows, weights.dtype) @ on_device[:-1, :] + on_device[-1, :]

    def add_transposed(
        self, rows: Integers, factors: Any, total: Floats, squared: bool = False
    ) -> None:
        xp, factors = namespace(self.values), beside(self.values, factors, total.dtype)
        values = self.take(rows, total.dtype)
        sums = (values * values if squared else values).T @ factors
        total += to_host(xp.concat([sums, xp.sum(factors, axis=0, keepdims=True)]))

    def subset(self, rows: Integers) -> Dense:
        """A copy in main memory, so this is for a few rows."""
        return Dense.of(to_host(self.take(rows, np.dtype(np.float64))))

    def section(self, start: int, stop: int) -> "OnDevice":
        return OnDevice(self.values[start:stop, :], self.origin)

    def with_columns(self, chosen: Selection) -> "OnDevice":
        xp, columns = namespace(self.values), beside(self.values, chosen.columns)
        origin = None if self.origin is None else xp.take(self.origin, columns)
        return OnDevice(xp.take(self.values, columns, axis=1), origin)

    def as_array(self) -> Floats:
        return self.subset(np.arange(self.shape[0])).values

    def shifted(self, origin: Floats) -> "OnDevice":
        by = beside(self.values, origin)
        return OnDevice(self.values, by if self.origin is None else self.origin + by)

    def take(self, rows: Integers, dtype: np.dtype[Any]) -> Any:
        """Some ascending, distinct rows, less the origin."""
        xp, values = namespace(self.values), self.values
        if len(rows) < self.shape[0]:
            values = xp.take(values, beside(values, rows), axis=0)
        if self.origin is not None:
            # The origin is made of the columns' own values, so float32 holds it if it holds them.
            is_narrow = dtype == np.float32 and values.dtype in (xp.float32, xp.uint8)
            wide = xp.float32 if is_narrow else xp.float64
            values = beside(values, values, wide) - beside(values, self.origin, wide)
        return beside(values, values, dtype)

    def gram(self, rows: Integers, weights: Any, chosen: Selection, dtype: Any) -> Floats:
        """`A.T @ diag(weights) @ A`, where A has a column of ones and then the chosen ones."""
        xp, values = namespace(self.values), self.take(rows, dtype)
        roots = xp.sqrt(beside(values, weights, dtype))[:, None]
        values = xp.take(values, beside(values, chosen.columns), axis=1)
        weighted = xp.concat([roots, roots * values], axis=1)
        return to_host(weighted.T @ weighted)

    def column_sums(self, rows: Integers, weights: Floats, about: Floats) -> Floats:
        """Each column's weighted sums of `values - about` and of its square."""
        xp, factors = namespace(self.values), beside(self.values, weights)
        shifted = self.take(rows, about.dtype) - beside(self.values, about)
        return to_host(xp.stack([factors @ shifted, factors @ (shifted * shifted)]))

    def column_ranges(self, rows: Integers) -> Floats:
        """Each column's least and greatest value, and how many are neither 0 nor 1."""
        xp, values = namespace(self.values), self.take(rows, np.dtype(np.float64))
        others = xp.sum(xp.astype((values != 0) & (values != 1), xp.float64), axis=0)
        return to_host(xp.stack([xp.min(values, axis=0), xp.max(values, axis=0), others]))
