"""Tables of text: CSV, TSV, or columns between blanks."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.heading import Heading
from linsep.io.options import ReadOptions
from linsep.io.tables import array_batch, table_batch
from linsep.io.text.byte_tables import parse_bytes
from linsep.io.text.dialects import NOTHING, WHITESPACE, sniff
from linsep.io.text.plain_numbers import (
    BYTES,
    INTEGERS,
    TRUTHS,
    Plain,
    has_leading_zeros,
    parse_plain,
    plain_kind,
    shown_mark,
)
from linsep.io.text.preamble import ragged_row, read_preamble
from linsep.io.text.quoting import Text, texts
from linsep.io.text.rows import Attempt, first_rows, split
from linsep.io.text.streams import Block, InputFile
from linsep.model.source import Source
from linsep.schema.cells import FEW_VALUES
from linsep.schema.spelling import fold

_SNIFFED_LINES, _SNIFFED_BYTES = 100, 8000
_WORDY_BYTES = 32  # with more for each cell, it is quicker to check cells than bytes


def recognises(file: InputFile) -> bool:
    return True


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    first = next(blocks := file.blocks(options.batch_size))
    separator = options.separator_mark or _find_separator(first, options)
    text = next(others := texts(itertools.chain([first], blocks), separator, file))
    starts, rows = first_rows(text, file)
    heading, n_above = read_preamble(starts, rows, separator == WHITESPACE, file, options)
    own = {"separator": options.separator_mark, "has_semicolons": separator == ";"}
    heading = replace(heading, source=replace(heading.source, **own))  # type: ignore[arg-type]
    sample = _Sample.of(rows[n_above:], heading, separator, options)
    yield from _batches(text, starts[n_above], sample, heading, file, options)
    for text in others:
        yield from _batches(text, text.first, sample, heading, file, options)


def _find_separator(block: Block, options: ReadOptions) -> str:
    lines: list[str] = []
    size = _SNIFFED_BYTES
    while len(lines) < 8 and size < 8 * max(len(block.data), _SNIFFED_BYTES):
        lines = block.data[:size].decode(errors="replace").replace("\r", "\n").split("\n")
        lines, size = (
            [line for line in lines[: -1 if size < len(block.data) else None] if line.strip()],
            size * 8,
        )
    separator = sniff(
        lines := lines[:_SNIFFED_LINES], options.like.source.separator if options.like else None
    )
    return NOTHING if _are_bare_texts(lines, separator, options) else separator


def _are_bare_texts(lines: list[str], separator: str, options: ReadOptions) -> bool:
    """For a model of one text, a file may be just texts, whose commas and spaces split nothing."""
    if (like := options.like) is None or options.needs_labels or len(like.kinds) != 1 or not lines:
        return False
    if fold(lines[0].strip('" ')) == (name := fold(*like.kinds)):
        return True
    if "text" not in like.kinds.values() or separator in (WHITESPACE, "\t"):
        return "text" in like.kinds.values() and separator == WHITESPACE
    rows = [[fold(cell.strip('" ')) for cell in line.split(separator)] for line in lines]
    is_regular = len(rows) > 2 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    if any(len(row) > 1 and name in row for row in rows[:5]) or (
        is_regular and like.source.has_header
    ):
        return False
    labels = {fold(str(label)) for label in like.classes}
    return 2 * sum(row[end] in labels for row in rows for end in (0, -1)) < len(rows)


class _Sample(NamedTuple):
    """What the first rows suggest of the columns, by their positions."""

    plain: dict[int, Plain]
    others: dict[int, Any]  # types for the label, and for columns of true and false
    doubts_points: bool  # whether 1.500 could be a whole number here
    padded: list[int]
    are_bytes: bool
    is_wordy: bool

    @classmethod
    def of(
        cls, rows: list[list[str]], heading: Heading, separator: str, options: ReadOptions
    ) -> "_Sample":
        rows = [row[: heading.width] for row in rows if len(row) >= heading.width]
        columns, as_text = list(zip(*rows, strict=True)), heading.as_text(options)
        joined = ["\0".join(cells) + "\0" for cells in columns]
        kinds = {at: plain_kind(text) for at, text in enumerate(joined) if at not in as_text}
        commas = {at for at in kinds if "," in joined[at] and shown_mark(columns[at]) == ","}
        trained = options.like.source if options.like and separator != "," else Source()
        had_commas = "," in (trained.decimal, *trained.other_decimals.values())
        doubts = options.decimal != "." and bool(
            options.decimal or commas or separator == ";" or had_commas
        )

        def is_sure(at: int, mark: str | None) -> bool:
            if mark is None or options.decimal:
                return mark in (None, options.decimal)
            return at in commas if mark == "," else not doubts or shown_mark(columns[at]) == "."

        others: dict[int, Any] = {
            at: pl.Boolean
            for at, kind in kinds.items()
            if not kind and TRUTHS.fullmatch(joined[at])
        }
        if (label := heading.label) is not None and label < len(columns) and not heading.kept:
            is_varied = len(set(columns[label])) > FEW_VALUES
            others[label] = (
                pl.Int64
                if INTEGERS.fullmatch(joined[label])
                else pl.Categorical
                if is_varied
                else pl.String
            )
        return cls(
            {at: kind for at, kind in kinds.items() if kind and is_sure(at, kind.mark)},
            others,
            doubts,
            [
                at
                for at, text in enumerate(joined)
                if text[0] in " \t" or "\0 " in text or " \0" in text
            ],
            as_text <= {label} and bool(rows) and all(map(BYTES.fullmatch, joined)),
            sum(map(len, joined)) > _WORDY_BYTES * len(rows) * heading.width,
        )

    def attempts(self, text: Text, first: int, heading: Heading) -> list[Attempt]:
        names = {at: name for name, at in heading.features.items()}
        keys = [names.get(at) or f"\0{at}" for at in range(heading.width)]
        types = self.others | {
            at: pl.Float64 for at, kind in self.plain.items() if kind.mark == "."
        }
        whole = [at for at, kind in self.plain.items() if kind.mark is None]
        if whole or pl.Int64 in self.others.values():
            if self.is_wordy or has_leading_zeros(text, text.start_of(first), bool(self.padded)):
                types = {at: kind for at, kind in types.items() if kind is not pl.Int64}
            else:
                types |= dict.fromkeys(whole, pl.Int64 if self.doubts_points else pl.Float64)
        gaps = {keys[at]: kind.gap for at, kind in self.plain.items() if kind.gap and at in types}
        quick = {key: types.get(at, pl.String) for at, key in enumerate(keys)}
        return [Attempt(quick, gaps), Attempt(dict.fromkeys(keys, pl.String), {})]


def _batches(
    text: Text, first: int, sample: _Sample, heading: Heading, file: InputFile, options: ReadOptions
) -> Iterator[Batch]:
    if sample.are_bytes and not file.partitions:
        table = parse_bytes(text, text.start_of(first), heading.width)
        if table is not None:
            yield array_batch(table, first + np.arange(len(table)), heading, options)
            return
    attempts = sample.attempts(text, first, heading)
    frame, lines, ragged = split(text, first, attempts, file)
    # Rows past the wanted ones may be ragged.
    if ragged is None or len(frame) >= (options.rows or np.inf):
        columns = frame.get_columns()
        for at in sample.padded:
            if columns[at].dtype == pl.String:
                columns[at] = columns[at].str.strip_chars().replace("", None)
        is_last = text.is_last and ragged is None
        batch = table_batch(
            columns, lines, heading, file, options, is_by_hand=True, is_last=is_last
        )
        if options.rows is not None and len(batch) > options.rows:
            batch = batch.take(np.arange(options.rows))
        yield _with_plain_numbers(batch, sample, heading)
    if ragged is not None:
        raise ragged_row(file, ragged[0], ragged[1], heading.width, ragged[2] and text.is_last)


def _with_plain_numbers(batch: Batch, sample: _Sample, heading: Heading) -> Batch:
    """Those that Polars could not be trusted with at once are typed one column at a time."""
    marks = {
        name: sample.plain[at].mark for name, at in heading.features.items() if at in sample.plain
    }
    columns, usual = batch.X.get_columns(), None if sample.doubts_points else "."
    late = [
        at
        for at, each in enumerate(columns)
        if each.name in marks and not isinstance(each.dtype, pl.Float64)
    ]
    for at in late:
        is_text, mark = columns[at].dtype == pl.String, marks[columns[at].name] or usual
        columns[at] = parse_plain(columns[at], mark) if is_text else columns[at].cast(pl.Float64)
    decimals = {name: mark for name, mark in marks.items() if mark}
    return replace(batch, X=pl.DataFrame(columns) if late else batch.X, decimals=decimals)
