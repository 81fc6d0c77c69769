"""Makes blocks of lines into rows that Polars is sure to split rightly.

A stray quote can make it join several rows without a word, so loose quoting is rewritten first.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Integers
from linsep.io.text.dialects import CSV_SEPARATORS, NOTHING, WHITESPACE, requoted, unclosed_quote
from linsep.io.text.streams import Block, InputFile
from linsep.io.text.survey import Survey, survey
from linsep.limits import LONGEST_LINE

# Up to the first pair of quotes with a line break between them, and on to the end of that line.
_RUNNING_ON = re.compile(rb'(?:[^"]*+"[^"\n]*+")*+[^"]*+("[^"]*+")[^\n]*+')
_CELLS_TO_JUDGE = 100  # all of them would take longer than the parsing


@dataclass(frozen=True)
class Text:
    """Rows with one byte between their cells."""

    data: Any  # bytes, or the mapped file
    separator: str
    first: int = 1  # the number of the line that `data` starts with
    is_last: bool = True
    has_quotes: bool = False  # otherwise a quote is an ordinary character
    path: Path | None = None  # if the file is mapped

    @cached_property
    def survey(self) -> Survey:
        return survey(self.data, self.separator)

    def places(self, character: str) -> Integers:
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord(character))

    def unquoted(self, places: Integers) -> Integers:
        quotes = self.places('"') if self.has_quotes else places[:0]
        return places[np.searchsorted(quotes, places) % 2 == 0]

    def n_separators(self, start: int) -> int:
        """Those that stand between cells."""
        whole, before = (
            each.n_separators - each.n_quoted_separators * self.has_quotes
            for each in (self.survey, survey(self.data[:start], self.separator))
        )
        return whole - before

    def start_of(self, line: int) -> int:
        start = 0
        for _ in range(line - self.first):
            start = self.data.find(b"\n", start) + 1 or len(self.data)
        return start

    def is_strict(self) -> bool:
        """Whether quotes stand only around cells, or doubled inside them. The last may be open."""
        if self.separator == WHITESPACE or self.survey.has_stray_quotes:
            return False
        # Two stray quotes far apart in a TSV file would take in whole rows.
        takes_in_rows = self.survey.n_quoted_newlines and self.survey.n_quoted_separators
        return self.separator in CSV_SEPARATORS or not takes_in_rows

    def swallowing_line(self, width: int) -> int | None:
        """Where a quoted cell first runs on, if its lines would be whole rows but for quotes."""
        if not (self.has_quotes and self.separator in CSV_SEPARATORS):
            return None
        if not 0 < self.survey.n_quoted_separators == self.survey.n_quoted_newlines * (width - 1):
            return None
        spans = list(itertools.islice(self._running_on(), _CELLS_TO_JUDGE))
        lines = (line for span in spans for line in self.data[span].split(b"\n"))
        if not spans or any(line.count(self.separator.encode()) != width - 1 for line in lines):
            return None
        return self.first + self.data[: spans[0].start].count(b"\n")

    def _running_on(self) -> Iterator[slice]:
        """The whole lines around each pair of quotes that has a line break between them."""
        at = 0
        while found := _RUNNING_ON.match(self.data, at):
            yield slice(self.data.rfind(b"\n", 0, found.start(1)) + 1, found.end())
            at = found.end(1)

    def has_quoted_cell(self) -> bool:
        edges = re.escape(self.separator) + r"\n" + r"\t" * (self.separator == WHITESPACE)
        return bool(re.search(rf'(?:\A|[{edges}])[ \t]*+"'.encode(), self.data))


def texts(blocks: Iterator[Block], separator: str, file: InputFile) -> Iterator[Text]:
    rest = b""  # a row whose quotes are still open
    for block in blocks:
        if rest:
            block = Block(block.first - rest.count(b"\n"), rest + block.data, block.is_last)
        text, rest = _tidied(block, separator, file)
        if len(rest) > LONGEST_LINE:
            raise unclosed_quote(file, text.first + text.data.count(b"\n"))
        if text.data or text.is_last:
            yield text


def _tidied(block: Block, separator: str, file: InputFile) -> tuple[Text, bytes]:
    first, data, is_last, path = block
    own = separator if separator.isascii() else NOTHING
    text = Text(data, own, first, is_last, data.find(b'"') >= 0, path)
    if text.survey.has_lone_returns:
        data = data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return _tidied(Block(first, data, is_last), separator, file)
    if text.has_quotes:
        if own == separator and text.is_strict():
            if not text.survey.ends_in_quotes:
                return text, b""
            if not is_last:
                end = int(text.unquoted(text.places("\n")).max(initial=-1)) + 1
                return Text(data[:end], own, first, is_last, True), data[end:]
        is_quoted = own != separator or text.has_quoted_cell()
        if is_quoted and (tidy := requoted(block, separator, file)) is not None:
            return Text(tidy[0], NOTHING, first, is_last, True), tidy[1]
    elif separator == own != WHITESPACE:
        return text, b""
    if separator == WHITESPACE:
        lines = pl.Series([file.decode(block)]).str.replace_all(r"(?m)^[ \t]+|[ \t\r]+$", "")
        data = lines.str.replace_all(r"[ \t]{2,}|\t", " ").item().encode()
    elif own != separator:
        data = data[:].replace(separator.encode(), own.encode())
    return Text(data, own, first, is_last), b""
