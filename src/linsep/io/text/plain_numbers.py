"""The cells that have one reading, and that Polars can parse. All others stay text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from linsep.schema.numerals import parse_numeral
from linsep.schema.spelling import MISSING

_WHOLE = r"[-+]?(?:0|[1-9][0-9]{0,14})"
_PLAIN = {
    None: _WHOLE,
    ".": rf"(?:{_WHOLE}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]+)?|nan|NaN",
    ",": rf"{_WHOLE}(?:,[0-9]+)?(?:[eE][-+]?[0-9]+)?",
}
# These are for a column's cells, each followed by a zero byte.
_COLUMN = {mark: re.compile(rf"(?: *+(?:{plain})?\0)*+") for mark, plain in _PLAIN.items()}
BYTES = re.compile(r"(?:(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\0)++")
INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})\0)++")
LONG_INTEGERS = re.compile(r"\0*+(?:(?:0|-?[1-9][0-9]{0,18})\0++)++")
TRUTHS = re.compile(r"\0*+(?:(?:true|false)\0++)++", re.I)


class Plain(NamedTuple):
    """What a sample of a column shows."""

    mark: str | None  # None for whole numbers
    gap: str | None = None  # what stands for one


def plain_kind(text: str, gap: str | None = None) -> Plain | None:
    mark = "," if "," in text else "."
    if (end := _COLUMN[mark].match(text).end()) == len(text):  # type: ignore[union-attr]
        is_whole = mark not in text and _COLUMN[None].fullmatch(text)
        return Plain(None if is_whole else mark, gap) if text.strip("\0 ") else None
    if gap is None and (gap := text[end : text.index("\0", end)]).strip().lower() in MISSING:
        return plain_kind("\0".join(cell for cell in text.split("\0") if cell != gap), gap)
    return None


def shown_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark that the first numerals leave no doubt of."""
    for cell in cells:
        if (numeral := parse_numeral(cell)) is None and cell.strip().lower() not in MISSING:
            break
        if numeral and numeral.mark and numeral.if_grouped is None:
            return numeral.mark
    return None


def parse_plain(column: pl.Series, mark: str | None) -> pl.Series:
    """As numbers if all its cells are plain or missing, and otherwise as it is."""
    cells, pattern = column, f"^(?:{_PLAIN[mark]})$"
    if not (is_plain := cells.str.contains(pattern)).all():
        cells = cells.str.strip_chars()
        others = cells.filter(~(is_plain := cells.str.contains(pattern))).unique()
        if len(others) > len(MISSING) or not MISSING.issuperset(map(str.lower, others)):
            return column
    if not is_plain.any():
        return column
    return (cells.str.replace(",", ".", literal=True) if mark == "," else cells).cast(
        pl.Float64, strict=False
    )
