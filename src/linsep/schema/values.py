"""Reads cells as their column in the schema says. Training and prediction both come this way."""

import contextlib
import math
import re
from numbers import Number
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.messages import Message, at_row
from linsep.schema import dates
from linsep.schema.cells import Cells, ColumnData
from linsep.schema.columns import Column
from linsep.schema.forms import Forms
from linsep.schema.numerals import TRUTHS, parse_numeral, seem_grouped
from linsep.schema.spelling import is_blank

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?", re.ASCII)
_EXCEL_DAYS, _EXCEL_1970 = (
    (10_000, 100_000),
    25_569,
)  # 1927 to 2173, so that no year is taken for one
MEND_OR_DECLARE = Message("Mend the cell, or name the column in `categorical=...` or `ignore=...`.")
_CONVERT = Message("Convert the column to numbers.")


class NotANumber(Exception):
    """Its argument says why, for a caller who knows the row."""


def number_of(cell: Any, column: Column, marks: str = ",") -> float:
    """NaN for a gap. Without a decimal mark for the column, these `marks` are in doubt."""
    if isinstance(cell, Number):
        return float(cell)  # type: ignore[arg-type]
    if is_blank(cell):
        return math.nan
    if (numeral := parse_numeral(text := str(cell))) is None:
        if (truth := TRUTHS.get(text.strip().lower())) is not None:
            return truth
        raise NotANumber("is not a number, but the column holds numbers")
    if numeral.if_grouped is not None and column.decimal is None and str(numeral.mark) in marks:
        what = "comma" if numeral.mark == "," else "point"
        raise MarkInDoubt(f"could have a decimal {what} or a thousands separator")
    if math.isinf(numeral.value):
        raise NotANumber("is infinite, which no model can use")
    return numeral.under(column.decimal or ".")


class MarkInDoubt(NotANumber):
    pass


def refusal(
    error: NotANumber,
    cell: Any,
    column: Column,
    row: int,
    advice: tuple[str, str] = (MEND_OR_DECLARE, _CONVERT),
) -> ValueError:
    """`advice` is for a stray word, and for a mark in doubt."""
    shown = cell[:200] if isinstance(cell, str) else cell
    own = advice[isinstance(error, MarkInDoubt)]
    return at_row(row).error("in column {!r}, {!r} {}. {}", column.name, shown, error, own)


def numbers_of(
    data: ColumnData,
    column: Column,
    marks: str = ",",
    advice: tuple[str, str] = (MEND_OR_DECLARE, _CONVERT),
) -> Floats:
    if not isinstance(data, Cells):
        if data.dtype.kind == "M":
            raise ValueError(f"Column {column.name!r} held numbers in training, but holds dates.")
        return data.astype(np.float64)

    if column.decimal is None and seem_grouped(data.values[:200]):
        marks = ",."

    def read(cell: Any) -> float:
        try:
            return number_of(cell, column, marks)
        except NotANumber:
            return math.inf

    numbers = (forms := Forms(data.values)).numbers(read)
    for row, cell in filter(None, [data.first(np.isinf(numbers))]):
        try:
            number_of(cell, column, marks)  # an infinite float passes, for the caller to judge
        except NotANumber as error:
            raise refusal(error, cell, column, row, advice) from None
    is_percent = forms.of_values.spread(["%" in str(each) for each in forms.of_values.values], bool)
    # Beside 10% and 20%, 0.125 is plainly 12.5%. But so may 12.5 be.
    largest = np.fmax.reduce(abs(numbers[is_percent]), initial=0)
    would_fit = (max(1, 5 * largest) < abs(numbers)) & (abs(numbers) <= 200 * largest)
    if first := data.first(would_fit & ~is_percent):
        template = (
            "in column {!r}, {!r} lacks the % that others have. Write it in all cells or none."
        )
        raise at_row(first[0]).error(template, column.name, first[1])
    return data.spread(numbers)


def days_of(data: ColumnData, column: Column) -> Floats:
    """Since 1970, with NaN where a date is missing."""
    if not isinstance(data, Cells):
        if data.dtype.kind == "M":
            return (data - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return days_of(Cells.of(data.tolist()), column)
    texts = [None if is_blank(cell) else str(cell) for cell in data.values]
    if all(text is None or _ISO_DATE.fullmatch(text) for text in texts):
        with contextlib.suppress(ValueError):  # such as 30 February, which is refused below
            return data.spread(days_of(np.array(texts, "datetime64[us]"), column))
    order = column.date_order or _order_in(data, column)
    days = [math.nan if text is None else _day_of(text, order, column) for text in texts]
    if first := data.first(each is None for each in days):
        row, cell = first
        which = f" with the {'day' if order == 'dmy' else 'month'} first" * dates.is_date(str(cell))
        raise at_row(row).error(
            "column {!r} holds dates{}, but {!r} is none.", column.name, which, cell
        )
    return data.spread(days, np.float64)


def _day_of(text: str, order: str, column: Column) -> float | None:
    if (days := dates.days_from_text(text, order, column.first_year)) is not None:
        return days
    numeral = parse_numeral(text)  # Excel shows its count of days once a cell loses its format
    is_day = numeral is not None and _EXCEL_DAYS[0] <= numeral.value < _EXCEL_DAYS[1]
    return numeral.value - _EXCEL_1970 if numeral and is_day else None


def _order_in(cells: Cells, column: Column) -> str:
    """Where training left the order of day and month open, these cells must show it or not care."""
    texts = [
        each if isinstance(each, str) and not each[:4].isdigit() else "" for each in cells.values
    ]
    if order := next(filter(None, map(dates.shown_order, texts)), None):
        return order
    differs = (
        dates.days_from_text(each, "dmy") != dates.days_from_text(each, "mdy") for each in texts
    )
    if first := cells.first(differs):
        raise at_row(first[0]).error(
            "in column {!r}, {!r} could have the day or the month first. Put the year first, or "
            "train with `date_order='dmy'` or `date_order='mdy'`.",
            column.name,
            first[1],
        )
    return "dmy"
