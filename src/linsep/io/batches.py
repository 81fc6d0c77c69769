"""Reads files as batches of rows, each file after the first with the first one's columns."""

import io
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from linsep import progress
from linsep.io.batch import Batch, Remarks
from linsep.io.formats.registry import format_of
from linsep.io.labels import only_classes
from linsep.io.options import ReadOptions
from linsep.io.paths import SAMPLE_PREFIX, Location, describe
from linsep.io.text.streams import InputFile, open_input, text_encoding


def read_batches(
    locations: Sequence[Location], options: ReadOptions, remarks: Remarks
) -> Iterator[Batch]:
    """None of them is empty. `remarks` gathers those of all the files."""
    n_left, n_rows = options.rows, 0
    for location in locations:
        for batch in read_file(
            location,
            replace(options, rows=None if options.kept_classes else n_left),
            remarks,
            len(locations) > 1,
        ):
            yield (batch := batch.head(n_left))
            n_rows += len(batch)
            options = replace(options, first=options.first or batch.source)
            if (n_left := n_left and n_left - len(batch)) == 0:
                return
    if n_rows == 0:
        others = ", nor have the others" * (len(locations) > 1)
        skipped = "".join(f" Skipped {n:,} {why}." for why, n in remarks.skipped.items())
        raise ValueError(f"{describe(locations[:1])}: the file has no rows{others}.{skipped}")


def read_file(
    location: Location, options: ReadOptions, remarks: Remarks, may_be_empty: bool
) -> Iterator[Batch]:
    with _opened(location, options.encoding) as file:
        file.remarks = remarks
        progress.report("Reading", None)
        if may_be_empty and Path(location.name).is_file() and not file.head.strip():
            remarks.note("{} is empty.", file.name)  # writers of shards leave some
            return
        found = format_of(file, options)
        for batch in found.load().read(file, options):
            if options.kept_classes and batch.labels is not None:
                batch = only_classes(batch, options.kept_classes, remarks)
            if not len(batch):
                continue
            yield _with_sound_weights(
                replace(batch, name=file.name, source=replace(batch.source, format=found.name))
            )


def _with_sound_weights(batch: Batch) -> Batch:
    if batch.weights is not None:
        for row in np.flatnonzero(~(np.isfinite(batch.weights) & (batch.weights >= 0)))[:1]:
            raise batch.origin.place(row).error("a weight must be a number of at least 0.")
    return batch


def _opened(location: Location, encoding: str) -> AbstractContextManager[InputFile]:
    name, partitions = location
    if name.startswith(SAMPLE_PREFIX) or Path(name).is_dir():
        return nullcontext(InputFile(name, io.BytesIO(), text_encoding(encoding), Path(name)))
    return open_input(name, encoding, partitions)
