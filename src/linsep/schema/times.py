"""A column that orders rows in time: numbers, dates, months or quarters."""

import re

import numpy as np

from linsep.arrays import Floats
from linsep.messages import at_row
from linsep.schema.cells import Cells, ColumnData, as_cells
from linsep.schema.columns import Column
from linsep.schema.dates import is_date
from linsep.schema.spelling import is_blank
from linsep.schema.values import days_of, numbers_of

_YEAR, _PART = r"(?P<year>(?:19|20)\d\d)", r"(?P<part>0?[1-9]|1[0-2]|Q[1-4])"
_PERIODS = re.compile(rf"{_YEAR}(?:[-/ ]|(?=Q)){_PART}"), re.compile(rf"{_PART}[-/. ]{_YEAR}")


def times_of(data: ColumnData, column: Column) -> Floats:
    if (times := _periods(cells := as_cells(data))) is None:
        advice = ("A time must be a number, or a date such as 2024-03-02 or 2024-03.",) * 2
        are_dates = any(is_date(str(each)) for each in cells.values[:20])
        times = days_of(data, column) if are_dates else numbers_of(data, column, advice=advice)
    for row in np.flatnonzero(np.isnan(times))[:1]:
        raise at_row(row).error("its time in {!r} is missing.", column.name)
    return times


def _periods(cells: Cells) -> Floats | None:
    """Months or quarters, if all are such. 03.2020 can have been read as the number 3.202."""
    times = []
    for value in cells.values:
        text = f"{value:.4f}" if isinstance(value, float) else str(value).strip().upper()
        match = _PERIODS[0].fullmatch(text) or _PERIODS[1].fullmatch(text)
        if match is None and not is_blank(value):
            return None
        times.append(12 * int(match["year"]) + int(match["part"].lstrip("Q")) if match else np.nan)
    return cells.spread(times, np.float64)
