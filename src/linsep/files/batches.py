"""Reads files as batches of rows, each file after the first with the first one's columns."""

import copy
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from linsep import progress
from linsep.files import samples
from linsep.files.formats import reader_for
from linsep.files.paths import describe
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile, open_input


def read_batches(paths: Sequence[str], request: Request) -> Iterator[Batch]:
    """Batches of about `request.batch_size`, none of them empty.

    The request gathers the notes of all files, and the source of the first that has rows.
    """
    n_rows = 0
    for path in paths:
        own = for_later_file(request) if n_rows else request
        if n_rows and request.rows is not None:
            own.rows = request.rows - n_rows
        for batch in read_file(path, own, may_be_empty=len(paths) > 1):
            batch = batch if request.rows is None else batch.head(request.rows - n_rows)
            n_rows += len(batch)
            yield batch
            if n_rows == request.rows:
                return
    if n_rows == 0:
        name = describe(paths[:1])
        raise ValueError(
            f"{name}: the file has no rows{', nor have the others' * (len(paths) > 1)}."
        )


def for_later_file(request: Request) -> Request:
    """A request that shares this one's notes, and must agree with its source."""
    later = copy.copy(request)
    later.source, later.first = copy.copy(request.source), request.source
    return later


def read_file(path: str, request: Request, may_be_empty: bool) -> Iterator[Batch]:
    with _opened(path, request.encoding) as file:
        progress.report("Reading", None)
        is_sample = path.startswith(samples.PREFIX)
        if may_be_empty and not (is_sample or file.head.strip()):  # writers of shards leave some
            request.note(f"{file.name} is empty.")
            return
        reader = samples.read if is_sample else reader_for(file, request)
        yield from (replace(batch, name=file.name) for batch in reader(file, request) if len(batch))


@contextmanager
def _opened(path: str, encoding: str) -> Iterator[InputFile]:
    if path.startswith(samples.PREFIX):
        yield InputFile(path, io.BytesIO(), encoding)
    else:
        with open_input(path, encoding) as file:
            yield file
