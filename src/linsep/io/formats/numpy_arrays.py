"""NumPy's .npy and .npz, and SciPy's sparse .npz. A pickle in one is never loaded."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from linsep.io.batch import Batch
from linsep.io.heading import LABEL_NAMES, arrange
from linsep.io.options import ReadOptions
from linsep.io.tables import array_batch, table_batch
from linsep.io.text.streams import InputFile, open_input
from linsep.limits import LARGEST_MODEL
from linsep.messages import listed
from linsep.model.source import Source
from linsep.schema.cells import Cells, as_cells

_DAMAGE = (
    ValueError,
    KeyError,
    EOFError,
    MemoryError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
)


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
    fitting = [
        name
        for name, each in arrays.items()
        if each.ndim > 1 and (y is None or each.shape[0] == len(y))
    ]
    paired = [
        name for name in fitting if name[1:] == (options.label or "y")[1:] and name[0] in "xX"
    ]
    if len(names := paired or fitting) != 1 or arrays[names[0]].dtype.kind not in "biuf":
        shapes = [f"{name} {each.shape}" for name, each in arrays.items()]
        template = "one array of numbers must have a row for each label, but there are {}."
        raise file.error(template, listed(shapes))
    X = arrays[names[0]]
    X = X if scipy.sparse.issparse(X) else X.reshape(len(X), -1)
    yield Batch(X, None if y is None else _labels(y.ravel()), Source())


def labels_path(name: str, label: str | None = None) -> Path | None:
    """The file that is named, or y.npy beside X.npy."""
    path = Path(name)
    beside = path.with_name(f"y{path.name[1:]}") if path.name[:1] in ("x", "X") else None
    found = Path(label) if label else beside
    return (
        found if found and found.suffix in (".npy", ".npz") and (label or found.is_file()) else None
    )


def _arrays(file: InputFile) -> dict[str, Any]:
    stream = io.BytesIO(file.content())
    try:
        if isinstance(loaded := np.load(stream, allow_pickle=False), np.ndarray):
            return {"X": loaded}
        if sum(member.file_size for member in loaded.zip.infolist()) > LARGEST_MODEL:
            raise ValueError(f"it unpacks to more than {LARGEST_MODEL:,} bytes")
        if {"format", "shape", "data"} <= set(loaded):
            (
                X := scipy.sparse.csr_array(scipy.sparse.load_npz(io.BytesIO(stream.getvalue())))
            ).check_format()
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
    if (
        len(names := [options.label] if options.label else named or flat) != 1
        or names[0] not in arrays
    ):
        raise file.error(
            "name the array of labels with `label=...`. It has {}.", listed(arrays, 12)
        )
    return names[0]


def _labels(y: Any) -> Cells:
    return as_cells(y.astype(str) if y.dtype.kind == "S" else y)


def _as_table(X: Any, file: InputFile, options: ReadOptions) -> Batch:
    names = list(X.dtype.names) if X.dtype.names else None
    heading = arrange(names, len(names) if names else X.shape[1], file, options)
    if X.dtype.kind in "biuf":
        batch = array_batch(X, None, heading, options)
        return batch.with_labels(file.remarks) if options.needs_labels else batch
    columns = [X[name].ravel() for name in names] if names else list(X.T)
    cells = [
        pl.Series(each.astype(str if each.dtype.kind == "S" else each.dtype.newbyteorder("=")))
        for each in columns
    ]
    return table_batch(cells, None, heading, file, options)
