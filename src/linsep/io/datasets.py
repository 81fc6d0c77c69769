"""`Dataset`: X and y from files, with all that a report should say about how they were read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from linsep.arrays import Array
from linsep.encoding.indices import IndexedFromOne, IndexedFromZero
from linsep.encoding.parts import Origin, Parts, count_rows
from linsep.io.batch import Batch, Remarks
from linsep.io.batches import read_batches
from linsep.io.labels import later_labels
from linsep.io.options import ReadOptions
from linsep.io.paths import Location, Paths, describe, expand
from linsep.io.resources import batch_size_for
from linsep.io.tables import matrices, numbers
from linsep.io.template import Template
from linsep.io.training import read_training
from linsep.matrix.blocks.memory import Blocks
from linsep.messages import InputError, Message, Place
from linsep.model.source import PartedLabels, Source, labelled


@dataclass(frozen=True)
class Dataset:
    name: str
    X: Any
    y: Any
    origins: Sequence[Origin]  # of the runs of rows in memory; parts know their own
    source: Source
    remarks: Remarks
    kept: Sequence[Any] = ()

    @property
    def is_in_parts(self) -> bool:
        return isinstance(self.X, Parts)

    @property
    def place(self) -> Place:
        return Place(self.name)

    @property
    def lines(self) -> Any:
        """Where each row starts, if they all come from one file that has lines."""
        return self.origins[0].lines if len(self.origins) == 1 else None

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Errors about a row of X name its file and line."""
        try:
            yield
        except InputError as error:
            if (
                (row := error.place.row) is None
                or error.place.name not in ("X", "y")
                or not self.origins
            ):
                raise
            origin = [each for each in self.origins if each.first_row <= row][-1]
            raise InputError(origin.place(row - origin.first_row), error.cause) from None

    def notes(self, with_expected: bool = True) -> list[str]:
        skipped = {
            reason: count
            for reason, count in self.remarks.skipped.items()
            if with_expected or not ("empty" in reason or "other classes" in reason)
        }
        count, reasons = (
            sum(skipped.values()),
            ", ".join(f"{n:,} {why}" for why, n in skipped.items()),
        )
        lost = f"{self.name}: skipped {count:,} {'row' if count == 1 else 'rows'} ({reasons})."
        return [*self.remarks.notes, *[lost] * bool(count)]


def read_dataset(
    paths: Paths, options: ReadOptions, memory: int | None = None, client: Any = None
) -> Dataset:
    """All the rows: in `Parts` if they are past `memory`, or if a Dask `client` is to hold them."""
    is_placed = memory is not None or client is not None
    if options.like is not None:
        if is_placed:
            raise ValueError(
                Message("`memory` and `scheduler` are for training, so not for `like`.")
            )
        return _joined(list(read_in_parts(paths, options)))
    locations = _locations(paths, options)
    options = replace(options, batch_size=batch_size_for(memory) if is_placed else None)
    batches, classes, source, remarks = read_training(locations, options, memory, client)
    name = describe(locations)
    if type(batches) is Blocks:
        pieces = [(each, classes.of_rows(each.labels)) for each in batches.items if each.labels]
        return _joined([_dataset(name, each, y, source, remarks) for each, y in pieces])
    sizes = batches.gather(len)
    y = PartedLabels(batches.map(lambda batch: classes.of_rows(batch.labels)), sizes)
    y.source = source
    if batches.total(lambda batch: batch.weights is not None):
        y.weights = Parts(batches.map(lambda batch: _weights(batch.weights, len(batch))), sizes)
    X = Parts(batches, sizes, batches.map(lambda batch: batch.origin), lambda batch: batch.X)
    return Dataset(name, X, y, [], source, remarks)


def read_in_parts(paths: Paths, options: ReadOptions) -> Iterator[Dataset]:
    """Reads `like` a model's training data. All the parts share their remarks."""
    like = options.like
    assert like is not None
    locations, remarks, source = _locations(paths, options), Remarks(), like.source
    for batch in read_batches(locations, options, remarks):
        if isinstance(batch.X, pl.DataFrame):
            conversion = numbers.for_later(batch, like, source, options, remarks)
            batch, source = replace(batch, X=conversion(batch)), conversion.source
            if like.is_named:
                _note_new_gaps(batch.X, like, remarks)
            elif matrices.is_matrix(batch.X):
                batch = matrices.with_array(batch)
        has_labels = batch.labels is not None and options.reads_labels
        y = later_labels(batch.labels, like, remarks) if batch.labels and has_labels else None
        yield _dataset(describe(locations), batch, y, source, remarks)


def _note_new_gaps(X: pl.DataFrame, like: Template, remarks: Remarks) -> None:
    for name in (column.name for column in X if column.has_nulls()):
        if like.kinds[name] == "number" and name not in like.optional:
            remarks.note("Column {!r} has gaps. They count as its training mean.", name)


def _locations(paths: Paths, options: ReadOptions) -> list[Location]:
    format = options.format or (options.like.source.format if options.like else None)
    return expand(paths, has_texts=format == "texts", is_training=options.like is None)


def _dataset(name: str, batch: Batch, y: Array | None, source: Source, remarks: Remarks) -> Dataset:
    y = None if y is None else labelled(y, source, batch.weights)
    return Dataset(name, batch.X, y, [batch.origin], source, remarks, batch.kept)


def _weights(weights: Any, n_rows: int) -> Array:
    return np.ones(n_rows) if weights is None else weights


def _joined(parts: list[Dataset]) -> Dataset:
    first, y = parts[0], None
    if len(parts) == 1:
        return first
    if all(part.y is not None for part in parts):
        is_mixed = len({part.y.dtype.kind for part in parts}) > 1  # NumPy would make all text
        weights = None
        if any(part.y.weights is not None for part in parts):
            weights = np.concatenate([_weights(part.y.weights, len(part.y)) for part in parts])
        y = np.concatenate(
            [np.asarray(part.y) for part in parts], dtype=object if is_mixed else None
        )
        y = labelled(y, first.source, weights)
    starts = np.cumsum([0, *(count_rows(part.X) for part in parts)]).tolist()
    origins = [
        part.origins[0]._replace(first_row=start)
        for part, start in zip(parts, starts, strict=False)
    ]
    kept = [
        pl.concat(each)
        for each in zip(
            *([own.cast(pl.String) for own in part.kept] for part in parts), strict=True
        )
    ]
    return replace(first, X=_stacked([part.X for part in parts]), y=y, origins=origins, kept=kept)


def _stacked(parts: list[Any]) -> Any:
    if isinstance(parts[0], list):
        return [row for part in parts for row in part]
    if isinstance(parts[0], pl.DataFrame):
        return pl.concat(parts, how="diagonal_relaxed")
    if not hasattr(parts[0], "first_index"):
        if len({part.shape[1] for part in parts}) > 1:
            raise ValueError("The files' rows are not all of one size.")
        return (
            scipy.sparse.vstack(parts, "csr")
            if scipy.sparse.issparse(parts[0])
            else np.concatenate(parts)
        )
    kind = IndexedFromOne if all(part.first_index for part in parts) else IndexedFromZero
    width = max(part.shape[1] + part.first_index for part in parts) - kind.first_index
    shifts = (part.indices.astype(np.int64) + part.first_index - kind.first_index for part in parts)
    renumbered = [
        scipy.sparse.csr_array((part.data, indices, part.indptr), (part.shape[0], width))
        for part, indices in zip(parts, shifts, strict=True)
    ]
    return kind(scipy.sparse.vstack(renumbered, format="csr"))
