"""Encodes dense arrays on a device without moving them."""

from typing import Any

import array_api_compat
import numpy as np

from linsep.checks import not_finite
from linsep.encoding.base import Encoded, Encoding
from linsep.encoding.from_dask import is_dask
from linsep.encoding.parts import Parts
from linsep.encoding.tables.numbers import NumberEncoding
from linsep.encoding.tables.table import Columns
from linsep.matrix.array_api import beside, is_on_device, namespace, to_host
from linsep.matrix.device import OnDevice
from linsep.matrix.layouts.layout import Selection


def encode_on_device(encoding: Encoding, X: Any) -> Encoded:
    check_device_array(X)
    xp = namespace(X)
    if not isinstance(encoding, NumberEncoding) or encoding.bits is not None:
        raise ValueError(
            "This model has categories, text, curves or products, so X must be in main memory."
        )
    kept = encoding.columns.positions_in(Columns(X.shape[1], None), encoding.kept)
    layout = OnDevice(X.detach() if hasattr(X, "detach") else X)
    if len(kept) < X.shape[1]:
        layout = layout.with_columns(Selection.of(np.array(kept), X.shape[1]))
    values = layout.values
    if xp.isdtype(values.dtype, "bool"):
        values = xp.astype(values, xp.uint8)
    if not (np.isfinite(float(xp.min(values))) and np.isfinite(float(xp.max(values)))):
        row, column = (int(places[0]) for places in xp.nonzero(~xp.isfinite(values)))
        raise not_finite(float(values[row, column]), row, f"x{kept[column]}")
    if encoding.binarize is not None:
        values = xp.astype(beside(X, values, xp.float64) > float(encoding.binarize), xp.uint8)
    return Encoded(OnDevice(values))


def in_main_memory(values: Any) -> Any:
    """For labels and row weights, which are checked there."""
    if is_on_device(values) or array_api_compat.is_torch_array(values):
        return to_host(values)
    return np.asarray(values) if is_dask(values) or isinstance(values, Parts) else values


def check_device_array(X: Any) -> None:
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must have rows and columns, but its shape is {tuple(X.shape)}.")
    if namespace(X).isdtype(X.dtype, "complex floating"):
        raise ValueError("Complex data not supported.")
    try:
        beside(X, np.zeros(1), np.dtype(np.float64))
    except (TypeError, ValueError):
        raise ValueError(
            "This device has no float64, which an exact fit needs. Move X to the CPU."
        ) from None
