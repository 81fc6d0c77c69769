"""Training data: batches that were read one by one, made to agree as if they were one file.

A batch alone cannot show whether a column holds numbers, or what the classes are. So each is
summarised, and the sum decides for all.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from linsep import progress
from linsep.io.batch import Batch, Remarks
from linsep.io.labels import Classes, training_classes
from linsep.io.options import ReadOptions
from linsep.io.paths import Location, describe
from linsep.io.storage import gather
from linsep.io.tables import matrices, numbers
from linsep.matrix.blocks.memory import Blocks
from linsep.messages import Place, listed
from linsep.model.source import Source
from linsep.schema.tallies import Tally


def read_training(
    locations: list[Location], options: ReadOptions, memory: int | None, client: Any
) -> tuple[Blocks[Batch], Classes, Source, Remarks]:
    batches, source, remarks = gather(locations, options, memory, client)
    progress.report("Reading", None, "comparing the parts")
    total = batches.total(_survey, options)
    is_bare = bool(source.columns) and not (
        source.has_header or source.has_sentences or any(dict(locations).values())
    )
    names = list(total["names"]) or [each for each in source.columns if each != source.label]

    if total["names"]:
        if total["n_arrays"]:
            batches = batches.map(matrices.with_frame, names)
        found = batches.total(numbers.summaries, set(total["open"]), options.verbatim_among(names))
        shown = {name: max(marks, key=marks.get) for name, marks in total["decimals"].items()}
        conversion = numbers.for_training(found, shown, total["strings"], source, options, remarks)
        # Where a batch had only numbers in a column of words, their spelling is lost.
        mistyped = frozenset(found).difference(conversion.numbers).intersection(total["typed"])
        if mistyped and not options.as_text:
            del batches
            _require_files(locations, mistyped)
            return read_training(locations, replace(options, as_text=mistyped), memory, client)
        batches, source = batches.map(_converted, conversion, names, is_bare), conversion.source

    def find(label: Any) -> Place:
        places = [] if label is None else batches.gather(_place_of, label)
        return next(filter(None, places), Place(describe(locations)))

    classes, source = training_classes(total["labels"], source, options, remarks, find)
    if is_bare and not matrices.can_be_arrays(batches):
        batches = batches.map(matrices.with_frame, names)
    elif is_bare and total["names"]:
        batches = batches.map(matrices.with_array)
    return batches, classes, source, remarks


def _survey(batch: Batch, options: ReadOptions) -> Tally:
    assert batch.labels is not None
    labels = Counter[Any]()
    for label, count in zip(batch.labels.values, batch.labels.counts, strict=True):
        labels[label] += count
    names, typed, open_names = [], batch.source.columns, []
    if is_frame := isinstance(batch.X, pl.DataFrame):
        names = list(kinds := dict(zip(batch.X.columns, batch.X.dtypes, strict=True)))
        typed = [
            name for name in names if isinstance(kinds[name], pl.Float64 | pl.Int64 | pl.Boolean)
        ]
        open_names = numbers.open_columns(batch, kinds, options)
    sets = {"names": names, "typed": typed, "open": open_names, "strings": batch.strings}
    return Tally(
        {key: Tally.fromkeys(each, 1) for key, each in sets.items()},
        labels=Tally(labels),
        n_arrays=int(not is_frame),
        decimals=Tally({name: Tally({mark: len(batch)}) for name, mark in batch.decimals.items()}),
    )


def _require_files(locations: list[Location], columns: frozenset[str]) -> None:
    if not all(Path(name).is_file() for name, _ in locations):
        raise ValueError(
            f"Only later rows show how {listed(sorted(columns))} must be read. That needs a second "
            "reading, so give a file instead of a pipe."
        )


def _converted(batch: Batch, convert: numbers.Conversion, names: list[str], is_bare: bool) -> Batch:
    X = convert(batch)
    if is_bare and matrices.is_matrix(X):
        matrices.refuse_nan(batch)
    if X.columns != names:  # later rows can bring new keys
        given, absent = {each.name: each for each in X}, pl.Series([None] * len(X))
        X = pl.DataFrame([given.get(name, absent).alias(name) for name in names])
    return replace(batch, X=X)


def _place_of(batch: Batch, label: Any) -> Place | None:
    first = batch.labels and batch.labels.first(
        each == label or (isinstance(each, tuple) and label in each) for each in batch.labels.values
    )
    return batch.origin.place(first[0]) if first else None
