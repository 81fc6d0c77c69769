"""From all the cells of a table to a batch of its features and labels."""

from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array, Booleans
from linsep.io.batch import Batch, as_text, is_empty, label_lists
from linsep.io.options import ReadOptions
from linsep.io.tables import odd_rows
from linsep.io.tables.heading import Heading
from linsep.io.text.streams import InputFile
from linsep.schema.cells import Cells, as_cells


def table_batch(
    columns: list[pl.Series], lines: Any, heading: Heading, file: InputFile, options: ReadOptions
) -> Batch:
    batch = _arranged(columns, lines, heading, file, options)
    return batch.with_labels(file.remarks) if options.needs_labels else batch


def hand_made_batch(
    columns: list[pl.Series],
    lines: Any,
    heading: Heading,
    file: InputFile,
    options: ReadOptions,
    is_last: bool = True,
) -> Batch:
    """The same for a table that can have rows which are no data."""
    batch = _arranged(columns, lines, heading, file, options)
    if not (n_rows := len(batch)):
        return batch
    # Without labels, a row of only separators gets its prediction, or later ones would shift.
    empty: Booleans = np.zeros(n_rows, bool)
    if batch.labels and options.reads_labels and any(map(is_empty, batch.labels.values)):
        empty = odd_rows.find_empty(
            columns, batch.labels.spread([*map(is_empty, batch.labels.values)])
        )
    end = odd_rows.count_filled(columns) if is_last else n_rows
    empty[end:] = True
    is_odd = empty | (headers := odd_rows.find_headers(columns, heading, batch.labels))
    file.remarks.skip("empty", np.count_nonzero(empty))
    file.remarks.skip("repeating the header", np.count_nonzero(headers))
    if is_last and odd_rows.are_totals(columns, end - 1):
        file.remarks.skip("of totals", 1)
        is_odd[end - 1] = True
    batch = batch.take(np.flatnonzero(~is_odd)) if is_odd.any() else batch
    return batch.with_labels(file.remarks) if options.needs_labels else batch


def array_batch(table: Array, lines: Any, heading: Heading, options: ReadOptions) -> Batch:
    """For a table that is one array of numbers."""
    X: Any = np.take(table, list(heading.features.values()), axis=1)
    if options.like.is_named if options.like else heading.source.has_header:
        X = as_frame(X, list(heading.features))
    labels = (
        None
        if heading.label is None
        else label_lists(as_cells(table[:, heading.label]), options.between_labels)
    )
    kept = [pl.Series(name, table[:, at]) for name, at in heading.kept.items()]
    return Batch(X, labels, heading.source, lines, kept=kept)


def as_frame(X: Array, names: list[str]) -> pl.DataFrame:
    return pl.from_numpy(np.asfortranarray(X), names, orient="row")


def _arranged(
    columns: list[pl.Series], lines: Any, heading: Heading, file: InputFile, options: ReadOptions
) -> Batch:
    declared, weights, n_rows = heading.declared, None, len(columns[0])
    if declared.weight is not None:
        weights = as_text(columns[declared.weight]).cast(pl.Float64, strict=False).to_numpy()
    columns = columns[: heading.width]
    for value in heading.folder_values:
        columns.append(pl.Series([value], dtype=pl.String).new_from_index(0, n_rows))
    for at in declared.categories:
        columns[at] = as_text(columns[at]).cast(pl.String).cast(pl.Categorical)
    X = pl.DataFrame([_named(columns[at], name) for name, at in heading.features.items()])
    labels = None if heading.label is None else _labels(columns[heading.label], file, options)
    kept = [as_text(columns[at]).alias(name) for name, at in heading.kept.items()]
    strings = frozenset(name for name, at in heading.features.items() if at in declared.strings)
    return Batch(X, labels, heading.source, lines, weights, kept, strings=strings)


def _named(column: pl.Series, name: str) -> pl.Series:
    return column if column.name == name else column.alias(name)


def _labels(column: pl.Series, file: InputFile, options: ReadOptions) -> Cells | None:
    kind = (column := as_text(column)).dtype
    if not (kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object)):
        return label_lists(Cells.of_polars(column), options.between_labels)
    if isinstance(kind, pl.List) and not (kind.inner.is_nested() or kind.inner.is_float()):
        return Cells.of([None if each is None else tuple(each) for each in column.to_list()])
    if not options.reads_labels:
        return None
    template = (
        "the label column {!r} holds {} values, but a row has one class. Name the right column "
        "with `label=...`."
    )
    raise file.error(template, column.name, kind.base_type())
