"""The types that a table's first rows suggest. Polars then parses as them, or fails."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.tables.heading import Heading
from linsep.io.text import plain_numbers
from linsep.io.text.plain_numbers import parse_plain, plain_kind, shown_mark
from linsep.io.text.quoting import Text
from linsep.io.text.rows import Attempt
from linsep.io.text.survey import has_leading_zeros
from linsep.schema.cells import FEW_VALUES
from linsep.schema.numerals import seem_grouped

_HUNDREDS = re.compile(r"\0\d{3}\0")
_WORDY_BYTES = 32  # with more for each cell, it is quicker to check cells than bytes


class Guesses:
    def __init__(
        self, rows: list[list[str]], heading: Heading, separator: str, options: ReadOptions
    ) -> None:
        rows = [row[: heading.width] for row in rows if len(row) >= heading.width]
        columns, as_text = list(zip(*rows, strict=True)), heading.as_text(options)
        joined = ["\0".join(cells) + "\0" for cells in columns]
        kinds = {at: plain_kind(text) for at, text in enumerate(joined) if at not in as_text}
        commas = {at for at in kinds if "," in joined[at] and shown_mark(columns[at]) == ","}
        self._heading = heading
        may_be_grouped = (at for at in kinds if kinds[at] and _HUNDREDS.search(joined[at]))
        is_grouped = any("." in joined[at] and seem_grouped(columns[at]) for at in may_be_grouped)
        self._doubts_points = _doubts_points(bool(commas) or is_grouped, separator, options)
        self._is_wordy = sum(map(len, joined)) > _WORDY_BYTES * len(rows) * heading.width
        self.padded = [at for at, text in enumerate(joined) if _is_padded(text)]
        self.are_bytes = as_text <= {heading.label} and all(
            map(plain_numbers.BYTES.fullmatch, joined)
        )

        def is_sure(at: int, mark: str | None) -> bool:
            if mark is None or options.decimal:
                return mark in (None, options.decimal)
            if mark == ",":
                return at in commas
            return not self._doubts_points or shown_mark(columns[at]) == "."

        self._plain = {at: kind for at, kind in kinds.items() if kind and is_sure(at, kind.mark)}
        truths = (
            at for at in kinds if not kinds[at] and plain_numbers.TRUTHS.fullmatch(joined[at])
        )
        self._types: dict[int, Any] = dict.fromkeys(truths, pl.Boolean)
        self._types |= {at: pl.Float64 for at, kind in self._plain.items() if kind.mark == "."}
        # These are typed only in a text where no cell has leading zeros.
        whole = (at for at, kind in self._plain.items() if kind.mark is None)
        self._whole = dict.fromkeys(whole, pl.Int64 if self._doubts_points else pl.Float64)
        long = (
            at
            for at in kinds
            if not kinds[at] and plain_numbers.LONG_INTEGERS.fullmatch(joined[at])
        )
        self._whole |= dict.fromkeys(long, pl.Int64)
        if (label := heading.label) is not None and label < len(columns) and not heading.kept:
            if plain_numbers.INTEGERS.fullmatch(joined[label]):
                self._whole[label] = pl.Int64
            elif len(set(columns[label])) > FEW_VALUES:
                self._types[label] = pl.Categorical

    def attempts(self, text: Text, start: int) -> list[Attempt]:
        names = {at: name for name, at in self._heading.features.items()}
        keys, types = [names.get(at) or f"\0{at}" for at in range(self._heading.width)], self._types
        if self._whole and not (
            self._is_wordy or has_leading_zeros(text.data, start, text.separator, bool(self.padded))
        ):
            types = types | self._whole
        gaps = {keys[at]: kind.gap for at, kind in self._plain.items() if kind.gap and at in types}
        quick = {key: types.get(at, pl.String) for at, key in enumerate(keys)}
        return [Attempt(quick, gaps), Attempt(dict.fromkeys(keys, pl.String), {})]

    def finished(self, batch: Batch) -> Batch:
        """The numbers that Polars could not be trusted with at once are typed column by column."""
        features = self._heading.features.items()
        marks = {name: self._plain[at].mark for name, at in features if at in self._plain}
        columns, X = batch.X.get_columns(), batch.X
        for at, (name, kind) in enumerate(zip(X.columns, X.dtypes, strict=True)):
            if name in marks and not isinstance(kind, pl.Float64):
                mark = marks[name] or (None if self._doubts_points else ".")
                is_text, X = kind == pl.String, None
                columns[at] = (
                    parse_plain(columns[at], mark) if is_text else columns[at].cast(pl.Float64)
                )
        decimals = {name: mark for name, mark in marks.items() if mark}
        return replace(batch, X=pl.DataFrame(columns) if X is None else X, decimals=decimals)


def _doubts_points(shows_signs: bool, separator: str, options: ReadOptions) -> bool:
    """Whether 1.500 could be a whole number in this file."""
    if options.decimal:
        return options.decimal == ","
    if shows_signs or separator == ";":
        return True
    trained = options.like.source if options.like and separator != "," else None
    return trained is not None and "," in (trained.decimal, *trained.other_decimals.values())


def _is_padded(joined: str) -> bool:
    return joined[0] in " \t" or "\0 " in joined or " \0" in joined
