"""Arrays that may lie on a GPU or another device, reached through the Array API."""

from typing import Any

import array_api_compat
import numpy as np

from linsep.arrays import Array, Floats


def is_on_device(X: Any) -> bool:
    """Whether X is an array that NumPy cannot read where it lies."""
    if isinstance(X, np.ndarray) or not (hasattr(type(X), "__dlpack__") and hasattr(X, "ndim")):
        return False
    if "sparse" in str(getattr(X, "layout", "")):
        raise TypeError("A sparse tensor must be made dense, or a SciPy sparse array.")
    if array_api_compat.is_torch_array(X):
        return bool(X.device.type != "cpu")
    try:
        np.asarray(X[(slice(0),) * X.ndim])
    except (TypeError, RuntimeError):
        return True
    return False


def namespace(array: Any) -> Any:
    return np if isinstance(array, np.ndarray) else array_api_compat.array_namespace(array)


def to_host(array: Any) -> Array:
    if array_api_compat.is_torch_array(array):
        is_short = array.is_floating_point() and array.element_size() < 4  # NumPy has no bfloat16
        return (array.float() if is_short else array).numpy(force=True)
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


def tiled(other: Any, row: Floats, n_rows: int) -> Any:
    """So many copies of a matrix of one row, on the device of `other`."""
    return namespace(other).tile(beside(other, row), (n_rows, 1))
