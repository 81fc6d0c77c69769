"""Arrays that are placed to suit the cache lines."""

from typing import Any

import numpy as np

from linsep.arrays import Array, Floats

LINE_BYTES = 64
_SMALL_BYTES = 8192


def aligned_empty(shape: tuple[int, int], dtype: Any) -> Floats:
    """An array that starts on a cache line, so that fewer of its vectors straddle two."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    if size < _SMALL_BYTES or shape[1] == 1:
        return np.empty(shape, dtype)
    buffer = np.empty(size + LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, buffer, offset=-buffer.ctypes.data % LINE_BYTES)


def aligned_zeros(shape: tuple[int, int], dtype: Any) -> Floats:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array


def unshared_zeros(shape: int | tuple[int, ...], dtype: Any = np.float64) -> Array:
    """A small array alone on its cache lines. Threads that write to one line take turns."""
    buffer = np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + 4 * LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, buffer, offset=LINE_BYTES - buffer.ctypes.data % -LINE_BYTES)
