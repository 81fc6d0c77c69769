"""Applies the schema's rule for numbers while a file is read.

Fitting would find the same from the text. But only here are the file's lines known, and the decimal
mark that its other columns show.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from linsep.io.batch import MIXED, Batch, Remarks, as_text, cells_of
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.matrix.blocks.rows import spread_rows
from linsep.messages import Message, at_row
from linsep.model.source import Source
from linsep.schema.cells import holds_strings
from linsep.schema.columns import Column
from linsep.schema.numerals import TRUTHS, parse_numeral
from linsep.schema.rule import decide, holds_numbers
from linsep.schema.spelling import is_blank
from linsep.schema.summary import Summary
from linsep.schema.tallies import Tally
from linsep.schema.values import numbers_of

_SAMPLE_ROWS = 24
_NAME_DECIMAL = Message("Name the decimal mark with `decimal=','` or `decimal='.'`.")
_MEND, _MEND_OR_DECLARE = (
    "Mend the cell.",
    Message("Mend the cell, or name the column in `verbatim=...`."),
)


def open_columns(batch: Batch, options: ReadOptions) -> list[str]:
    """Those that the format left as text, and that a sample does not show to hold only words."""
    if not isinstance(X := batch.X, pl.DataFrame):
        return []
    kinds = dict(zip(X.columns, X.dtypes, strict=True))
    strings = [name for name, kind in kinds.items() if isinstance(kind, pl.String)]
    found = [name for name, kind in kinds.items() if isinstance(kind, pl.Struct) and kind == MIXED]
    if not strings:
        return found
    sample = X[spread_rows(len(X), _SAMPLE_ROWS)]
    cells = {name: sample.get_column(name).to_list() for name in strings}
    distinct = set().union(*cells.values())
    blanks = {cell for cell in distinct if cell is None or (len(cell) < 20 and is_blank(cell))}
    numerals = {cell for cell in distinct - blanks if _could_be_number(cell)}
    found += (
        name
        for name, own in cells.items()
        if (not numerals.isdisjoint(own) and not _has_codes(own)) or blanks.issuperset(own)
    )
    return list({*found, *options.verbatim_among(strings), *batch.strings})


def _could_be_number(cell: str) -> bool:
    return bool(parse_numeral(cell)) or cell[:9].strip().lower() in TRUTHS


def _has_codes(cells: list[str | None]) -> bool:
    numerals = [each for each in map(parse_numeral, filter(None, cells)) if each]
    return any(each.is_code for each in numerals) and not any(each.mark for each in numerals)


def summaries(batch: Batch, names: Collection[str]) -> Tally:
    def summary(column: pl.Series) -> Summary:
        return Summary.of(column.to_numpy() if column.dtype.is_float() else cells_of(column))

    return Tally(
        {name: summary(batch.X.get_column(name)) for name in set(batch.X.columns) & set(names)}
    )


@dataclass(frozen=True)
class Conversion:
    """What to do with each column that came as text."""

    numbers: Mapping[str, Column]
    categories: Collection[str]  # whose type must say so, or fitting would decide again
    source: Source
    advice: str
    unused: Collection[str] = ()

    def __call__(self, batch: Batch) -> Any:
        if not isinstance(batch.X, pl.DataFrame):
            return batch.X
        columns = batch.X.get_columns()
        with batch.origin.locating_errors():
            converted = list(map(self._converted, columns))
        is_same = all(new is old for new, old in zip(converted, columns, strict=True))
        return batch.X if is_same else pl.DataFrame(converted)

    def _converted(self, column: pl.Series) -> pl.Series:
        kind, name = column.dtype, column.name
        if name in self.categories:
            return (
                as_text(column)
                .cast(pl.String)
                .str.strip_chars()
                .replace("", None)
                .cast(pl.Categorical)
            )
        if kind.is_float():
            return (
                column if math.isfinite(column.sum()) or name in self.unused else _with_gaps(column)
            )
        if name not in self.numbers or not isinstance(kind, pl.String | pl.Categorical | pl.Struct):
            return as_text(column) if isinstance(kind, pl.Struct) else column
        marks = ",." if self.source.has_semicolons else ","
        numbers = numbers_of(
            cells_of(column), self.numbers[name], marks, (self.advice, _NAME_DECIMAL)
        )
        return pl.Series(name, numbers, nan_to_null=True)


def _with_gaps(column: pl.Series) -> pl.Series:
    for row in column.is_infinite().arg_true()[:1]:
        raise at_row(row).error(
            "in column {!r}, a value is infinite, which no model can use.", column.name
        )
    return column.fill_nan(None)


def for_training(
    found: Mapping[str, Summary],
    shown: Mapping[str, str],
    strings: Collection[str],
    source: Source,
    options: ReadOptions,
    remarks: Remarks,
) -> Conversion:
    """`shown` has the marks of the typed columns. `strings` are the columns declared as such."""
    verbatim, numbers, categories = options.verbatim_among(list(found)), [], []
    for name, summary in found.items():
        is_exact = not summary.counts["untidy"] and summary.counts["number"] == summary.n_filled
        is_exact &= max(summary.most, -summary.least) < 1e15
        if name in strings or (name in verbatim and not (is_exact and summary.n_filled)):
            if decide(name, summary, declared="string").role in ("category", "identifier"):
                categories.append(name)
        elif holds_numbers(summary) and (
            abs(summary.most) < 1e15 or decide(name, summary).role == "number"
        ):
            numbers.append(name)
    source = _with_decimals(
        source, {name: found[name] for name in numbers}, shown, options, remarks
    )
    columns = {name: Column(name, decimal=_decimal_of(name, source)) for name in numbers}
    return Conversion(columns, set(categories), source, _MEND_OR_DECLARE, verbatim)


def for_later(
    batch: Batch, like: Template, earlier: Source, options: ReadOptions, remarks: Remarks
) -> Conversion:
    """`earlier` has the marks of training, or of the batches before this one."""
    X, kinds = batch.X, like.kinds
    texts = (
        [each.name for each in X if holds_strings(as_text(each))]
        if isinstance(X, pl.DataFrame)
        else []
    )
    found = (
        summaries(batch, names)
        if (names := [name for name in texts if kinds[name] == "number"])
        else {}
    )
    if batch.source.has_semicolons and not earlier.has_semicolons and earlier.decimal == ".":
        earlier = replace(earlier, decimal=None)  # it was saved in another country
    earlier = replace(earlier, has_semicolons=batch.source.has_semicolons)
    source = _with_decimals(earlier, found, batch.decimals, options, remarks)
    columns = {
        name: Column(name, decimal=_decimal_of(name, source) or like.schema[name].decimal)
        for name in found
    }
    return Conversion(
        columns, (), source, _MEND, {name for name, kind in kinds.items() if kind == "unused"}
    )


def _with_decimals(
    source: Source,
    found: Mapping[str, Summary],
    shown: Mapping[str, str],
    options: ReadOptions,
    remarks: Remarks,
) -> Source:
    """A column that shows no mark has that of the others, unless it is known to differ."""
    for name in [name for name, summary in found.items() if summary.counts["failed"]][:1]:
        remarks.note("In column {!r}, failed formulas such as #DIV/0! count as gaps.", name)
    if options.decimal:
        return replace(source, decimal=options.decimal, other_decimals={})
    marks = {
        **shown,
        **{name: each.marks.most_common(1)[0][0] for name, each in found.items() if each.marks},
    }
    votes = Counter(mark for name, mark in marks.items() if name not in source.other_decimals)
    usual = max(".,", key=votes.__getitem__) if votes else source.decimal
    marks = {**source.other_decimals, **marks}
    return replace(
        source,
        decimal=usual,
        other_decimals={name: each for name, each in marks.items() if each != usual},
    )


def _decimal_of(name: str, source: Source) -> str | None:
    return source.other_decimals.get(name, source.decimal)


def is_matrix(X: Any) -> bool:
    return isinstance(X, np.ndarray) or all(
        kind.is_numeric() or kind == pl.Boolean for kind in X.dtypes
    )
