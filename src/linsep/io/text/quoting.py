"""Makes blocks of lines into rows that Polars is sure to split rightly.

A stray quote can make it join several rows without a word, so loose quoting is rewritten first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array, Booleans
from linsep.io.text import masks
from linsep.io.text.dialects import CSV_SEPARATORS, NOTHING, WHITESPACE, requoted, unclosed_quote
from linsep.io.text.masks import Mask, after, equals, masks_of
from linsep.io.text.streams import Block, InputFile
from linsep.limits import LONGEST_LINE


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
    def _marks(self) -> list[Mask]:
        """The last byte is taken to be followed by a newline."""
        characters = "\n", self.separator, *'"' * self.has_quotes
        marks = masks_of(self.data, *map(equals, characters))
        if (end := len(self.data)) and self.data[-1:] != b"\n":
            marks[0][end // 64] |= np.uint64(1 << end % 64)
        return marks

    @cached_property
    def inside(self) -> Mask:
        return masks.between(self._marks[2]) if self.has_quotes else np.zeros(1, np.uint64)

    @property
    def newlines(self) -> Mask:
        return self._marks[0]

    @property
    def separators(self) -> Mask:
        return self._marks[1] & ~self.inside

    @cached_property
    def has_returns(self) -> bool:
        return bool(self.data.find(b"\r") >= 0)

    def start_of(self, line: int) -> int:
        start = 0
        for _ in range(line - self.first):
            start = self.data.find(b"\n", start) + 1 or len(self.data)
        return start

    def is_strict(self) -> bool:
        """Whether quotes stand only around cells, or doubled inside them. The last may be open."""

        def strays(
            inside: Mask, newlines: Mask, separators: Mask, quotes: Mask, *returns: Mask
        ) -> Mask:
            others = ~np.bitwise_or(
                newlines | separators | quotes, returns[0] if returns else np.uint64(0)
            )
            return quotes & inside & after(others) | after(quotes & ~inside) & others

        returns = masks_of(self.data, equals("\r")) if self.has_returns else ()
        if self.separator == WHITESPACE or masks.anywhere(
            strays, self.inside, *self._marks, *returns
        ):
            return False
        # Two stray quotes far apart in a TSV file would take in whole rows.
        takes_in_rows = (
            masks.anywhere(np.bitwise_and, self.inside, each) for each in self._marks[:2]
        )
        return self.separator in CSV_SEPARATORS or not all(takes_in_rows)

    def has_quoted_cell(self) -> bool:
        (blanks,) = masks_of(self.data, lambda values: (values == ord(" ")) | (values == ord("\t")))
        starts = after(self.newlines | self._marks[1] | blanks * (self.separator == WHITESPACE))
        starts[0] |= np.uint64(1)
        return bool(((starts | after((starts | after(blanks)) & blanks)) & self._marks[2]).any())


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


def _lone_returns(values: Array) -> Booleans:
    return (values[:-1] == ord("\r")) & (values[1:] != ord("\n"))


def _tidied(block: Block, separator: str, file: InputFile) -> tuple[Text, bytes]:
    first, data, is_last, path = block
    own = separator if separator.isascii() else NOTHING
    text = Text(data, own, first, is_last, data.find(b'"') >= 0, path)
    if text.has_returns and masks.anywhere(_lone_returns, np.frombuffer(data, np.uint8)):
        data = data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return _tidied(Block(first, data, is_last), separator, file)
    if text.has_quotes:
        if own == separator and text.is_strict():
            if not text.inside[-1] >> np.uint64(63):
                return text, b""
            if not is_last:
                end = int(masks.places(text.newlines & ~text.inside).max(initial=-1)) + 1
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
