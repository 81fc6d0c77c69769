"""NumPy's .npy and .npz, and SciPy's sparse .npz. A pickle in one is never loaded."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import array_batch, table_batch
from linsep.io.tables.heading import LABEL_NAMES, arrange
from linsep.io.text.streams import InputFile, open_input
from linsep.limits import LARGEST_MODEL
from linsep.messages import listed
from linsep.model.source import Source
from linsep.schema.cells import as_cells

_DAMAGE = ValueError, KeyError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error


def recognises(file: InputFile) -> bool:
    first_member = file.head[30 : 30 + int.from_bytes(file.head[26:28], "little")]
    is_archive = file.head.startswith(b"PK\3\4") and first_member.endswith(b".npy")
    return is_archive or file.head.startswith(b"\x93NUMPY")


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    arrays, path = _arrays(file), labels_path(file.name, options.label)
    if path is not None:
        with open_input(path) as labels_file:
            y = next(iter(_arrays(labels_file).values()))
    elif len(arrays) > 1:
        y = arrays.pop(_label_name(arrays, file, options))
    else:
        (X,) = arrays.values()
        if not scipy.sparse.issparse(X) and (X.dtype.names or X.ndim == 2):
            yield _as_table(X, file, options)
            return
        y = None
    if y is None and options.needs_labels:
        raise file.error("found no labels. Give the path of their array with `label=...`.")
    if y is not None and (y.ndim == 0 or y.size != len(y)):
        raise file.error("the labels have the shape {}, but each row needs one.", y.shape)
    X = _features(arrays, y, file, options)
    X = X if scipy.sparse.issparse(X) else X.reshape(len(X), math.prod(X.shape[1:]))
    yield Batch(X, None if y is None else as_cells(_native(y.ravel())), Source())


def _features(arrays: dict[str, Any], y: Any, file: InputFile, options: ReadOptions) -> Any:
    """The only array that fits, or x_train for y_train."""
    shapes = {name: each.shape for name, each in arrays.items()}
    names = [name for name, own in shapes.items() if own[1:] and (y is None or own[0] == len(y))]
    partner = f"x{(options.label or 'y')[1:]}".lower()
    names = [name for name in names if name.lower() == partner] or names
    if len(names) != 1 or arrays[names[0]].dtype.kind not in "biuf":
        template = "one array of numbers must have a row for each label, but there are {}."
        raise file.error(template, listed([f"{name} {own}" for name, own in shapes.items()]))
    return arrays[names[0]]


def labels_path(name: str, label: str | None = None) -> Path | None:
    """The file that is named, or y.npy beside X.npy."""
    if label is not None:
        return Path(label) if label.endswith((".npy", ".npz")) else None
    if not re.fullmatch(r"[xX].*\.npy", (path := Path(name)).name):
        return None
    beside = (path.with_name(letter + path.name[1:]) for letter in "yY")
    return next(filter(Path.is_file, beside), None)


def _arrays(file: InputFile) -> dict[str, Any]:
    stream = io.BytesIO(file.content())
    try:
        if isinstance(loaded := np.load(stream, allow_pickle=False), np.ndarray):
            return {"X": loaded}
        if sum(member.file_size for member in loaded.zip.infolist()) > LARGEST_MODEL:
            raise ValueError(f"it unpacks to more than {LARGEST_MODEL:,} bytes")
        if {"format", "shape", "data"} <= set(loaded):
            X = scipy.sparse.csr_array(scipy.sparse.load_npz(io.BytesIO(stream.getvalue())))
            X.check_format()
            return {"X": X}
        return {name: np.asarray(each) for name, each in loaded.items()}
    except _DAMAGE as error:
        if "pickle" in str(error):
            raise file.error(
                "it holds Python objects, whose loading could run code. Save numbers, or strings "
                "with astype(str)."
            ) from None
        raise file.error("this is not a whole NumPy file ({}).", error) from None


def _label_name(arrays: dict[str, Any], file: InputFile, options: ReadOptions) -> str:
    named = [name for name in arrays if name.lower().removesuffix("s") in LABEL_NAMES]
    flat = [name for name, each in arrays.items() if each.ndim == 1]
    names = [options.label] if options.label else named or flat
    if len(names) != 1 or names[0] not in arrays:
        template = "name the array of labels with `label=...`. It has {}."
        raise file.error(template, listed(arrays, 12))
    return names[0]


def _native(values: Any) -> Any:
    return values.astype(str if values.dtype.kind == "S" else values.dtype.newbyteorder("="))


def _as_table(X: Any, file: InputFile, options: ReadOptions) -> Batch:
    names = list(X.dtype.names) if X.dtype.names else None
    heading = arrange(names, len(names) if names else X.shape[1], file, options)
    if X.dtype.kind in "biuf":
        batch = array_batch(X, None, heading, options)
        return batch.with_labels(file.remarks) if options.needs_labels else batch
    columns = [X[name].ravel() for name in names] if names else list(X.T)
    return table_batch([pl.Series(_native(each)) for each in columns], None, heading, file, options)
