"""Dates as days since 1970. Which way round a column writes them is decided once, in training."""

import contextlib
import re
from collections.abc import Hashable
from datetime import UTC, datetime, timedelta

import numpy as np

from linsep.arrays import Array, Floats
from linsep.checks import RowError

DATE_ORDERS = (None, "dmy", "mdy")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?P<iso>\d{{4}}[-/.]\d\d?[-/.]\d\d?)|(?P<either>\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d))"
    rf"|(?P<named>(?:{_DAY}[-. ]+{_NAME}|{_NAME} +{_DAY}),?[- ]+(?:\d{{4}}|\d\d)))"
    r"(?:[t ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|(?P<zone>[-+]\d\d)(?::?(?P<zone_minute>\d\d))?)?)?"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BLANKS = ("", "na", "n/a", "nan", "nat", "null", "none", "?", "-", "#n/a")


def days_from_text(text: str, order: str) -> float | None:
    """None if this is no date."""
    if (match := _DATE.fullmatch(text.strip().lower())) is None:
        return None
    numbers = re.findall(r"\d+", match["iso"] or match["either"] or match["named"])
    year = int(numbers[0 if match["iso"] else -1])
    if match["named"]:
        day, month = (
            int(numbers[0]),
            1 + next(at for at, name in enumerate(_MONTHS) if name in match["named"]),
        )
    elif match["iso"]:
        month, day = map(int, numbers[1:])
    else:
        day, month = map(int, numbers[:2] if order == "dmy" else numbers[1::-1])
    if year < 100:
        year += 2000 if year < 69 else 1900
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


def is_blank(cell: object) -> bool:
    return (
        cell is None or cell != cell or (isinstance(cell, str) and cell.strip().lower() in _BLANKS)
    )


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
            f"In column {name!r}, {cells[unsure]!r} could have the day or the month first. Say "
            "which with date_order='dmy' or date_order='mdy'.",
            unsure,
        )
    return None


def shown_order(cells: Array) -> str | None:
    """`find_order`, for a part of a column: other parts may show what this one does not."""
    with contextlib.suppress(RowError):
        return find_order("", cells)
    return None


def to_days(name: Hashable, cells: Array, order: str | None) -> Floats:
    """NaN where a date is missing."""
    if cells.dtype.kind == "M":
        return (cells - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    order = order or find_order(name, cells) or "dmy"
    values = cells.tolist()
    days = {
        each: np.nan if is_blank(each) else days_from_text(str(each), order) for each in set(values)
    }
    for row, cell in enumerate(values):
        if days[cell] is None:
            raise RowError(f"Column {name!r} holds dates, but {cell!r} in row {row} is none.", row)
    return np.array([days[cell] for cell in values], np.float64)
