"""The BLAS and LAPACK routines that must run in place and without the GIL.

SciPy's Python wrappers hold the GIL, and NumPy's compute in float64 and copy. All matrices here
are C-ordered and symmetric ones use their upper triangle, which Fortran sees as the lower.
"""

import ctypes
import functools
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_blas, cython_lapack

from linsep.arrays import Floats


@functools.cache
def _routine(module: str, name: str, n_args: int) -> Any:
    address = get_cython_function_address(module, name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_args)(address)


def _call(module: Any, name: str, matrix: Floats, *args: Any) -> None:
    prefix = "s" if matrix.dtype == np.float32 else "d"
    _routine(module.__name__, prefix + name, len(args))(*args)


def _integer(value: int) -> Any:
    return ctypes.byref(ctypes.c_int(value))


def add_gram(rows: Floats, gram: Floats) -> None:
    """Add `rows.T @ rows` to the upper triangle of `gram`."""
    size, one = _integer(len(gram)), np.ones(1, gram.dtype).ctypes
    _call(
        *(cython_blas, "syrk", gram, b"L", b"N", size, _integer(len(rows))),
        *(one, rows.ctypes, size, one, gram.ctypes, size),
    )


def add_product(rows: Floats, factors: Floats, total: Floats) -> None:
    """Add `rows.T @ factors` to `total`."""
    factors = np.ascontiguousarray(factors, total.dtype)
    (height, width), one = map(_integer, total.shape), np.ones(1, total.dtype).ctypes
    _call(
        *(cython_blas, "gemm", total, b"N", b"T", width, height, _integer(len(rows))),
        *(one, factors.ctypes, width, rows.ctypes, height, one, total.ctypes, width),
    )


def factorise(matrix: Floats) -> bool:
    """Overwrite the upper triangle with U, where U.T @ U is the matrix. False if there is none."""
    size, failure = _integer(len(matrix)), ctypes.c_int()
    _call(cython_lapack, "potrf", matrix, b"L", size, matrix.ctypes, size, ctypes.byref(failure))
    return failure.value == 0
