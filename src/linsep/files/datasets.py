"""`Dataset`: X and y from files, with all that a report should say about how they were read."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.checks import RowError
from linsep.encoding.parts import Origin, Parts
from linsep.files.batches import read_batches
from linsep.files.gathering import gather
from linsep.files.joining import joined
from linsep.files.labels import later_labels, training_labels
from linsep.files.paths import Paths, describe, expand
from linsep.files.request import Batch, Request
from linsep.matrix.blocks.memory import Blocks
from linsep.model.source import SOURCE_KEY, Source

_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 20, 16 << 20  # characters
_BATCHES_IN_MEMORY = 64  # parsing a batch takes many times its size


@dataclass(frozen=True)
class Dataset:
    name: str
    X: Any
    y: Any
    origins: Sequence[Origin]  # of the runs of rows in memory; parts know their own
    source: Source
    notes: list[str]
    skipped: dict[str, int]
    kept: Sequence[Any] = ()

    @property
    def is_in_parts(self) -> bool:
        return isinstance(self.X, Parts)

    @property
    def lines(self) -> Integers | None:
        """Where each row starts, if they all come from one file that has lines."""
        return self.origins[0].lines if len(self.origins) == 1 else None

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Errors about a row of X name its file and line."""
        try:
            yield
        except RowError as error:
            if not (earlier := [each for each in self.origins if each.first_row <= error.row]):
                raise
            with earlier[-1].locating_errors():
                raise error.moved(-earlier[-1].first_row) from None


def batch_size_for(memory: int | None) -> int:
    size = _LARGEST_BATCH if memory is None else memory // _BATCHES_IN_MEMORY
    return min(max(size, _SMALLEST_BATCH), _LARGEST_BATCH)


def read_in_parts(paths: Paths, request: Request) -> Iterator[Dataset]:
    """A dataset for each batch, whose notes cover the files so far.

    Batches agree with each other only if they are read `like` a model's training data.
    """
    names = expand(paths)
    for batch in read_batches(names, request):
        origins = [Origin(batch.name, batch.lines)]
        yield _dataset(
            describe(names), batch.X, _labels(batch, request), origins, request, batch.kept
        )


def read_dataset(
    paths: Paths, request: Request, memory: int | None = None, client: Any = None
) -> Dataset:
    """All the rows: in `Parts` if they are past `memory`, or if a Dask `client` is to hold them."""
    names = expand(paths)
    if len(names) == 1 and memory is None and client is None:
        (dataset,) = read_in_parts(names, request)
        return dataset
    if request.like is not None:
        if memory is not None or client is not None:
            raise ValueError("memory and scheduler are for training data, so cannot go with like.")
        batches = list(read_batches(names, request))
        pieces = [_labels(batch, request) for batch in batches]
        y = None if any(each is None for each in pieces) else _joined_labels(pieces)
        X = joined([batch.X for batch in batches])
        return _dataset(describe(names), X, y, _origins(batches), request)

    request.is_in_parts = True
    request.batch_size = None if memory is None and client is None else batch_size_for(memory)
    blocks, settlement = gather(names, request, memory, client)
    name = describe(names)
    if type(blocks) is Blocks:
        X = joined(blocks.gather(settlement.features_of))
        y = np.concatenate(blocks.gather(settlement.labels_of))
        return _dataset(name, X, y, _origins(blocks.items), request)
    sizes, origins = blocks.gather(len), blocks.map(lambda batch: Origin(batch.name, batch.lines))
    labels = Parts(blocks.map(settlement.labels_of), sizes)
    labels.source = dataclasses.asdict(request.source)
    return _dataset(
        name, Parts(blocks, sizes, origins, settlement.features_of), labels, [], request
    )


def _labels(batch: Batch, request: Request) -> Array | None:
    if batch.labels is None or not request.reads_labels:
        return None
    if request.like is None:
        return training_labels(batch.labels, request, batch.error)
    return later_labels(batch.labels, request, request.like)


def _joined_labels(pieces: list[Any]) -> Array:
    is_mixed = len({each.dtype.kind for each in pieces}) > 1  # NumPy would make all of them text
    return np.concatenate(pieces, dtype=object if is_mixed else None)


def _origins(batches: Sequence[Batch]) -> list[Origin]:
    starts = np.cumsum([0, *map(len, batches)]).tolist()
    return [
        Origin(each.name, each.lines, start) for each, start in zip(batches, starts, strict=False)
    ]


def _dataset(
    name: str, X: Any, y: Any, origins: list[Origin], request: Request, kept: Sequence[Any] = ()
) -> Dataset:
    if isinstance(y, np.ndarray) and request.like is None:
        # The labels carry how they were read, so that a model fitted on them can remember it.
        y = y.astype(np.dtype(y.dtype, metadata={SOURCE_KEY: dataclasses.asdict(request.source)}))
    return Dataset(name, X, y, origins, request.source, request.notes, dict(request.skipped), kept)


def describe_skipped(name: str, skipped: dict[str, int]) -> str:
    count = sum(skipped.values())
    reasons = ", ".join(f"{each:,} {reason}" for reason, each in skipped.items())
    return f"{name}: skipped {count:,} {'row' if count == 1 else 'rows'} ({reasons})."
