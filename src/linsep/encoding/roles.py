"""The one rule that finds what a column of a frame, or of a file, is for."""

import datetime
import re
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from linsep.arrays import Array
from linsep.checks import RowError
from linsep.encoding.dates import are_dates, is_blank
from linsep.encoding.words import UNSPACED, words_of
from linsep.matrix.converting import spread_rows

_SAMPLE = 300
_MANY = 20
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|idx|index|key|no|nr|number|row|rowid|serial|guid|uuid)\.?"
    r"|id[\W_].*|#|unnamed: 0|column_1|__index_level_0__)|.*[a-z](Id|ID|No)"
)
_TEXT_NAME = re.compile(r"(?i)(.*[\W_])?(text|message|sentence|review|comment|description|body)s?")
_NUMBER = re.compile(r"\s*[-+]?(0|[1-9]\d*)?(\.\d*)?(?<=[\d.])([eE][-+]?\d+)?\s*")
_HAS_WORDS = re.compile(rf"\S\s+\S|[{UNSPACED}]{{2}}")


def may_identify(name: Hashable, position: int) -> bool:
    """Whether a column of numbers needs a look at its values."""
    is_first = (
        position == 0 and isinstance(name, str) and not re.fullmatch(r"[xX]\d*|column_0", name)
    )
    return is_first or bool(_IDENTIFIER_NAME.fullmatch(str(name)))


def find_role(name: Hashable, cells: Array, position: int) -> str:
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, in column {name!r}.")
    if cells.dtype.kind == "M":
        return "date"
    if cells.dtype.kind not in "OUS":
        return (
            "identifier"
            if may_identify(name, position) and _numbers_identify(name, cells)
            else "number"
        )

    filled = [cell for cell in cells.tolist() if cell is not None and cell == cell and cell != ""]
    if not filled:
        return "ignored"
    _refuse_words_among_numbers(name, cells, filled)
    sample = [filled[at] for at in spread_rows(len(filled), _SAMPLE)]
    if sample and all(isinstance(cell, datetime.date) for cell in sample):
        return "date"
    if not (sample and all(isinstance(cell, str) for cell in sample)):
        return "category" if holds_categories(cells) else "number"
    if are_dates(sample):
        return "date"

    n_distinct = len(set(filled))
    if 2 * sum(bool(_HAS_WORDS.search(text)) for text in sample) >= len(sample):
        length = np.mean([len(words_of(text)) for text in sample])
        is_varied = n_distinct > min(len(filled) / 2, 1000) and (length >= 3 or n_distinct >= _MANY)
        is_long = length >= (5 if any(" " in text for text in sample) else 7)
        if is_varied or is_long or _TEXT_NAME.fullmatch(str(name)):
            return "text"
    if _TEXT_NAME.fullmatch(str(name)) and n_distinct >= _MANY:
        return "text"
    is_named = bool(_IDENTIFIER_NAME.fullmatch(str(name)))
    is_unique = n_distinct >= 0.95 * len(filled) and len(filled) >= (2 if is_named else _MANY)
    return "identifier" if is_unique else "category"


def _refuse_words_among_numbers(name: Hashable, cells: Array, filled: list[Any]) -> None:
    """One slip must not turn a column of measurements into categories."""
    distinct = {cell for cell in filled[:2000] if not is_blank(cell)}
    if len(distinct) < 10 or 10 * sum(map(_is_number, distinct)) < 9 * len(distinct):
        return
    for row, cell in enumerate(cells.tolist()):
        if not (is_blank(cell) or _is_number(cell) or str(cell).isdecimal()):
            raise RowError(
                f"Column {name!r} holds numbers, but row {row} has {cell!r}. Mend it, or name the "
                "column in categorical or ignore.",
                row,
            )


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real) or (isinstance(cell, str) and bool(_NUMBER.fullmatch(cell)))


def holds_categories(cells: Array) -> bool:
    if cells.dtype.kind == "O":
        return any(isinstance(cell, str | tuple | bytes) for cell in cells)
    return cells.dtype.kind in "US"


def _numbers_identify(name: Hashable, numbers: Array) -> bool:
    if numbers.dtype.kind == "b" or len(numbers) < 3 or (numbers != np.floor(numbers)).any():
        return False
    if _IDENTIFIER_NAME.fullmatch(str(name)):
        return len(np.unique(numbers)) >= 0.95 * len(numbers)
    # A row counter gives away the labels of a sorted file.
    return len(numbers) >= _MANY and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
