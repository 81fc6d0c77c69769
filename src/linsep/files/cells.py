"""Turns columns of text into numbers, as people write them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import polars as pl

from linsep.encoding.spelling import MISSING, spelling_key

_MANY_NUMBERS, _MANY_WORDS = 8, 4
_AMBIGUOUS = r"^[-+]?[1-9]\d{{0,2}}[{}]\d{{3}}$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(<group>\d{3})+(<point>\d*)?$"
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*\d|\d\.?|\.\d+)([eE][-+]?\d+)?|[-+]?(nan|inf)", re.I)

# Makes an error from a message and the index of the cell that it is about.
Complaint = Callable[[str, int], ValueError]


def looks_like_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip(" $€£¥₹%\u00a0")))


def commonest_spellings(counts: dict[str, int]) -> dict[str, str]:
    """For each value that is another's but for case and spaces, the commonest of those."""
    commonest: dict[str, str] = {}
    spellings = {
        each: commonest.setdefault(spelling_key(each), each)
        for each in sorted(counts, key=lambda each: (-counts[each], each))
    }
    return {each: common for each, common in spellings.items() if each != common}


def is_missing(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(MISSING).fill_null(True)


def has_leading_zeros(cells: pl.Series) -> bool:
    """Whether these are codes, such as postcodes, that a number would not keep."""
    return bool(cells.str.contains(r"^0\d+$").any())


def shown_decimal_mark(cells: pl.Series) -> str | None:
    """The decimal mark that a column of numbers gives away. `1,500` and `1.500` give nothing."""
    cells = _undecorated(cells)
    if (
        2 * _matches(cells, r"^[-+]?[\d.,]+([eE][-+]?\d+)?$")
        <= len(cells) - is_missing(cells).sum()
    ):
        return None
    votes = {
        # The last mark in a number is its decimal mark, unless it could start a group of three.
        mark: _matches(cells, rf"^[-+]?[\d{other}]*[{mark}]\d+([eE][-+]?\d+)?$")
        - _matches(cells, _AMBIGUOUS.format(mark))
        + _matches(cells, rf"^[-+]?\d{{1,3}}([{other}]\d{{3}}){{2,}}$")
        for mark, other in (".,", ",.")
    }
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def has_ambiguous_marks(cells: pl.Series) -> bool:
    return _matches(_undecorated(cells), _AMBIGUOUS.format(".,")) > 0


def refuse_ambiguous_marks(cells: pl.Series, marks: str, complain: Complaint) -> None:
    plain = _undecorated(cells)
    if 2 * _matches(plain, r"^[-+]?[\d.,]+$") > len(cells) - is_missing(cells).sum():
        for index in plain.str.contains(_AMBIGUOUS.format(marks)).arg_true()[:1]:
            what = "comma" if "," in cells[index] else "point"
            raise complain(
                f"{cells[index]!r} could have a decimal {what} or a thousands separator. "
                "Name the decimal mark with --decimal , or --decimal .",
                index,
            )


def _matches(cells: pl.Series, pattern: str) -> int:
    return int(cells.str.contains(pattern).sum())


def _undecorated(cells: pl.Series) -> pl.Series:
    """Without currency, per cent and spaces between thousands, and with a plain minus sign."""
    cells = cells.str.replace_many(list("０１２３４５６７８９．，－"), list("0123456789.,-"))  # noqa: RUF001
    cells = cells.str.replace(r"^([\d.,]+)-$", "-$1")
    cells = cells.str.replace(r"^\((.*\d.*)\)$", "-$1").str.replace("\u2212", "-", literal=True)
    cells = cells.str.replace_all(r"[$€£¥₹]\s*|\s*[$€£¥₹%]", "")
    is_spaced = cells.str.contains(r"^[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d*)?$")
    return cells.str.replace_all(r"[\s'\u2019]", "").zip_with(is_spaced, cells)


def to_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Float64, with null for each cell that is not a number."""
    if decimal == ".":
        numbers = cells.cast(pl.Float64, strict=False)
        if not numbers.has_nulls():
            return numbers.fill_nan(None)
    group = "," if decimal == "." else "."
    plain = _undecorated(cells)
    is_grouped = plain.str.contains(
        _GROUPED.replace("<group>", f"[{group}]").replace("<point>", f"[{decimal}]")
    )
    plain = plain.str.replace_all(group, "", literal=True).zip_with(is_grouped, plain)
    numbers = plain.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
    return (numbers / 100).zip_with(cells.str.ends_with("%"), numbers).fill_nan(None)


def as_numbers_if_they_are(
    cells: pl.Series, decimal: str, must: bool, complain: Complaint, advice: str | None
) -> pl.Series:
    """The column as numbers if it `must` be or nearly all of it is, and otherwise as it is.

    Without `advice`, words among numbers are left for the caller to judge.
    """
    if not must and has_leading_zeros(cells):
        return cells
    numbers = to_numbers(cells, decimal)
    if numbers.has_nulls():
        for index in (strays := find_strays(cells, numbers))[:1]:
            if advice is None or not (must or Mixture.of(numbers, cells.gather(strays)).has_slips):
                return cells
            raise complain(not_a_number(cells[index], advice), index)
    for index in numbers.is_infinite().arg_true()[:1]:
        raise complain(f"{cells[index]!r} is infinite, which no model can use.", index)
    return numbers


def find_strays(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    return (numbers.is_null() & ~is_missing(cells)).arg_true()


def not_a_number(cell: str, advice: str) -> str:
    return f"{cell!r} is not a number, but the column holds numbers. {advice}"


@dataclass
class Mixture:
    """The numbers and the words in a column, or in several parts of one."""

    n_numbers: int
    n_words: int
    has_fractions: bool
    numbers: set[float]  # a few of the distinct ones
    words: set[str]

    @classmethod
    def of(cls, numbers: pl.Series, words: pl.Series) -> Self:
        numbers = numbers.drop_nulls().cast(pl.Float64)
        has_fractions = bool((numbers != numbers.floor()).any())
        few = set(numbers.unique()[:_MANY_NUMBERS]) if not has_fractions else set()
        return cls(len(numbers), len(words), has_fractions, few, set(words.unique()[:_MANY_WORDS]))

    def __iadd__(self, other: Self) -> Self:
        self.n_numbers += other.n_numbers
        self.n_words += other.n_words
        self.has_fractions |= other.has_fractions
        self.numbers = set(list(self.numbers | other.numbers)[:_MANY_NUMBERS])
        self.words = set(list(self.words | other.words)[:_MANY_WORDS])
        return self

    @property
    def has_slips(self) -> bool:
        """Words among measurements are slips, but not among a few codes such as "2, 3, more"."""
        if self.n_words <= (max(1, self.n_numbers // 10) if self.n_numbers > 1 else 0):
            return self.n_words > 0
        is_varied = len(self.numbers) >= _MANY_NUMBERS and len(self.words) < _MANY_WORDS
        return (self.has_fractions or is_varied) and self.n_words <= self.n_numbers
