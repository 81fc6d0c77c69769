"""Reads training data in batches, into memory, temporary files or the workers of a cluster."""

import itertools
from pathlib import Path
from typing import Any

import polars as pl
import scipy.sparse

from linsep import progress
from linsep.checks import listed
from linsep.encoding.tallies import Tally
from linsep.files import settling
from linsep.files.batches import read_batches
from linsep.files.on_workers import read_on_workers
from linsep.files.paths import describe
from linsep.files.request import Batch, Request
from linsep.files.settling import Settlement
from linsep.matrix.blocks.disk import DiskBlocks
from linsep.matrix.blocks.memory import Blocks

_COPIES = 3  # of data in memory: as read, joined, and encoded
_ENCODED_PER_CHARACTER = 6  # bytes: a word and a word pair for every few


def gather(
    paths: list[str], request: Request, memory: int | None, client: Any
) -> tuple[Blocks[Batch], Settlement]:
    """The batches, and how to make them agree. The request gathers the notes."""
    batches, total = _read(paths, request, memory, client)
    texts, marks = settling.misread(total, request)
    if texts or marks:
        if not all(Path(path).is_file() for path in paths):
            raise ValueError(
                f"Only later rows show how {listed(sorted({*texts, *marks}))} must be read. That "
                "needs a second reading, so give a file instead of a pipe."
            )
        del batches
        request.start_again(texts)
        request.marks = marks
        batches, total = _read(paths, request, memory, client)
    return batches, Settlement.of(total, request, describe(paths))


def _read(
    paths: list[str], request: Request, memory: int | None, client: Any
) -> tuple[Blocks[Batch], Tally]:
    batches = (
        _read_here(paths, request, memory)
        if client is None
        else read_on_workers(paths, request, client)
    )
    progress.report("Reading", None, "comparing the parts")
    total = batches.total(settling.tally, request)
    settling.refuse_slips(total, request)
    return batches, total


def _read_here(paths: list[str], request: Request, memory: int | None) -> Blocks[Batch]:
    batches = (settling.refuse_many_classes(each, request) for each in read_batches(paths, request))
    if memory is None:
        return Blocks(list(batches))
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += _COPIES * _encoded_size(batch.X)
        if size > memory:
            drained = (held.pop(0) for _ in range(len(held)))
            return DiskBlocks.of(itertools.chain(drained, batches))
    return Blocks(held)


def _encoded_size(X: Any) -> int:
    """Roughly, in bytes."""
    if isinstance(X, pl.DataFrame):
        n_characters = sum(int(each.str.len_bytes().sum()) for each in X if each.dtype == pl.String)
        return 8 * X.height * X.width + _ENCODED_PER_CHARACTER * n_characters
    if isinstance(X, list):
        return 40 * sum(map(len, X))
    return 12 * X.nnz if scipy.sparse.issparse(X) else X.nbytes
