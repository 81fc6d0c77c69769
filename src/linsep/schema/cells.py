"""`Cells`: a column of anything but plain numbers, with each distinct value held once."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers

FEW_VALUES = 4
_SAMPLE = 100
_FEW_ROWS = 5000  # for these, Python's own hashing is quicker than a call to a frame library


@dataclass(frozen=True)
class Cells:
    """Whatever is decided about a value is decided once, however many rows have it."""

    values: list[Any]  # strings, numbers, dates and tuples, and None for what is missing
    codes: Integers  # each row's place in `values`

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Cells":
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
        return cls.coded(places, codes)

    @classmethod
    def coded(cls, values: Iterable[Any], codes: Integers) -> "Cells":
        return cls([each if type(each) is str else _plain(each) for each in values], codes)

    @classmethod
    def of_polars(cls, series: Any) -> "Cells":
        """It keeps clear of Polars' threads, which a forked process lacks."""
        import polars as pl

        if series.dtype == pl.Int64 and not series.has_nulls():
            return as_cells(series.to_numpy())
        if len(series) < _FEW_ROWS or not holds_strings(series):
            return cls.of(series.to_list())
        if series.dtype == pl.String:
            sample = series.gather_every(len(series) // _SAMPLE).to_list()
            if len(values := list(dict.fromkeys(sample))) > 0.9 * len(sample):  # as free text is
                return cls.of(series.to_list())
            if (cells := cls._of_few(series, values)) is not None:
                return cells
        categories = series.cast(pl.Categorical) if series.dtype == pl.String else series
        numbers = categories.to_physical().to_numpy()
        if series.has_nulls():
            numbers = np.nan_to_num(numbers.astype(np.float64), nan=-1).astype(np.int64) + 1
        rows = np.full(int(numbers.max()) + 1, -1, np.int32)
        rows[numbers] = np.arange(len(numbers), dtype=np.int32)
        codes = (np.cumsum(rows >= 0, dtype=np.int32) - 1).take(numbers)
        return cls(series.gather(rows[rows >= 0]).to_list(), codes)

    @classmethod
    def _of_few(cls, series: Any, values: list[Any]) -> "Cells | None":
        """Comparing with each of a few strings, as labels often are, is quicker than hashing."""
        if len(values) > FEW_VALUES or series.has_nulls():
            return None
        matches = [series == value for value in values]
        if sum(counts := [each.sum() for each in matches]) < len(series):
            return None
        codes = np.zeros(len(series), np.uint8)
        for code, each in enumerate(matches[1:], 1):
            codes += each.to_numpy() * np.uint8(code)
        vars(cells := cls(values, codes))["counts"] = counts
        return cells

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Cells":
        """Without the values that these rows lack."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Cells([self.values[code] for code in used.tolist()], codes)

    @cached_property
    def counts(self) -> list[int]:
        return np.bincount(self.codes, minlength=len(self.values)).tolist()

    def spread(self, results: Any, dtype: Any = None) -> Array:
        """For each row, the result for its value."""
        return np.asarray(results, dtype).take(self.codes)

    def first(self, is_wanted: Iterable[bool]) -> tuple[int, Any] | None:
        """The first row whose value is wanted, and that value."""
        if not np.any(flags := is_wanted if isinstance(is_wanted, np.ndarray) else list(is_wanted)):
            return None
        row = int(self.spread(flags).argmax())
        return row, self.values[self.codes[row]]


# An array holds numbers, booleans or dates, with NaN or NaT for what is missing.
ColumnData = Array | Cells


def holds_strings(series: Any) -> bool:
    import polars as pl

    return isinstance(series.dtype, pl.String | pl.Categorical | pl.Enum)


def as_cells(data: ColumnData) -> Cells:
    if isinstance(data, Cells):
        return data
    if (
        data.dtype.kind in "iu"
        and data.dtype != np.uint64
        and len(data)
        and int(data.max()) - (least := int(data.min())) < len(data)
    ):
        is_used = (
            np.bincount(offsets := np.subtract(data, least, dtype=np.intp)) > 0
        )  # no need to sort
        return Cells(
            (np.flatnonzero(is_used) + least).tolist(),
            (np.cumsum(is_used, dtype=np.int32) - 1).take(offsets),
        )
    values, codes = np.unique(data, return_inverse=True)
    if data.dtype.kind == "M":
        return Cells([None if np.isnat(each) else _date_name(each) for each in values], codes)
    return Cells.coded(values.tolist(), codes)


def _date_name(moment: Any) -> str:
    return str(np.datetime_as_string(moment, "auto"))


def _plain(cell: Any) -> Any:
    """A time of day in seconds, and anything exotic, such as an interval, by its name."""
    if isinstance(cell, np.generic) and cell.dtype.kind in "biufU":
        cell = cell.item()
    if isinstance(cell, datetime.time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, Number | datetime.date):
        return cell if cell == cell else None
    return cell if isinstance(cell, tuple | None) else str(cell)
