"""Finds the values of a layout that no model can use."""

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import filled, load, multiply_add, total
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse

_LANES = (0,) * 16


def all_finite(layout: Layout, threads: int) -> bool:
    if layout.values.dtype.kind != "f" or getattr(layout, "is_binary", False):
        return True
    values = layout.values.reshape(-1)
    shares = split_evenly(len(values), useful_threads(len(values) // 4, threads))
    return all(run_each(lambda share: _all_finite(values[share.start : share.stop]), shares))


@kernel
def _all_finite(values: Floats) -> bool:
    # Zero times a value is zero, unless the value is infinite or NaN.
    whole = len(values) - len(values) % len(_LANES)
    zeros = filled(values, 0.0, _LANES)
    for position in range(0, whole, len(_LANES)):
        zeros = multiply_add(load(values, position, _LANES), 0.0, zeros)
    zero = total(zeros)
    for position in range(whole, len(values)):
        zero += values[position] * 0
    return zero == 0


def locate(layout: Layout, flags: Booleans) -> tuple[int, int, float]:
    """The row, column and value of the first stored value that is flagged."""
    index = int(np.argmax(flags))
    if isinstance(layout, Sparse):
        row, column = np.searchsorted(layout.starts, index, "right") - 1, layout.columns[index]
        return int(row), int(column), float(layout.values[index])
    return *divmod(index, layout.shape[1]), float(layout.values.flat[index])
