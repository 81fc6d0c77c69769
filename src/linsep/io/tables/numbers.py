"""Applies the schema's rule for numbers while a file is read.

Fitting would find the same from the text. But only here are the file's lines known, and the decimal
mark that its other columns show.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from linsep.io.batch import MIXED, Batch, Remarks, as_text, cells_of
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.io.text.dialects import NOTHING
from linsep.matrix.blocks.rows import spread_rows
from linsep.messages import Message, at_row
from linsep.model.source import Source
from linsep.schema.cells import Cells, holds_strings
from linsep.schema.columns import Column
from linsep.schema.numerals import LONG, TRUTHS, exact_number, parse_numeral
from linsep.schema.rule import decide, holds_numbers
from linsep.schema.spelling import is_blank
from linsep.schema.summary import Summary
from linsep.schema.tallies import Tally
from linsep.schema.values import numbers_of

Summaries = Mapping[str, Summary]
Marks = Mapping[str, str]
_SAMPLE_ROWS = 24
_NAME_DECIMAL = Message("Name the decimal mark with `decimal=','` or `decimal='.'`.")
_MEND_OR_DECLARE = Message("Mend the cell, or name the column in `verbatim=...`.")


def open_columns(batch: Batch, kinds: Mapping[str, Any], options: ReadOptions) -> list[str]:
    """Those that the format left as text, unless a sample shows them to hold words or codes."""
    found = [name for name, kind in kinds.items() if isinstance(kind, pl.Struct) and kind == MIXED]
    if not (strings := [name for name, kind in kinds.items() if isinstance(kind, pl.String)]):
        return found
    rows = batch.X[spread_rows(len(batch), _SAMPLE_ROWS)]
    samples = {name: frozenset(rows.get_column(name).to_list()) for name in strings}
    is_open = {sample: _may_be_numbers(sample) for sample in set(samples.values())}
    found += [name for name, sample in samples.items() if is_open[sample]]
    return [*found, *options.verbatim_among(strings), *batch.strings]


def _may_be_numbers(sample: Collection[str | None]) -> bool:
    cells = [cell for cell in sample if cell and not is_blank(cell[:20])]
    if not (numerals := list(filter(None, map(parse_numeral, cells)))):
        return all(cell[:9].strip().lower() in TRUTHS for cell in cells)
    return any(each.mark for each in numerals) or not any(each.is_code for each in numerals)


def summaries(batch: Batch, names: Collection[str], verbatim: Collection[str] = ()) -> Tally:
    """A `verbatim` column also counts as "untidy" if a number would spell a cell otherwise."""
    found = Tally()
    for name in (name for name in batch.X.columns if name in names):
        column = batch.X.get_column(name)
        found[name] = Summary.of(
            data := column.to_numpy() if column.dtype.is_float() else cells_of(column)
        )
        if name in verbatim and isinstance(data, Cells):
            texts = (each.strip() for each in data.values if isinstance(each, str))
            found[name].counts["untidy"] = any(
                exact_number(each) is None for each in texts if not is_blank(each)
            )
    return found


@dataclass(frozen=True)
class Conversion:
    """What to do with each column that came as text."""

    numbers: Mapping[str, Column]
    categories: Collection[str]  # whose type must say so, or fitting would decide again
    unchecked: Collection[str]
    source: Source
    doubts: str  # the marks that mean nothing until some column shows which is the decimal one
    advice: str

    def __call__(self, batch: Batch) -> pl.DataFrame:
        columns = batch.X.get_columns()
        with batch.origin.locating_errors():
            converted = list(map(self._converted, columns))
        is_same = all(new is old for new, old in zip(converted, columns, strict=True))
        return batch.X if is_same else pl.DataFrame(converted)

    def _converted(self, column: pl.Series) -> pl.Series:
        kind, name = column.dtype, column.name
        if name in self.categories:
            texts = as_text(column).cast(pl.String).str.strip_chars()
            return texts.replace("", None).cast(pl.Categorical)
        if kind.is_float():
            is_sound = math.isfinite(column.sum()) or name in self.unchecked
            return column if is_sound else _with_gaps(column)
        if name not in self.numbers or not holds_strings(as_text(column)):
            return as_text(column)
        advice = self.advice, _NAME_DECIMAL
        numbers = numbers_of(cells_of(column), self.numbers[name], self.doubts, advice)
        return pl.Series(name, numbers, nan_to_null=True)


def _with_gaps(column: pl.Series) -> pl.Series:
    for row in column.is_infinite().arg_true()[:1]:
        template = "in column {!r}, a value is infinite, which no model can use."
        raise at_row(row).error(template, column.name)
    return column.fill_nan(None)


def for_training(
    found: Summaries,
    shown: Marks,
    strings: Collection[str],
    source: Source,
    options: ReadOptions,
    remarks: Remarks,
) -> Conversion:
    """`shown` has the marks of the typed columns. `strings` are the columns declared as such."""
    verbatim, numbers, categories = options.verbatim_among(list(found)), {}, set()
    for name, summary in found.items():
        has_long = max(summary.most, -summary.least) >= LONG  # as floats, codes would run together
        is_tidy = summary.counts["number"] == summary.n_filled > 0 and not summary.counts["untidy"]
        if name in strings or (name in verbatim and (has_long or not is_tidy)):
            if decide(name, summary, declared="string").role in ("category", "identifier"):
                categories.add(name)
        elif decide(name, summary).role == "number" if has_long else holds_numbers(summary):
            numbers[name] = summary
    source = _with_decimals(source, numbers, shown, options, remarks)
    columns = {name: Column(name, decimal=source.decimal_of(name)) for name in numbers}
    doubts = ",." if source.delimiter == ";" else ","
    return Conversion(columns, categories, verbatim, source, doubts, _MEND_OR_DECLARE)


def for_later(
    batch: Batch, like: Template, earlier: Source, options: ReadOptions, remarks: Remarks
) -> Conversion:
    """`earlier` has the marks of training, or of the batches before this one."""
    texts = (each.name for each in batch.X if holds_strings(as_text(each)))
    found = summaries(batch, {name for name in texts if like.kinds[name] == "number"})
    # With other separators it may have been saved in another country.
    doubts = ",." if ";" in (own := batch.source.delimiter or "") or earlier.decimal == "," else ","
    if earlier.delimiter not in (None, own) and own != NOTHING:
        earlier = replace(earlier, delimiter=own, decimal=None, other_decimals={})
    source = _with_decimals(earlier, found, batch.decimals, options, remarks)
    marks = {name: source.decimal_of(name) or like.schema[name].decimal for name in found}
    columns = {name: Column(name, decimal=mark) for name, mark in marks.items()}
    unused = {name for name, kind in like.kinds.items() if kind == "unused"}
    return Conversion(columns, (), unused, source, doubts, "Mend the cell.")


def _with_decimals(
    source: Source, found: Summaries, shown: Marks, options: ReadOptions, remarks: Remarks
) -> Source:
    """A column that shows no mark has that of the others, unless it is known to differ."""
    for name in [name for name, summary in found.items() if summary.counts["failed"]][:1]:
        remarks.note("In column {!r}, failed formulas such as #DIV/0! count as gaps.", name)
    if options.decimal:
        return replace(source, decimal=options.decimal, other_decimals={})
    marks = {**shown, **{name: each.decimal for name, each in found.items() if each.decimal}}
    votes = Counter(mark for name, mark in marks.items() if name not in source.other_decimals)
    usual = max(".,", key=votes.__getitem__) if votes else source.decimal
    others = {
        name: each for name, each in {**source.other_decimals, **marks}.items() if each != usual
    }
    return replace(source, decimal=usual, other_decimals=others)
