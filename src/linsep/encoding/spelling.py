"""When two pieces of text mean the same, and when one means nothing: for frames and files alike."""

import re
import unicodedata

MISSING = (
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil"),
    *("?", "-", "\u2013", "\u2014", "."),
)
_BLANKS = frozenset((*MISSING, "nat"))
_NUMBER = re.compile(r"\s*[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")


def fold(text: str) -> str:
    """What is left of a name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def spelling_key(text: str) -> str:
    """Equal for the spellings of one category or label. A final full stop does not count."""
    folded = fold(text)
    return folded.removesuffix(".").rstrip() or folded


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower() in _BLANKS
    return cell is None or cell != cell


def spells_number(text: str) -> bool:
    """A plain number. With leading zeros it is a code."""
    return bool(_NUMBER.fullmatch(text))
