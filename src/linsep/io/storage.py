"""Reads training data in batches, into memory, temporary files or the workers of a cluster."""

import copy
import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import scipy.sparse

from linsep import progress
from linsep.io.batch import Batch, Remarks
from linsep.io.batches import read_batches, read_file
from linsep.io.labels import single_labels
from linsep.io.options import ReadOptions
from linsep.io.paths import Location
from linsep.limits import MOST_CLASSES
from linsep.matrix.blocks.cluster import ClusterBlocks, worker_threads
from linsep.matrix.blocks.disk import DiskBlocks
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.threads import split_evenly
from linsep.messages import Message, Place
from linsep.model.source import Source

_COPIES = 3  # of data in memory: as read, joined, and encoded
_PER_TOKEN = 600  # bytes, with its scores
_ENCODED_PER_CHARACTER = 6  # bytes: a word and a word pair for every few


def gather(
    locations: list[Location], options: ReadOptions, memory: int | None, client: Any
) -> tuple[Blocks[Batch], Source, Remarks]:
    """Also gives the source of the first batch."""
    remarks = Remarks()
    if client is not None:
        return *_on_workers(locations, options, client, remarks), remarks
    batches = _with_few_classes(read_batches(locations, options, remarks))
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if memory is not None and (size := size + _COPIES * _encoded_size(batch)) > memory:
            source, drained = held[0].source, (held.pop(0) for _ in range(len(held)))
            return DiskBlocks.of(itertools.chain(drained, batches)), source, remarks
    return Blocks(held), held[0].source, remarks


def _with_few_classes(batches: Iterator[Batch]) -> Iterator[Batch]:
    """It refuses at the first batch that shows too many, as the rest could take hours to read."""
    for batch in batches:
        if (
            batch.labels
            and len(batch.labels.values) > MOST_CLASSES
            and (count := len(single_labels(Counter(batch.labels.values)))) > MOST_CLASSES
        ):
            raise Place(batch.name).error(
                "the labels have {:,} different values, and the limit is {:,} classes. If they are "
                "measurements or identifiers, name the right column with `label=...`.",
                *(count, MOST_CLASSES),
            )
        yield batch


def _encoded_size(batch: Batch) -> int:
    """Roughly, in bytes."""
    X = batch.X
    if isinstance(X, pl.DataFrame):
        n_characters = sum(int(each.str.len_bytes().sum()) for each in X if each.dtype == pl.String)
        return 8 * X.height * X.width + _ENCODED_PER_CHARACTER * n_characters
    if isinstance(X, list):
        return (_PER_TOKEN if batch.source.has_sentences else 40) * sum(map(len, X))
    return 12 * X.nnz if scipy.sparse.issparse(X) else X.nbytes


def _on_workers(
    locations: list[Location], options: ReadOptions, client: Any, remarks: Remarks
) -> tuple[Blocks[Batch], Source]:
    if options.rows is not None:
        raise ValueError(
            Message("`rows` cannot go with `scheduler`, whose workers read all files at once.")
        )
    if strays := [name for name, _ in locations if not Path(name).exists()]:
        raise ValueError(
            f"Workers read files that they share with you, but {strays[0]} is not one."
        )
    source = next(read_batches(locations, options, Remarks())).source
    threads = worker_threads(client)
    if len(places := split_evenly(len(locations), len(threads))) < len(threads):
        remarks.note(
            "Only {:,} of the cluster's {:,} threads have work, as each file goes to one. More "
            "files would be quicker.",
            *(len(places), len(threads)),
        )
    progress.report("Reading", None, "on the workers")
    futures, job = [], functools.partial(_read_whole, replace(options, first=source))
    for share, worker in zip(places, threads, strict=False):
        own = [
            locations[at]._replace(name=str(Path(locations[at].name).absolute())) for at in share
        ]
        futures += client.map(job, own, pure=False, workers=[worker], allow_other_workers=True)
    files: Blocks[tuple[list[Batch], Remarks]] = ClusterBlocks.of(client, futures, [*places])
    remarks += files.total(lambda file: copy.deepcopy(file[1]))
    return files.flat_map(lambda file: file[0]), source


def _read_whole(options: ReadOptions, location: Location) -> tuple[list[Batch], Remarks]:
    batches = read_file(location, options, remarks := Remarks(), may_be_empty=True)
    return list(_with_few_classes(batches)), remarks
