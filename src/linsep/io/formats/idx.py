"""IDX, the binary format of MNIST and its relatives."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from linsep.arrays import Array
from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.text.streams import InputFile, open_input
from linsep.model.source import Source
from linsep.schema.cells import as_cells

_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def recognises(file: InputFile) -> bool:
    return (
        len(file.head) >= 4
        and file.head[:2] == b"\0\0"
        and file.head[2] in _TYPES
        and file.head[3] > 0
    )


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    images = _array(file)
    if images.ndim < 2:
        raise file.error(
            "this holds labels. Give the file of images, and its labels will be found."
        )
    images = images.reshape(len(images), math.prod(images.shape[1:]))
    if options.like and options.like.kinds and len(options.like.kinds) != images.shape[1]:
        template = "an image has {:,} pixels, but the model takes {:,}."
        raise file.error(template, images.shape[1], len(options.like.kinds))
    path = Path(options.label) if options.label else labels_path(file.name)
    if path is None:
        if options.needs_labels:
            raise file.error(
                "found no labels. They belong beside the images, with 'labels' for 'images' and "
                "'idx1' for 'idx3' in the name. Or give their path with `label=...`."
            )
        yield Batch(images, None, Source())
        return
    with open_input(path) as labels_file:
        labels = _array(labels_file)
    if labels.shape != (len(images),):
        raise file.error(
            "found {:,} images, but {} has the shape {}.", len(images), path, labels.shape
        )
    yield Batch(images, as_cells(labels), Source())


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
