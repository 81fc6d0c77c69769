"""Training data: batches that were read one by one, made to agree as if they were one file.

A batch alone cannot show whether a column holds numbers, or what the classes are. So each is
summarised, and the sum decides for all.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from linsep import progress
from linsep.io import numbers
from linsep.io.batch import Batch, Remarks
from linsep.io.gathering import gather
from linsep.io.labels import Classes, training_classes
from linsep.io.options import ReadOptions
from linsep.io.paths import Location, describe
from linsep.io.tables import as_frame
from linsep.matrix.blocks.memory import Blocks
from linsep.messages import Place, listed
from linsep.model.source import Source
from linsep.schema.identifiers import FIRST_ROWS, is_identifier, may_be_numbering
from linsep.schema.summary import Summary
from linsep.schema.tallies import Tally


def read_training(
    locations: list[Location], options: ReadOptions, memory: int | None, client: Any
) -> tuple[Blocks[Batch], Classes, Source, Remarks]:
    batches, source, remarks = gather(locations, options, memory, client)
    progress.report("Reading", None, "comparing the parts")
    total = batches.total(_survey, options)
    names = list(total["names"]) or [each for each in source.columns if each != source.label]
    if total["open"] or 0 < total["n_frames"] < len(batches):
        batches = batches.map(_as_frames, names) if total["n_frames"] < len(batches) else batches
        found = batches.total(numbers.summaries, set(total["open"]))
    else:
        found = Tally()
    shown = {name: max(marks, key=marks.get) for name, marks in total["decimals"].items()}
    conversion = numbers.for_training(found, shown, total["strings"], source, options, remarks)

    # Where a batch held only numbers, their spelling is lost.
    mistyped = (set(found) - set(conversion.numbers)) & set(total["typed"])
    if mistyped and not options.as_text:
        if not all(Path(name).is_file() for name, _ in locations):
            raise ValueError(
                f"Only later rows show how {listed(sorted(mistyped))} must be read. That needs a "
                "second reading, so give a file instead of a pipe."
            )
        del batches
        return read_training(
            locations, replace(options, as_text=frozenset(mistyped)), memory, client
        )

    def find(label: Any) -> Place:
        places = filter(None, batches.gather(_place_of, label)) if label is not None else iter(())
        return next(places, Place(describe(locations)))

    classes, source = training_classes(total["labels"], conversion.source, options, remarks, find)
    is_bare = not (source.has_header or any(each.partitions for each in locations))
    if source.columns and (total["n_frames"] or is_bare):
        batches = (
            batches.map(_converted, conversion, names, is_bare) if total["n_frames"] else batches
        )
        if is_bare and batches.total(_is_full_matrix) == len(batches) and not _has_counter(batches):
            batches = batches.map(_as_array) if total["n_frames"] else batches
        elif is_bare:
            batches = batches.map(_as_frames, names)
    return batches, classes, source, remarks


def _survey(batch: Batch, options: ReadOptions) -> Tally:
    assert batch.labels is not None
    is_frame, labels = isinstance(batch.X, pl.DataFrame), Counter[Any]()
    for label, count in zip(batch.labels.values, batch.labels.counts, strict=True):
        labels[label] += count
    kinds = dict(zip(batch.X.columns, batch.X.dtypes, strict=True)) if is_frame else {}
    typed = (
        [name for name, kind in kinds.items() if isinstance(kind, pl.Float64 | pl.Boolean)]
        if is_frame
        else batch.source.columns
    )
    return Tally(
        labels=Tally(labels),
        n_frames=int(is_frame),
        names=Tally.fromkeys(kinds, 1),
        typed=Tally.fromkeys(typed, 1),
        open=Tally.fromkeys(numbers.open_columns(batch, options), 1),
        strings=Tally.fromkeys(batch.strings, 1),
        decimals=Tally({name: Tally({mark: len(batch)}) for name, mark in batch.decimals.items()}),
    )


def _place_of(batch: Batch, label: Any) -> Place | None:
    assert batch.labels is not None
    first = batch.labels.first(each == label for each in batch.labels.values)
    return first and batch.origin.place(first[0])


def _converted(
    batch: Batch, conversion: numbers.Conversion, names: list[str], is_bare: bool
) -> Batch:
    X = conversion(batch)
    if is_bare and X is not batch.X and numbers.is_matrix(X):
        # In a bare matrix, NaN is likelier a failed calculation than a gap.
        for column in (each for each in batch.X if each.dtype.is_float()):
            for row in column.is_nan().arg_true()[:1]:
                template = "column {!r} contains NaN. Write NA if it is a gap."
                raise batch.origin.place(row).error(template, column.name)
    if isinstance(X, pl.DataFrame) and X.columns != names:  # later rows can bring new keys
        given, absent = {each.name: each for each in X}, pl.Series([None] * len(X))
        X = pl.DataFrame([given.get(name, absent).alias(name) for name in names])
    return replace(batch, X=X)


def _is_full_matrix(batch: Batch) -> bool:
    X = batch.X
    return isinstance(X, np.ndarray) or (
        numbers.is_matrix(X) and not any(each.has_nulls() for each in X)
    )


def _has_counter(batches: Blocks[Batch]) -> bool:
    """An array is taken as it is, so a table with a column to leave out must come as a frame."""
    n_rows = batches.total(len)

    def doubtful(batch: Batch) -> list[int]:
        return np.flatnonzero(may_be_numbering(np.asarray(batch.X[:FIRST_ROWS]), n_rows)).tolist()

    def summaries(batch: Batch, positions: set[int]) -> Tally:
        return Tally({at: Summary.of(np.asarray(batch.X[:, at])) for at in positions})

    found = batches.total(summaries, set(batches.total(doubtful)))
    return any(is_identifier(f"x{at}", summary, is_number=True) for at, summary in found.items())


def _as_array(batch: Batch) -> Batch:
    X = batch.X
    return (
        replace(batch, X=X.to_numpy(order="c", writable=True))
        if isinstance(X, pl.DataFrame)
        else batch
    )


def _as_frames(batch: Batch, names: list[str]) -> Batch:
    return (
        batch if isinstance(batch.X, pl.DataFrame) else replace(batch, X=as_frame(batch.X, names))
    )
