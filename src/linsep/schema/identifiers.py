"""Tells identifiers and row counters by their values. A name only tips the balance.

They matter as a counter gives away the labels of a sorted file, and a customer's number lets a
model learn each customer by heart.
"""

import math
import re
from collections.abc import Hashable

import numpy as np

from linsep.arrays import Array, Booleans
from linsep.schema.summary import Summary

MANY = 20  # fewer values show nothing
FIRST_ROWS = 256  # enough for `may_be_numbering`
_MOST_ROWS_EACH = 100  # with more, a value is a category that can be learnt

_PEOPLE = "user|customer|client|patient|subject|participant|person|member|employee|student"
_THINGS = "account|order|session|item|product|movie|invoice|ticket|case|record|serial|phone|row"
_ID_NAME = re.compile(
    rf"(?i:(.*[\W_])?({_PEOPLE}|{_THINGS}|u|gu|uu)?id\.?|id[\W_].*|{_PEOPLE}"
    rf"|({_PEOPLE}|{_THINGS})[\W_]?(no|nr|num|number|key|code|ref)\.?)|.*[a-z](Id|ID)"
)
# What programs call a row's own number, and what a first column without a name is called.
_ROW_NAME = re.compile(r"#|Unnamed: ?[\d.]+|level_0|rownames|column_1|__index_level_\d__", re.I)
_COUNTER_NAME = re.compile(r"(?i:(n|s?[. ]*no|nr|idx|index|key|obs|row|serial)\.?)|X")
# These can run as evenly as a counter does.
_QUANTITY_NAME = re.compile(
    r"[xt]|(?i:(.*[\W_])?(age|year|month|week|day|hour|minute|second|time|date|price|cost|amount"
    r"|score|size|dose|rank|level|value|length|height|weight|depth|distance)s?([\W_].*)?)"
)
_TOKEN = re.compile(r"\S+@\S+\.\w+|[0-9a-f-]{16,}|[a-z]{1,8}[-_]?\d{4,}", re.I)


def has_telling_name(name: Hashable) -> bool:
    return any(each.fullmatch(str(name)) for each in (_ID_NAME, _ROW_NAME, _COUNTER_NAME))


def may_be_numbering(first_rows: Array, n_rows: int) -> Booleans:
    """For each column of numbers, whether it is worth a summary. Few in a wide table are."""
    ordered = np.sort(first_rows := first_rows.astype(np.float64), axis=0)
    with np.errstate(invalid="ignore"):
        is_whole = ~(np.floor(ordered) < ordered).any(axis=0)
        is_distinct = (np.diff(ordered, axis=0) == 0).sum(axis=0) <= len(ordered) / 20
        rises = (np.diff(first_rows, axis=0) <= 0).sum(axis=0) <= len(ordered) / 20
        is_wide = np.fmax.reduce(ordered, axis=0) - ordered[0] > 2 * n_rows
    return is_whole & (rises | (is_distinct & ~is_wide))


def is_identifier(name: Hashable, summary: Summary, is_number: bool, is_key: bool = False) -> bool:
    """Named features are often nearly unique, so under a key that alone is not enough."""
    n_rows, n_distinct, text = summary.n_filled, summary.n_distinct, str(name)
    if n_rows < (MANY if is_key else 3) or (is_number and summary.counts["fraction"]):
        return False
    is_unique = n_distinct >= 0.95 * n_rows
    is_spread = n_distinct >= max(MANY, n_rows / _MOST_ROWS_EACH)
    if _ID_NAME.fullmatch(text) and (is_unique or is_spread):
        return True
    is_even = not is_number or 2 * n_distinct > summary.most - summary.least
    if is_unique and (_ROW_NAME.fullmatch(text) or (is_even and _COUNTER_NAME.fullmatch(text))):
        return True
    if is_number:
        return n_distinct >= MANY and not _QUANTITY_NAME.fullmatch(text) and _is_numbering(summary)
    if is_key or n_rows < MANY:
        return False
    sample = summary.sample
    return is_unique or (is_spread and bool(sample) and all(map(_TOKEN.fullmatch, sample)))


def _is_numbering(summary: Summary) -> bool:
    counts, n_rows = summary.counts, summary.n_filled
    if counts["by one"] >= 0.99 * counts["step"] > 0:  # it can start again where files were joined
        return True
    # Measurements in a range would repeat by chance, as birthdays do. Numbers given out do not.
    span = summary.most - summary.least + 1
    by_chance = n_rows + span * math.expm1(-n_rows / span)
    if not n_rows - summary.n_distinct <= (by_chance - 10) / 4:
        return False
    density = summary.n_distinct / span
    is_thinned = density >= (0.25 if counts["rise"] == counts["step"] else 0.5)
    return density >= 0.9 or (is_thinned and 0 <= summary.least <= 5 / density)
