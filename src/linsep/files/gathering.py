"""Reads training data in batches, into memory, temporary files or the workers of a cluster."""

import copy
import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import scipy.sparse

from linsep import progress
from linsep.checks import listed
from linsep.encoding.indices import IndexedFromOne, IndexedFromZero
from linsep.files import settling
from linsep.files.batches import for_later_file, read_batches, read_file
from linsep.files.request import Batch, Request
from linsep.files.settling import Settlement
from linsep.matrix.blocks import Blocks
from linsep.matrix.cluster import ClusterBlocks, worker_threads
from linsep.matrix.disk import DiskBlocks
from linsep.matrix.threads import split_evenly

_COPIES = 3  # of data in memory: as read, joined, and encoded
_ENCODED_PER_CHARACTER = 6  # bytes: a word and a word pair for every few


def gather(
    paths: list[str], request: Request, memory: int | None, client: Any
) -> tuple[Blocks[Batch], Settlement]:
    """The batches, and how to make them agree. The request gathers the notes."""
    while True:
        if client is None:
            batches = _read_here(paths, request, memory)
        else:
            batches = _read_on_workers(paths, request, client)
        progress.report("Reading", None, "comparing the parts")
        total = batches.total(settling.tally, request)
        if not (mixed := settling.mixed_columns(total) - request.as_text):
            return batches, Settlement.of(total, request)
        if not all(Path(path).is_file() for path in paths):
            raise ValueError(
                f"{listed(sorted(mixed))} holds only numbers in some rows, and words in others. "
                "That needs a second reading, so give a file instead of a pipe."
            )
        del batches
        request.start_again(as_text=request.as_text | mixed)


def _read_here(paths: list[str], request: Request, memory: int | None) -> Blocks[Batch]:
    batches = (settling.refuse_many_classes(each, request) for each in read_batches(paths, request))
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += _COPIES * _encoded_size(batch.X)
        if memory is not None and size > memory:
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


class _File(NamedTuple):
    batches: list[Batch]
    request: Request


def _read_on_workers(paths: list[str], request: Request, client: Any) -> Blocks[Batch]:
    if request.rows is not None:
        raise ValueError("rows cannot go with a scheduler, whose workers read all files at once.")
    if strays := [path for path in paths if not Path(path).is_file()]:
        raise ValueError(
            f"Workers read files that they share with you, but {strays[0]} is not one."
        )
    next(read_batches(paths, request))  # for the columns
    request.start_again(request.as_text, keeps_source=True)
    threads = worker_threads(client)
    places = split_evenly(len(paths), len(threads))
    if len(places) < len(threads):
        request.note(
            f"Only {len(places):,} of the cluster's {len(threads):,} threads have work, as each "
            "file goes to one. More files would be quicker."
        )
    progress.report("Reading", None, "on the workers")
    futures, later = [], for_later_file(request)
    for share, worker in zip(places, threads, strict=False):
        own = [str(Path(paths[at]).absolute()) for at in share]
        placement = {"workers": [worker], "allow_other_workers": True}
        futures += client.map(_read_whole, own, request=later, pure=False, **placement)
    files: Blocks[_File] = ClusterBlocks.of(client, futures, [*places])
    for notes, skipped in files.gather(lambda file: (file.request.notes, file.request.skipped)):
        request.skipped.update(skipped)
        for note in notes:
            request.note(note)
    return files.flat_map(lambda file: file.batches)


def _read_whole(path: str, request: Request) -> _File:
    own = copy.deepcopy(request)
    batches = read_file(path, own, may_be_empty=True)
    return _File([settling.refuse_many_classes(each, own) for each in batches], own)


def joined(parts: list[Any]) -> Any:
    """The rows of several batches' features, one after another."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], list):
        return [row for part in parts for row in part]
    if isinstance(parts[0], pl.DataFrame):
        return pl.concat(parts, how="vertical_relaxed")
    if not scipy.sparse.issparse(parts[0]):
        if len({part.shape[1] for part in parts}) > 1:
            raise ValueError("The files' images are not all of one size.")
        return np.concatenate(parts)
    kind = IndexedFromOne if all(part.first_index for part in parts) else IndexedFromZero
    width = max(part.shape[1] + part.first_index for part in parts) - kind.first_index
    renumbered = [
        scipy.sparse.csr_array(
            (
                part.data,
                part.indices.astype(np.int64) + part.first_index - kind.first_index,
                part.indptr,
            ),
            shape=(part.shape[0], width),
        )
        for part in parts
    ]
    return kind(scipy.sparse.vstack(renumbered, format="csr"))
