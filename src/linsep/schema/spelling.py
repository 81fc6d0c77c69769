"""When two pieces of text mean the same, and when one means nothing."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

MISSING = frozenset(
    (
        *("", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "nil", "\\n"),
        *("?", "-", "\u2013", "\u2014", "."),
    )
)
FAILED_FORMULAS = frozenset(
    ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
)
_BLANKS = MISSING | FAILED_FORMULAS


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in _BLANKS)


def fold(text: str) -> str:
    """What is left of a name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def spelling_key(text: str) -> str:
    """Equal for the spellings of one category or label. A final full stop does not count."""
    folded = fold(text)
    return folded.removesuffix(".").rstrip() or folded


def commonest_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each text that is only another spelling of others, the commonest of them."""
    commonest: dict[str, str] = {}
    spellings = {
        each: commonest.setdefault(spelling_key(each), each)
        for each in sorted(counts, key=lambda each: (-counts[each], each))
    }
    return {each: common for each, common in spellings.items() if each != common}


def _bare(name: str) -> str:
    """Some readers keep the sign of a comment that a header starts with."""
    return fold(name).removeprefix("#").lstrip() or name


class Names:
    """Finds a column or key by its name, or else by the one that differs only in case or spaces."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self.positions = {name: position for position, name in enumerate(names)}

    def find(self, name: Hashable) -> int | None:
        if (position := self.positions.get(name)) is None and isinstance(name, str):
            return self._folded.get(_bare(name))
        return position

    @cached_property
    def _folded(self) -> dict[str, int]:
        pairs = [(_bare(name), at) for name, at in self.positions.items() if isinstance(name, str)]
        uses = Counter(name for name, _ in pairs)
        return {name: at for name, at in pairs if uses[name] == 1}
