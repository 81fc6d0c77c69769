"""Dates as days since 1970. Training settles what a column's spelling leaves open."""

import contextlib
import re
from collections.abc import Collection, Hashable
from datetime import UTC, datetime, timedelta

import numpy as np

from linsep.arrays import Array, Floats
from linsep.checks import RowError
from linsep.encoding.spelling import is_blank
from linsep.encoding.tallies import Tally

DATE_ORDERS = (None, "dmy", "mdy")
USUAL_FIRST_YEAR = 1969  # as in POSIX
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SHORT_NAME = rf"(?:{'|'.join(_MONTHS)})"
_NAME = rf"{_SHORT_NAME}[a-z]{{0,6}}\.?"
_DAY, _YEAR, _GAP = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:\d{4}|\d\d)", r"(?:[-/]|\. ?)"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? +)?"
    rf"(?:(?P<iso>\d{{4}}(?:{_GAP}\d\d?{_GAP}\d\d?|年\d\d?月\d\d?日))"
    rf"|(?P<either>\d\d?{_GAP}\d\d?{_GAP}{_YEAR})"
    rf"|(?P<named>(?:(?:{_DAY}[-. ]+{_NAME}|{_NAME} +{_DAY}),?[- ]+|{_DAY}/?{_SHORT_NAME}/?)"
    rf"{_YEAR}))"
    r"(?:[t ,:]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt)?"
    r"(?:(?P<zone>[-+]\d\d?)(?::?(?P<zone_minute>\d\d))?)?)?"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _parse(text: str) -> tuple[re.Match[str], str, list[str]] | None:
    """The match, the year, and the date's other numbers."""
    if (match := _DATE.fullmatch(text.strip().lower())) is None:
        return None
    numbers = re.findall(r"\d+", match["iso"] or match["either"] or match["named"])
    return match, numbers.pop(0 if match["iso"] else -1), numbers


def days_from_text(text: str, order: str, first_year: int = USUAL_FIRST_YEAR) -> float | None:
    """None if this is no date."""
    if (parsed := _parse(text)) is None:
        return None
    match, digits, numbers = parsed
    year = int(digits) if len(digits) == 4 else first_year + (int(digits) - first_year) % 100
    if match["named"]:
        day = int(numbers[0])
        month = 1 + next(at for at, name in enumerate(_MONTHS) if name in match["named"])
    else:
        day, month = map(int, numbers if match["either"] and order == "dmy" else numbers[::-1])
    hours = int(match["hour"] or 0)
    hours = hours % 12 + 12 * (match["half"] == "pm") if match["half"] else hours
    zone = match["zone"] or "+0"
    minutes = (
        int(match["minute"] or 0) - 60 * int(zone) - int(zone[0] + (match["zone_minute"] or "0"))
    )
    try:
        moment = datetime(year, month, day, hours, tzinfo=UTC)
    except ValueError:
        return None
    return (
        moment - _EPOCH + timedelta(minutes=minutes, seconds=float(match["second"] or 0))
    ) / timedelta(1)


def are_dates(texts: list[str]) -> bool:
    """Whether nearly all of a sample are. The few others are then errors, not categories."""
    texts = [text for text in texts if not is_blank(text)]
    n_dates = sum(
        any(days_from_text(text, order) is not None for order in ("dmy", "mdy")) for text in texts
    )
    return n_dates > 0 and len(texts) - n_dates <= (max(1, n_dates // 10) if n_dates > 2 else 0)


def find_order(name: Hashable, cells: Array) -> str | None:
    """ "dmy" or "mdy" if only that order reads the column, and None if it makes no difference."""
    unsure = None
    for row, cell in enumerate(cells.tolist() if cells.dtype.kind in "OU" else ()):
        if isinstance(cell, str) and not cell[:4].isdigit():
            day_first, month_first = days_from_text(cell, "dmy"), days_from_text(cell, "mdy")
            if (day_first is None) != (month_first is None):
                return "mdy" if day_first is None else "dmy"
            if unsure is None and day_first != month_first:
                unsure = row
    if unsure is not None:
        raise RowError(
            f"In column {name!r}, {cells[unsure]!r} could have the day or the month first. Put the "
            "year first, or train with date_order='dmy' or date_order='mdy'.",
            unsure,
        )
    return None


def shown_calendar(cells: Array) -> Tally:
    """The order and the two-digit years that a part of a column shows. Others may show more."""
    order = None
    with contextlib.suppress(RowError):
        order = find_order("", cells)
    texts = set(cells.tolist()) if cells.dtype.kind in "OU" else ()
    found = (_parse(each) for each in texts if isinstance(each, str) and not each[:4].isdigit())
    years = Tally({int(each[1]): 1 for each in found if each and len(each[1]) == 2})
    return Tally(orders=Tally({order: 1}), years=years)


def first_year_for(years: Collection[int]) -> int:
    """Years of birth can run across the usual cut. It then moves to where they leave a gap."""
    cut = USUAL_FIRST_YEAR % 100
    if not all(any(start <= year < start + 10 for year in years) for start in (cut - 10, cut)):
        return USUAL_FIRST_YEAR
    cuts = sorted(range(10, 51), key=lambda cut: abs(cut - 30))
    return 1900 + max(cuts, key=lambda cut: min(abs(year + 0.5 - cut) for year in years))


def to_days(name: Hashable, cells: Array, order: str | None, first_year: int) -> Floats:
    """NaN where a date is missing."""
    if cells.dtype.kind == "M":
        return (cells - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    order = order or find_order(name, cells) or "dmy"
    values = cells.tolist()
    days = {
        each: np.nan if is_blank(each) else days_from_text(str(each), order, first_year)
        for each in set(values)
    }
    for row, cell in enumerate(values):
        if days[cell] is None:
            is_swapped = days_from_text(str(cell), "mdy" if order == "dmy" else "dmy") is not None
            first = f" with the {'day' if order == 'dmy' else 'month'} first" * is_swapped
            message = f"Column {name!r} holds dates{first}, but {cell!r} in row {row} is none."
            raise RowError(message, row)
    return np.array([days[cell] for cell in values], np.float64)
