"""The top of a table: its title, and whether it has a header."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from linsep.encoding.spelling import MISSING, fold
from linsep.files.arranging import LABEL_NAMES
from linsep.files.cells import looks_like_number
from linsep.files.request import Request
from linsep.files.streams import InputFile
from linsep.files.template import Template

_LONG_NAME = re.compile(
    r"[?:]$|\b(text|review|comment|description|feedback|answer|title)s?\b", re.I
)


def count_title_rows(rows: list[list[str]], has_blanks_between: bool, like: Template | None) -> int:
    """How many of these first, non-empty rows stand above the table."""
    widths = Counter(map(len, rows[len(rows) // 3 :]))
    width = max(widths, key=lambda each: (widths[each], each))
    filled_width = max(sum(map(bool, row)) for row in rows)
    for index, (row, below) in enumerate(itertools.pairwise(rows)):
        filled = [cell for cell in row if cell]
        is_familiar = not filled or (like and fold(filled[0]) in like.categories)
        if is_familiar or 2 * sum(map(looks_like_number, filled)) > len(filled):
            return index  # data, however many fields it has
        is_sparse = len(filled) == 1 < filled_width or 3 * len(filled) <= filled_width
        # Between blanks a title has any number of words, but one too few could be a header.
        could_be_header = len(row) == width - 1 and any(map(looks_like_number, below))
        is_misfit = len(row) != width and (
            2 * len(row) <= width or (has_blanks_between and not could_be_header)
        )
        # In a row of data, the one filled cell would recur, or not be the first.
        if not (is_misfit or (is_sparse and row[0] and not _recurs(rows[index:], 0))):
            return index
    return len(rows) - 1


def could_be_data(title: list[str], first_row: list[str], request: Request) -> bool:
    """Whether a title would also do as a row to predict, whose loss would shift all the others."""
    if request.like is None or request.needs_labels or len(title) != len(first_row):
        return False
    return all(
        kind != "number" or not cell
        for cell, kind in zip(title, request.like.kinds.values(), strict=False)
    )


def _recurs(rows: Sequence[Sequence[str]], column: int) -> bool:
    first = fold(rows[0][column])
    return bool(first) and any(fold(row[column]) == first for row in rows[1:] if len(row) > column)


def has_header(rows: list[list[str]], request: Request, file: InputFile, line: int) -> bool:
    if request.header is not None:
        return request.header
    first, body = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    known = {fold(request.label or "")} - {"", "first", "last"}
    if request.like is not None and request.like.source.has_header:
        known |= set(map(fold, request.like.source.columns))
    elif request.like is None and request.first is not None:
        if not request.first.has_header or first == request.first.columns:
            return request.first.has_header
        known |= set(map(fold, request.first.columns))
    if any(fold(cell) in known and not looks_like_number(cell) for cell in first):
        return True

    # The first row's cells above columns of numbers.
    words: list[str] = []
    numbers: list[str] = []
    for column, cell in enumerate(first):
        below = [row[column] for row in body if row[column].lower() not in MISSING]
        if cell.lower() not in MISSING and 2 * sum(map(looks_like_number, below[:20])) > len(
            below[:20]
        ):
            (numbers if looks_like_number(cell) else words).append(cell)
    # Years, wavelengths or pandas' 0, 1, 2 can be names too.
    names = [int(cell) for cell in numbers if cell.isdecimal() and len(cell) < 10]
    is_rising = (
        len(names) == len(numbers) > 1 and len(set(np.diff(names))) == 1 and names[1] > names[0]
    )
    odd_ones = [at for at in range(len(first)) if _is_odd_one_out(rows, at)]
    is_named = any(
        fold(cell) in LABEL_NAMES and not _recurs(rows, at) for at, cell in enumerate(first) if body
    )
    if words and numbers and not (is_rising or is_named or len(words) > len(numbers)):
        raise file.error(
            f"this could be a header, or data with {words[0]!r} where a number belongs. "
            "Mend the cell, or say which with --header or --no-header.",
            line,
        )
    if words or (is_named and (len(body) > 20 or numbers)):
        return True
    if numbers:
        is_unnamed_frame = names == list(range(len(first))) and len(names) > 2
        has_fractions = any("." in cell for cell in body[0])
        has_odd_word = any(not looks_like_number(first[at]) for at in odd_ones)
        return (is_unnamed_frame and (has_fractions or len(first) - 1 in odd_ones)) or (
            is_rising and has_odd_word
        )
    if any(map(looks_like_number, first)):
        return False
    return _has_header_among_words(rows, request.like, file, line)


def _has_header_among_words(
    rows: list[list[str]], like: Template | None, file: InputFile, line: int
) -> bool:
    first = rows[0]
    if like is None:
        is_unlike_the_rest = not any(_recurs(rows, column) for column in range(len(first)))
        is_doubtful = any(_is_sentence_among_sentences(rows, at) for at in range(len(first)))
    else:
        # Among known categories, a row without any is a header. Free text gives no such sign.
        is_familiar = [any(fold(cell) in like.categories for cell in row) for row in rows]
        is_doubtful = not like.source.has_header
        is_unlike_the_rest = (
            not is_familiar[0]
            and len(first) > 1
            and (like.source.has_header or all(is_familiar[1:] or [False]))
        )
    if is_unlike_the_rest and is_doubtful and not any(fold(cell) in LABEL_NAMES for cell in first):
        raise file.error(
            "this could be a header, or a row of data. Say which with --header or --no-header.",
            line,
        )
    return is_unlike_the_rest


def _is_sentence_among_sentences(rows: list[list[str]], column: int) -> bool:
    """A header can be a sentence too, but is then a question or says what the column holds."""
    are_long = [len(row[column].split()) >= 4 for row in rows if len(row) > column]
    is_name = _LONG_NAME.search(rows[0][column])
    return are_long[0] and not is_name and 2 * sum(are_long) > len(rows)


def _is_odd_one_out(rows: list[list[str]], column: int) -> bool:
    """Whether the first row's cell is new to a column whose other cells repeat."""
    below = [row[column] for row in rows[1:] if len(row) > column]
    return 0 < 2 * len(set(below)) <= len(below) and not _recurs(rows, column)
