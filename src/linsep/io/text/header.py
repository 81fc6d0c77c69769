"""Whether a table's first row is a header. Each kind of evidence is asked in turn."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from linsep.io.options import ReadOptions
from linsep.io.tables.heading import LABEL_NAMES
from linsep.io.text.streams import InputFile
from linsep.schema.numerals import parse_numeral
from linsep.schema.spelling import fold, is_blank

_LONG_NAME = re.compile(
    r"[?:]$|\b(text|review|comment|description|feedback|answer|title)s?\b", re.I
)
_EDGE_COLUMNS = 100  # of a wider table, those at each end are enough
_START = 200  # characters that tell two cells apart
_SAY_WHICH = "say which with `header=True` or `header=False`."


class Top(NamedTuple):
    """A column's first cell, and those below it."""

    cell: str
    below: Sequence[str]

    @property
    def recurs(self) -> bool:
        starts = dict.fromkeys(cell[:_START] for cell in self.below)
        return bool(self.cell) and fold(self.cell[:_START]) in map(fold, starts)

    @property
    def is_above_numbers(self) -> bool:
        filled = [cell for cell in self.below[:40] if not is_blank(cell)][:20]
        return 2 * sum(parse_numeral(cell) is not None for cell in filled) > len(filled)

    @property
    def is_odd_one_out(self) -> bool:
        """Whether the cell is new to a column whose other cells repeat."""
        return 0 < 2 * len(set(self.below)) <= len(self.below) and not self.recurs

    @property
    def is_sentence_among_sentences(self) -> bool:
        """A header can be a sentence too, but is then a question or says what the column holds."""
        if len(self.cell.split()) < 4 or _LONG_NAME.search(self.cell):
            return False
        return 2 * sum(len(cell.split()) >= 4 for cell in self.below) >= len(self.below)


def tops_of(rows: Sequence[Sequence[str]]) -> list[Top]:
    first, *others = (
        row if len(row) <= 2 * _EDGE_COLUMNS else [*row[:_EDGE_COLUMNS], *row[-_EDGE_COLUMNS:]]
        for row in rows
        if len(row) == len(rows[0])
    )
    columns = zip(*others, strict=True) if others else [()] * len(first)
    return list(map(Top, first, columns))


def has_header(rows: list[list[str]], file: InputFile, options: ReadOptions, line: int) -> bool:
    if options.header is not None:
        return options.header
    try:
        tops = tops_of(rows)
        for evidence in (_by_known_names, _by_numbers):
            if (verdict := evidence(tops, options)) is not None:
                return verdict
        return _by_words(tops, options)
    except _Unsure as doubt:
        template, *values = doubt.args
        raise file.error(template, *values, line=line) from None


class _Unsure(Exception):
    pass


def _by_known_names(tops: list[Top], options: ReadOptions) -> bool | None:
    known, earlier = {fold(options.label or "")} - {"", "first", "last"}, options.earlier
    cells = [top.cell for top in tops]
    if earlier is not None and earlier.has_header:
        known |= set(map(fold, earlier.columns))
    if (first := None if options.like else options.first) and (
        not first.has_header or cells[:_EDGE_COLUMNS] == first.columns[:_EDGE_COLUMNS]
    ):
        return first.has_header
    return any(fold(cell) in known and not parse_numeral(cell) for cell in cells) or None


def _by_numbers(tops: list[Top], options: ReadOptions) -> bool | None:
    """From what stands above the columns of numbers."""
    above = [top.cell for top in tops if not is_blank(top.cell) and top.is_above_numbers]
    words = [cell for cell in above if not parse_numeral(cell)]
    numbers = [cell for cell in above if parse_numeral(cell)]
    names_label = any(fold(top.cell) in LABEL_NAMES and not top.recurs for top in tops if top.below)
    # Years, wavelengths or pandas' 0, 1, 2 can be names too.
    names = [int(cell) for cell in numbers[:_EDGE_COLUMNS] if cell.isdecimal() and len(cell) < 10]
    steps = {later - earlier for earlier, later in itertools.pairwise(names)}
    is_rising = len(names) == len(numbers[:_EDGE_COLUMNS]) and len(steps) == 1 and min(steps) > 0
    if words and numbers and not (is_rising or names_label or len(words) > len(numbers)):
        template = "this could be a header, or data with {!r} where a number belongs. Mend it, or "
        raise _Unsure(template + _SAY_WHICH, words[0])
    if words or (names_label and (numbers or len(tops[0].below) > 20)):
        return True
    if not is_rising:
        return False if any(parse_numeral(top.cell) for top in tops) else None
    if len(numbers) == len(tops) > 2 and names[:2] == [0, 1]:
        return tops[-1].is_odd_one_out or any("." in top.below[0] for top in tops)
    return any(top.is_odd_one_out and not parse_numeral(top.cell) for top in tops)


def _by_words(tops: list[Top], options: ReadOptions) -> bool:
    if (like := options.like) is None:
        is_unlike_the_rest = not any(top.recurs for top in tops)
        is_doubtful = any(top.is_sentence_among_sentences for top in tops)
    else:
        # Among known categories, a row without any is a header. Free text gives no such sign.
        rows = zip(*((top.cell, *top.below) for top in tops), strict=True)
        first, *others = (any(fold(cell) in like.words for cell in row) for row in rows)
        is_doubtful = not like.source.has_header
        is_alone = not is_doubtful or (bool(others) and all(others))
        is_unlike_the_rest = not first and len(tops) > 1 and is_alone
    names_label = any(fold(top.cell) in LABEL_NAMES for top in tops)
    if is_unlike_the_rest and is_doubtful and not names_label:
        raise _Unsure(f"this could be a header, or a row of data: {_SAY_WHICH}")
    return is_unlike_the_rest
