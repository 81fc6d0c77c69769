"""The one rule that finds what a column of a frame, or of a file, is for."""

import datetime
import re
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from linsep.arrays import Array
from linsep.checks import RowError
from linsep.encoding.dates import are_dates
from linsep.encoding.spelling import is_blank, spells_number
from linsep.encoding.survey import Survey
from linsep.encoding.words import UNSPACED, words_of

PROSE_WORDS = 3
_MANY = 20
_OWNERS = "user|customer|client|patient|account|order|session|item|product|movie|student|employee"
_ID_NAME = re.compile(rf"(?i:(.*[\W_])?({_OWNERS}|u|gu|uu|row)?id\.?)|.*[a-z](Id|ID)")
_COUNTER_NAME = re.compile(r"(?i:(n|no|nr|idx|index)\.?|#|unnamed: 0|column_1|__index_level_0__)")
# A quantity can have one of these names too, as a "price index" does.
_IDENTIFIER_NAME = re.compile(
    rf"{_ID_NAME.pattern}|.*[a-z]No|(?i:(.*[\W_])?(idx|index|key|no|nr|number|row|serial)\.?"
    r"|id[\W_].*|#|unnamed: 0|column_1|__index_level_0__)"
)
_TEXT_NAME = re.compile(r"(?i)(.*[\W_])?(text|message|sentence|review|comment|description|body)s?")
_HAS_WORDS = re.compile(rf"\S\s+\S|[{UNSPACED}]{{2}}")


def may_identify(name: Hashable, position: int) -> bool:
    """Whether a column of numbers needs a look at its values."""
    is_first = (
        position == 0 and isinstance(name, str) and not re.fullmatch(r"[xX]\d*|column_0", name)
    )
    return is_first or bool(_IDENTIFIER_NAME.fullmatch(str(name)))


def find_role(name: Hashable, survey: Survey, position: int) -> str:
    if "c" in survey.kinds:
        raise ValueError(f"Complex data not supported, in column {name!r}.")
    if not survey.kinds:
        return "ignored"
    if "M" in survey.kinds:
        return "date"
    if "O" not in survey.kinds:
        is_identifier = may_identify(name, position) and _numbers_identify(name, survey, position)
        return "identifier" if is_identifier else "number"

    sample, n_filled = survey.sample, survey.n_filled
    if all(isinstance(cell, datetime.date) for cell in sample):
        return "date"
    if not all(isinstance(cell, str) for cell in sample):
        return "category" if survey.has_categories else "number"
    if are_dates(sample):
        return "date"

    n_distinct = float(survey.distinct)
    if 2 * sum(bool(_HAS_WORDS.search(text)) for text in sample) >= len(sample):
        length = np.mean([len(words_of(text)) for text in sample])
        is_varied = n_distinct > min(n_filled / 2, 1000) and (length >= 3 or n_distinct >= _MANY)
        is_long = length >= (5 if any(" " in text for text in sample) else 7)
        if is_varied or is_long or _TEXT_NAME.fullmatch(str(name)):
            return "text"
    if _TEXT_NAME.fullmatch(str(name)) and n_distinct >= _MANY:
        return "text"
    is_named = bool(_IDENTIFIER_NAME.fullmatch(str(name)))
    is_unique = n_distinct >= 0.95 * n_filled and n_filled >= (2 if is_named else _MANY)
    return "identifier" if is_unique else "category"


def names_an_id(name: Hashable) -> bool:
    # The first test is the quick one, for a vocabulary of tokens.
    return isinstance(name, str) and "id" in name[-3:].lower() and bool(_ID_NAME.fullmatch(name))


def is_id_of_rows(name: Hashable, survey: Survey) -> bool:
    """Stricter than for a column, as named features are often many and nearly unique."""
    is_unique = survey.n_filled >= _MANY and float(survey.distinct) >= 0.95 * survey.n_filled
    return names_an_id(name) and is_unique


def is_prose(name: Hashable, survey: Survey) -> bool:
    """Whether these strings are free text, and longer than the word pairs of a feature set."""
    if (
        not survey.has_categories
        or float(survey.distinct) < _MANY
        or find_role(name, survey, position=1) != "text"
    ):
        return False
    return sum(len(words_of(text)) for text in survey.sample) > PROSE_WORDS * len(survey.sample)


def seems_numeric(survey: Survey) -> bool:
    """Whether nearly all the objects that a column starts with are numbers, or spell them."""
    distinct = {cell for cell in survey.leading if not is_blank(cell)}
    return len(distinct) >= 10 and 10 * sum(map(_is_number, distinct)) >= 9 * len(distinct)


def refuse_words(name: Hashable, cells: Array) -> None:
    """One slip must not turn a column of measurements into categories."""
    for row, cell in enumerate(cells.tolist()):
        if not (is_blank(cell) or _is_number(cell) or str(cell).isdecimal()):
            raise RowError(
                f"Column {name!r} holds numbers, but row {row} has {cell!r}. Mend it, or name the "
                "column in categorical or ignore.",
                row,
            )


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real) or (isinstance(cell, str) and spells_number(cell))


def _numbers_identify(name: Hashable, survey: Survey, position: int) -> bool:
    count, n_distinct = survey.n_filled, float(survey.distinct)
    if count < 3 or not survey.is_whole:
        return False
    # A row counter gives away the labels of a sorted file. It can start again in each file.
    is_counter = survey.is_counting and survey.least in (0, 1) and n_distinct >= _MANY
    if is_counter and position == 0 and _COUNTER_NAME.fullmatch(str(name)):
        return True
    if names_an_id(name) and (is_counter or n_distinct >= max(_MANY, count / 10)):
        return True  # of patients with a few rows each, say
    if _IDENTIFIER_NAME.fullmatch(str(name)):
        return n_distinct >= 0.95 * count
    return is_counter and survey.most - survey.least == count - 1
