"""From all the cells of a table to a batch: which rows are data, and which columns are features."""

from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array, Booleans, Floats
from linsep.io.batch import MIXED, Batch, as_text, cells_of, is_empty
from linsep.io.heading import Heading
from linsep.io.options import ReadOptions
from linsep.io.text.streams import InputFile
from linsep.schema.cells import Cells, as_cells, holds_strings
from linsep.schema.numerals import parse_numeral
from linsep.schema.spelling import fold

_TOTALS = ("total", "totals", "grand total", "sum")


def table_batch(
    columns: list[pl.Series],
    lines: Any,
    heading: Heading,
    file: InputFile,
    options: ReadOptions,
    *,
    is_by_hand: bool = False,
    is_last: bool = True,
) -> Batch:
    """A table that `is_by_hand` can have rows that are no data, such as totals."""
    n_rows, declared = len(columns[0]), heading.declared
    folders = [pl.Series([value], dtype=pl.String) for value in file.partitions.values()]
    own, columns = (
        columns,
        columns[: heading.width] + [each.new_from_index(0, n_rows) for each in folders],
    )
    labels = None if heading.label is None else _labels(columns[heading.label], file, options)
    has_labels = labels is not None and options.reads_labels
    has_no_label = np.zeros(n_rows, bool)
    if labels is not None and any(gaps := list(map(is_empty, labels.values))):
        has_no_label = labels.spread(gaps)
    skipped = {}
    if is_by_hand and n_rows:
        # A row of only separators gets its prediction, or all the later ones would shift.
        empty = _are_empty(own, has_no_label if has_labels else None, is_last)
        skipped = {"empty": empty, "repeating the header": _repeat_header(own, heading, labels)}
    skipped["without a label"] = has_no_label & options.needs_labels
    if is_by_hand and is_last and n_rows:
        skipped["of totals"] = _are_totals(own, skipped["empty"])
    is_skipped = np.zeros(n_rows, bool)
    for reason, flags in ((reason, flags) for reason, flags in skipped.items() if flags.any()):
        file.remarks.skip(reason, np.count_nonzero(flags & ~is_skipped))
        is_skipped |= flags
    for at in declared.categories:
        columns[at] = as_text(columns[at]).cast(pl.String).cast(pl.Categorical)
    batch = Batch(
        pl.DataFrame([_named(columns[at], name) for name, at in heading.features.items()]),
        labels,
        heading.source,
        lines,
        None
        if declared.weight is None
        else _weights(own[declared.weight], is_skipped, lines, file),
        [as_text(columns[at]).alias(name) for name, at in heading.kept.items()],
        strings=frozenset(name for name, at in heading.features.items() if at in declared.strings),
    )
    return batch.take(np.flatnonzero(~is_skipped)) if is_skipped.any() else batch


def array_batch(table: Array, lines: Any, heading: Heading, options: ReadOptions) -> Batch:
    """The same for a table that is one array of numbers."""
    X = np.take(table, list(heading.features.values()), axis=1)
    labels = None if heading.label is None else as_cells(table[:, heading.label])
    kept = [pl.Series(name, table[:, at]) for name, at in heading.kept.items()]
    is_named = options.like.is_named if options.like else heading.source.has_header
    return Batch(
        as_frame(X, list(heading.features)) if is_named else X,
        labels,
        heading.source,
        lines,
        kept=kept,
    )


def as_frame(X: Array, names: list[str]) -> pl.DataFrame:
    return pl.from_numpy(np.asfortranarray(X), names, orient="row")


def _named(column: pl.Series, name: str) -> pl.Series:
    return column if column.name == name else column.alias(name)


def _labels(column: pl.Series, file: InputFile, options: ReadOptions) -> Cells | None:
    kind = (column := as_text(column)).dtype
    if not (kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object)):
        return Cells.of_polars(column)
    if options.reads_labels:
        raise file.error(
            "the label column {!r} holds {} values, but a row has one class. Name the right column "
            "with `label=...`.",
            column.name,
            kind.base_type(),
        )
    return None


def _weights(column: pl.Series, is_skipped: Booleans, lines: Any, file: InputFile) -> Floats:
    weights = as_text(column).cast(pl.Float64, strict=False).to_numpy()
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0) | is_skipped))[:1]:
        raise file.error("a weight must be a number of at least 0.", line=lines[row])
    return weights


def _are_empty(columns: list[pl.Series], among: Booleans | None, is_last: bool) -> Booleans:
    """Without rows to look `among`, only those that end the file."""
    flags = np.full(len(columns[0]), is_last) if among is None else among.copy()
    for column in columns:
        if not (flags[-1] if among is None else flags.any()):
            break
        column = as_text(column)
        is_text = holds_strings(column)
        if among is None and not is_empty(column[-1]):
            return np.zeros(len(flags), bool)
        is_filled = column.cast(pl.String).str.contains(r"\S") if is_text else column.is_not_null()
        flags &= ~is_filled.fill_null(False).to_numpy()
    return flags if among is not None else np.logical_and.accumulate(flags[::-1])[::-1]


def _repeat_header(columns: list[pl.Series], heading: Heading, labels: Cells | None) -> Booleans:
    """As where files were joined end to end. One word alone could be data."""
    names, flags = heading.names or [], np.zeros(len(columns[0]), bool)
    is_labelled = labels is not None and (label := heading.label or 0) < len(names)
    if labels and is_labelled and names[label] not in (str(each).strip() for each in labels.values):
        return flags
    words = [at for at, name in enumerate(names[:50]) if parse_numeral(name) is None]
    if len(names) < 2 or not all(holds_strings(as_text(columns[at])) for at in words):
        return flags
    for place, at in enumerate([at for at in words if names[at] != f"column_{at + 1}"][-2:]):
        is_name = as_text(columns[at]).cast(pl.String).str.strip_chars() == names[at]
        if not (flags := is_name.fill_null(False).to_numpy() & (flags | (place == 0))).any():
            break
    return flags


def _are_totals(columns: list[pl.Series], empty: Booleans) -> Booleans:
    """A spreadsheet's sums end the table: a word that says so, and then large numbers."""
    flags, end = (
        np.zeros(len(empty), bool),
        len(empty) - 1 - (int(empty[::-1].argmin()) if empty[-1] else 0),
    )
    filled = (column for column in columns if not is_empty(as_text(column)[end]))
    title = next(filled, None)
    if (
        title is None
        or end < 2
        or fold(str(word := as_text(title)[end])).rstrip(":") not in _TOTALS
    ):
        return flags
    sizes = [abs(_sizes(column[: end + 1])) for column in filled]
    if len(sizes) > 1 and word not in as_text(title)[:end] and all(each[-1] >= 0 for each in sizes):
        flags[end] = any(not (each[:-1] >= each[-1]).any() for each in sizes)
    return flags


def _sizes(column: pl.Series) -> Floats:
    if column.dtype != MIXED and column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    cells = cells_of(as_text(column))
    numerals = [parse_numeral(str(each)) for each in cells.values]
    decimal = next(
        (each.mark for each in numerals if each and each.if_grouped is None and each.mark), "."
    )
    return cells.spread([each.under(decimal) if each else np.nan for each in numerals])
