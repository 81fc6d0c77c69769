"""Dates as days since 1970. Training settles what a column's spelling leaves open."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta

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
    if len(text) < 6 or (match := _DATE.fullmatch(text.strip().lower())) is None:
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


def is_date(text: str) -> bool:
    return _parse(text) is not None and any(
        days_from_text(text, order) is not None for order in ("dmy", "mdy")
    )


def shown_order(text: str) -> str | None:
    """The order of day and month, if only one makes this a date."""
    if (parsed := _parse(text)) is None or not parsed[0]["either"]:
        return None
    first, second = map(int, parsed[2])
    return None if (first > 12) == (second > 12) else "dmy" if first > 12 else "mdy"


def short_years(texts: Iterable[str]) -> Iterator[int]:
    return (int(each[1]) for each in map(_parse, texts) if each and len(each[1]) == 2)


def first_year_for(years: Collection[int]) -> int:
    """Years of birth can run across the usual cut. It then moves to where they leave a gap."""
    cut = USUAL_FIRST_YEAR % 100
    if not all(any(start <= year < start + 10 for year in years) for start in (cut - 10, cut)):
        return USUAL_FIRST_YEAR
    cuts = sorted(range(10, 51), key=lambda cut: abs(cut - 30))
    return 1900 + max(cuts, key=lambda cut: min(abs(year + 0.5 - cut) for year in years))
