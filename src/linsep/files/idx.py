"""Reads IDX, the binary format of MNIST and its relatives."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from linsep.arrays import Array
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile, open_input

_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def recognises(file: InputFile) -> bool:
    return (
        len(file.head) >= 4
        and file.head[:2] == b"\0\0"
        and file.head[2] in _TYPES
        and file.head[3] > 0
    )


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    images = _array(file)
    if images.ndim < 2:
        raise file.error(
            "this holds labels. Give the file of images, and its labels will be found."
        )
    images = images.reshape(len(images), math.prod(images.shape[1:]))
    if request.like and request.like.kinds and len(request.like.kinds) != images.shape[1]:
        raise file.error(
            f"an image has {images.shape[1]:,} pixels, "
            f"but the model takes {len(request.like.kinds):,}."
        )
    path = Path(request.label) if request.label else labels_path(file.name)
    if path is None:
        if request.needs_labels:
            raise file.error(
                "found no labels. They belong beside the images, with 'labels' for 'images' and "
                "'idx1' for 'idx3' in the name. Or give their path with --label."
            )
        yield Batch(images, None)
        return
    with open_input(path) as labels_file:
        labels = _array(labels_file)
    if labels.shape != (len(images),):
        raise file.error(f"found {len(images):,} images, but {path} has the shape {labels.shape}.")
    yield Batch(images, pl.Series(labels))


def labels_path(name: str) -> Path | None:
    if not (path := Path(name)).is_file():
        return None
    stem = re.sub(
        r"idx\d", "idx1", re.sub(r"\.(gz|bz2|xz)$", "", path.name).replace("images", "labels")
    )
    candidates = (path.with_name(stem + suffix) for suffix in ("", ".gz", ".bz2", ".xz"))
    return next((each for each in candidates if each != path and each.is_file()), None)


def _array(file: InputFile) -> Array:
    if not recognises(file):
        raise file.error("this is not an IDX file.")
    dtype, start = np.dtype(_TYPES[file.head[2]]), 4 + 4 * file.head[3]
    content = bytearray()
    for chunk in file.chunks():
        content += chunk
    shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
    if (size := start + math.prod(shape) * dtype.itemsize) != len(content) or len(shape) > 32:
        problem = "is cut off" if size > len(content) else "is damaged"
        raise file.error(
            f"the file {problem}: its header promises {size:,} bytes, and it has {len(content):,}."
        )
    if not math.prod(shape):
        raise file.error("the file has no rows.")
    return (
        np.frombuffer(content, dtype, offset=start)
        .reshape(shape)
        .astype(dtype.newbyteorder("="), copy=False)
    )
