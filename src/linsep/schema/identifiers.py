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
from linsep.schema.words import count_words

MANY = 20  # fewer values show nothing
_SMALL_STUDY = 8  # people
FIRST_ROWS = 256  # enough for `may_be_numbering`

# These are for a name's words, in lower case and with single spaces between them.
_PEOPLE = "user|customer|client|patient|subject|subj|participant|respondent|person|member|employee"
_PEOPLE += "|student"
_THINGS = "account|order|session|item|product|movie|invoice|ticket|case|record|serial|phone|row"
_NUMBER = "id|no|nr|num|number|key|code|ref"
_PERSON = re.compile(rf"(.* )?({_PEOPLE}) ?({_NUMBER}|name)|(id )?({_PEOPLE})")
_ID = re.compile(rf"(.* )?(u|gu|uu)?id|(.* )?({_THINGS}) ?({_NUMBER})|id ({_THINGS})")
_IN_STUDY = re.compile(rf"(.* )?({_PEOPLE}) ?id|patient|subject|subj|participant|respondent")
_UNIQUE_ID = re.compile(  # "#" has no words
    r"id .*|unnamed [\d ]+|level 0|rownames|column 1|index level \d|"
    r"|(policy|passenger|sample|transaction|application|loan|claim) ?(id|no|nr|number)"
)
_COUNTER = re.compile(r"n|s? ?no|nr|idx|index|key|obs|row|serial")
_TELLING = re.compile("|".join(each.pattern for each in (_PERSON, _ID, _UNIQUE_ID, _COUNTER)))
# These can run as evenly as a counter does.
_QUANTITY = re.compile(
    r"x|t|(.* )?(age|tenure|year|month|week|day|hour|minute|second|time|date|duration|price|cost"
    r"|amount|income|score|size|dose|rank|level|value|length|width|height|weight|mass|depth|distance"
    r"|angle|speed|rpm|temp|temperature|pressure|voltage|frequency|percent)s?( .*)?"
)
_PATH = re.compile(r"\.{0,2}[^./\\]{0,40}([/\\][^./\\]{1,80})+\.[a-z]\w{1,3}", re.I)  # not a URL
_FORM = re.compile(r"\S+@\S+\.\w+|[0-9a-f-]{16,}|[a-z]{1,8}[-_]?\d{3,}", re.I)


def _words(name: Hashable) -> str:
    """customerID, customer_id and Customer Id. all have the same. So has pandas' customer_id_x."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=id)_[xy]$", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def has_telling_name(name: Hashable) -> bool:
    return bool(_TELLING.fullmatch(_words(name)))


def is_name(name: Hashable, sample: list[str]) -> bool:
    """Whether values that identify do so even if they have several words, as "Mazda RX4" has."""
    if _words(name) == "subject":  # unless they are e-mails'
        return _are_codes(sample)
    is_short = sum(map(count_words, sample)) <= 3 * len(sample)
    return (is_short and has_telling_name(name)) or all(map(_PATH.fullmatch, sample))


def _are_codes(sample: list[str]) -> bool:
    return all(len(each.split()) <= 2 and any(map(str.isdigit, each)) for each in sample)


def may_be_numbering(first_rows: Array, n_rows: int) -> Booleans:
    """For each column of numbers, whether it is worth a summary. Few in a wide table are."""
    ordered = np.sort(first_rows := first_rows.astype(np.float64), axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        is_whole = ~(np.floor(ordered) < ordered).any(axis=0)
        is_distinct = (np.diff(ordered, axis=0) == 0).sum(axis=0) <= len(ordered) / 20
        rises = (np.diff(first_rows, axis=0) <= 0).sum(axis=0) <= len(ordered) / 20
        is_wide = np.fmax.reduce(ordered, axis=0) - ordered[0] > 2 * n_rows
    return is_whole & (rises | (is_distinct & ~is_wide))


def is_identifier(name: Hashable, summary: Summary, is_number: bool, is_key: bool = False) -> bool:
    """Named features are often nearly unique, so under a key that alone is not enough."""
    n_rows, n_distinct, words, sample = (
        summary.n_filled,
        summary.n_distinct,
        _words(name),
        summary.sample,
    )
    if n_rows < (MANY if is_key else 3) or (is_number and summary.counts["fraction"]):
        return False
    is_unique, is_many = n_distinct >= 0.95 * n_rows, n_distinct >= MANY
    # With more rows for each value than there are values, it is a category that can be learnt.
    is_spread = is_many and n_distinct**2 >= n_rows
    is_coded = is_number or _are_codes(sample)
    if _PERSON.fullmatch(words) and (is_coded or words not in ("subject", "subject name")):
        return is_unique or n_distinct >= (
            _SMALL_STUDY if is_coded and _IN_STUDY.fullmatch(words) else MANY
        )
    if (_ID.fullmatch(words) and (is_unique or is_spread)) or (
        _UNIQUE_ID.fullmatch(words) and is_unique
    ):
        return True
    is_index = bool(_UNIQUE_ID.fullmatch(words)) or name in ("index", "idx")
    is_named_counter = is_index or bool(_COUNTER.fullmatch(words)) or name == "X"
    if is_number:
        # Sampling thins an index, or repeats it.
        is_drawn = is_unique or 2 * n_distinct > max(n_rows, summary.most - summary.least)
        if is_index and is_drawn and n_distinct >= 5 * MANY:
            return True
        return _is_numbering(summary, is_named_counter) and (
            is_named_counter or not _QUANTITY.fullmatch(words)
        )
    if is_key or n_rows < MANY:
        return is_unique and is_named_counter
    return is_unique or (is_spread and bool(sample) and all(map(_FORM.fullmatch, sample)))


def _is_numbering(summary: Summary, is_named: bool) -> bool:
    counts, n_rows, n_distinct = summary.counts, summary.n_filled, summary.n_distinct
    span = summary.most - summary.least + 1
    if not span > 0:
        return False
    density = n_distinct / span
    if is_named and n_distinct >= 0.95 * n_rows and density > 0.5:
        return True
    if n_distinct < MANY:
        return False
    # It starts again where files were joined. Without a name, that is as likely a grid of settings.
    if counts["by one"] >= 0.99 * counts["step"] > 0 and (is_named or n_rows <= 2 * n_distinct):
        return True
    # Measurements in a range would repeat by chance, as birthdays do. Numbers given out do not.
    by_chance = n_rows + span * math.expm1(-n_rows / span)
    if n_rows - n_distinct > (by_chance - 10) / 4:
        return False
    is_thinned = density >= (0.25 if counts["rise"] == counts["step"] else 0.5)
    return density >= 0.9 or (is_thinned and 0 <= summary.least <= 5 / density)
