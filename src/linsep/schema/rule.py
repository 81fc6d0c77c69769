"""The one rule from a column's summary to its place in the schema."""

import re
from collections import Counter
from collections.abc import Hashable

from linsep.schema import dates
from linsep.schema.columns import Column
from linsep.schema.identifiers import MANY, is_identifier, is_name
from linsep.schema.summary import Summary
from linsep.schema.words import UNSPACED, count_words

PROSE_WORDS = 3
FEW_SENTENCES, _SENTENCE_WORDS = 5, 6
_VARIED_NUMBERS, _VARIED_WORDS = 8, 4
_TEXT_NAME = re.compile(r"(?i)(.*[\W_])?(text|message|sentence|review|comment|description|body)s?")
_HAS_WORDS = re.compile(rf"\S\s+\S|[{UNSPACED}]{{2}}")


def decide(
    name: Hashable,
    summary: Summary,
    asked: str | None = None,
    *,
    declared: str | None = None,
    is_key: bool = False,
    date_order: str | None = None,
) -> Column:
    """`asked` is a role that overrules the cells. `declared` is the type that came with them.

    That is "category" or "string". Under a key, strings are categories unless they clearly are not.
    """
    found = _role(name, summary, declared, is_key)
    role = asked or found
    column = Column(name, role, is_verbatim="category" in (asked, declared))
    if role == "number" and summary.counts["spelled"]:
        return column._replace(decimal=summary.decimal)
    if role == "date":
        orders = summary.date_orders
        order = date_order or max(sorted(orders), key=orders.__getitem__, default=None)
        return column._replace(
            date_order=order, first_year=dates.first_year_for(summary.short_years)
        )
    is_shared = summary.n_distinct < 0.95 * summary.n_filled
    if found == "identifier" and role in ("identifier", "ignored") and is_shared:
        return column._replace(is_shared=True)
    return column


def holds_numbers(summary: Summary) -> bool:
    """Words among measurements are slips, but not among a few codes such as "2, 3, more"."""
    counts = summary.counts
    n_numbers, n_words = counts["number"], summary.n_filled - counts["number"]
    if counts["truth"] == n_words > 0 and float(summary.numbers) <= 2 and not counts["fraction"]:
        return True
    if not n_numbers or (counts["code"] and not counts["fraction"]):
        return False
    if n_words <= (max(1, n_numbers // 10) if n_numbers > 1 else 0):
        return True
    is_varied = float(summary.numbers) >= _VARIED_NUMBERS and float(summary.others) < _VARIED_WORDS
    return (bool(counts["fraction"]) or is_varied) and n_words <= n_numbers


def _role(name: Hashable, summary: Summary, declared: str | None, is_key: bool) -> str:
    if not summary.n_filled:
        return "category" if is_key else "empty"
    if declared is None and _holds_dates(summary):
        return "date"
    if declared is None and holds_numbers(summary) and (not is_key or _is_quantity(summary)):
        return "identifier" if is_identifier(name, summary, True, is_key) else "number"
    is_identifying = is_identifier(name, summary, False, is_key)
    is_own_name = is_identifying and is_name(name, summary.sample)
    if declared != "category" and not is_own_name and _holds_text(name, summary, is_key):
        return "text"
    return "identifier" if is_identifying else "category"


def _length(summary: Summary) -> float:
    """Of the usual string, in words."""
    sample = summary.sample
    return sum(map(count_words, sample)) / max(len(sample), 1)


def _holds_dates(summary: Summary) -> bool:
    """Whether nearly all cells are. The few others are then errors, not categories."""
    if not (sample := summary.sample):
        return summary.counts["date"] > 0
    allowed = max(1, len(sample) // 11) if len(sample) > 3 else 0
    misses = (text for text in sample if not dates.is_date(text))
    return len(list(zip(misses, range(allowed + 1), strict=False))) <= allowed


def _is_quantity(summary: Summary) -> bool:
    """Under a key, a few numerals such as "1" and "2" are usually meant as categories."""
    counts = summary.counts
    least = min(_VARIED_NUMBERS, counts["number"]) if counts["fraction"] else MANY
    return counts["number"] > counts["spelled"] or float(summary.numbers) >= least


def _holds_text(name: Hashable, summary: Summary, is_key: bool) -> bool:
    sample, n_distinct = summary.sample, summary.n_distinct
    is_named = bool(_TEXT_NAME.fullmatch(str(name)))
    n_phrases = sum(count for text, count in Counter(sample).items() if _HAS_WORDS.search(text))
    # Whatever else it holds, sentences that do not repeat must not be stored as categories.
    once = [text for text, count in Counter(sample).items() if count == 1]
    n_sentences = sum(count_words(text) >= _SENTENCE_WORDS for text in once)
    if n_sentences >= max(FEW_SENTENCES, len(set(sample)) / 3):
        return True
    if not sample or 2 * n_phrases < len(sample):
        return is_named and n_distinct >= MANY and not is_key
    length = _length(summary)
    if is_key and (length <= PROSE_WORDS or n_distinct < MANY):  # as the word pairs of a tagger
        return False
    is_varied = n_distinct > min(summary.n_filled / 2, 1000) and (length >= 3 or n_distinct >= MANY)
    return is_varied or is_named or length >= (5 if any(" " in text for text in sample) else 7)
