"""How a column of numbers, dates or categories becomes features."""

import datetime
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats
from linsep.checks import not_finite
from linsep.encoding import dates
from linsep.encoding.base import Feature, Options
from linsep.encoding.spelling import spelling_key, spells_number
from linsep.encoding.tabular import as_floats
from linsep.encoding.tallies import Tally, exact_sum

_NAMED_TYPES = (datetime.date, bytes)  # as categories they go by name, which a model file can hold


class ColumnEncoding(Protocol):
    """Learnt in three steps: `draft(name, options)`, a `tally` of each part, and `fitted`."""

    role: ClassVar[str]

    def tally(self, cells: Array, row_weights: Floats) -> Tally: ...

    def fitted(self, tally: Tally, options: Options) -> "ColumnEncoding | None":
        """None if the column is too rare to keep."""

    def features(self) -> list[Feature]: ...

    def encode(self, cells: Array) -> tuple[Any, int]:
        """A sparse matrix with a column for each feature, and how many features were unknown."""

    def grown(self, cells: Array) -> "ColumnEncoding": ...


@dataclass(frozen=True)
class NumberColumn:
    role: ClassVar[str] = "number"
    name: Hashable
    binarize: float | None = None
    mean: float | None = None  # stands in for a missing value; None makes one an error
    flags_missing: bool = False
    date_order: str | None = None

    @classmethod
    def draft(cls, name: Hashable, options: Options) -> Self:
        return cls(name, options.binarize, mean=0.0 if options.has_gaps else None)

    def tally(self, cells: Array, row_weights: Floats) -> Tally:
        values = self._values(cells)
        is_filled = ~np.isnan(values)
        values, weights = values[is_filled], row_weights[is_filled]
        sums = {"sum": exact_sum(values * weights), "weight": exact_sum(weights)}
        return Tally(sums, gaps=len(cells) - len(values), non_zeros=int(np.count_nonzero(values)))

    def fitted(self, tally: Tally, options: Options) -> Self | None:
        if options.min_count > max(tally["non_zeros"] + tally["gaps"], 1):
            return None
        mean = None if self.mean is None else float(tally["sum"] / (tally["weight"] or 1))
        return replace(self, mean=mean, flags_missing=tally["gaps"] >= options.min_count)

    def features(self) -> list[Feature]:
        return [(self.name,), (self.name, " is ", "missing")][: 1 + self.flags_missing]

    def encode(self, cells: Array) -> tuple[Any, int]:
        values = self._values(cells)
        is_missing = np.isnan(values)
        features = [np.where(is_missing, self.mean or 0.0, values), is_missing]
        return scipy.sparse.csr_array(np.column_stack(features[: 1 + self.flags_missing])), 0

    def grown(self, cells: Array) -> Self:
        is_new = not self.flags_missing and np.isnan(self._values(cells)).any()
        return replace(self, flags_missing=True) if is_new else self

    def _values(self, cells: Array) -> Floats:
        values = as_floats(cells, self.name)
        for row in np.flatnonzero(~np.isfinite(values) if self.mean is None else np.isinf(values))[
            :1
        ]:
            raise not_finite(values[row], row, self.name)
        return _binarized(values, self.binarize)


@dataclass(frozen=True)
class DateColumn(NumberColumn):
    role: ClassVar[str] = "date"
    first_year: int = dates.USUAL_FIRST_YEAR  # of the hundred that two digits can mean

    @classmethod
    def draft(cls, name: Hashable, options: Options) -> Self:
        return cls(name, mean=0.0, date_order=options.date_order)

    def with_calendar(self, shown: Tally) -> Self:
        """`shown` is the sum of `dates.shown_calendar` over the parts."""
        order = self.date_order or next(filter(None, shown["orders"]), None)
        return replace(self, date_order=order, first_year=dates.first_year_for(shown["years"]))

    def _values(self, cells: Array) -> Floats:
        return dates.to_days(self.name, cells, self.date_order, self.first_year)


@dataclass(frozen=True)
class CategoryColumn:
    role: ClassVar[str] = "category"
    name: Hashable
    binarize: float | None
    categories: list[Hashable]

    @classmethod
    def draft(cls, name: Hashable, options: Options) -> Self:
        return cls(name, options.binarize, [])

    def tally(self, cells: Array, row_weights: Floats) -> Tally:
        return Tally(Counter(_as_categories(cells, self.binarize)))

    def fitted(self, tally: Tally, options: Options) -> Self:
        common = [value for value, count in tally.items() if count >= options.min_count]
        return replace(self, categories=_in_order(common))

    def features(self) -> list[Feature]:
        return [(self.name, category) for category in self.categories]

    def encode(self, cells: Array) -> tuple[Any, int]:
        values = _as_categories(cells, self.binarize)
        places = {value: self._place(value) for value in set(values)}
        codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
        is_known = codes >= 0
        parts = np.ones(is_known.sum()), codes[is_known], np.append(0, np.cumsum(is_known))
        return scipy.sparse.csr_array(parts, (len(cells), len(self.categories))), int(
            (~is_known).sum()
        )

    def grown(self, cells: Array) -> Self:
        new = [each for each in set(_as_categories(cells, self.binarize)) if self._place(each) < 0]
        return replace(self, categories=_in_order([*self.categories, *new])) if new else self

    def _place(self, value: Hashable) -> int:
        """An unknown value counts as the one category that is only another spelling of it."""
        if (place := self._places.get(value)) is not None:
            return place
        if isinstance(meaning := _meaning(value), int) and self._has_rounded_codes:
            meaning = int(float(meaning))
        return self._places_by_meaning.get(meaning, -1)

    @cached_property
    def _has_rounded_codes(self) -> bool:
        """As when they came as floats, which version 1 of the model file can have."""
        long = [each for each in self.categories if isinstance(each, int) and abs(each) > 2**53]
        return bool(long) and all(each == float(each) for each in long)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {category: place for place, category in enumerate(self.categories)}

    @cached_property
    def _places_by_meaning(self) -> dict[Hashable, int]:
        meanings = list(map(_meaning, self.categories))
        uses = Counter(meanings)
        return {meaning: place for place, meaning in enumerate(meanings) if uses[meaning] == 1}


def _meaning(value: Hashable) -> Hashable:
    if not isinstance(value, str):
        return value
    key = spelling_key(value)
    if key.isdecimal() and len(key) < 100:  # a spreadsheet drops a postcode's zeros
        return int(key)
    if spells_number(key):
        return float(key)
    return {"": None, "true": True, "false": False}.get(key, key)


def _binarized(values: Array, threshold: float | None) -> Array:
    if threshold is None:
        return values
    return np.where(np.isnan(values), np.nan, values > np.float64(threshold))


def _as_categories(cells: Array, binarize: float | None) -> list[Hashable]:
    if cells.dtype.kind == "M":
        cells = np.datetime_as_string(cells, "auto")
    values = (_binarized(cells, binarize) if cells.dtype.kind in "biuf" else cells).tolist()
    if cells.dtype.kind in "biuU":
        return values
    values = [None if each != each else each for each in values]
    if any(issubclass(kind, _NAMED_TYPES) for kind in set(map(type, values))):
        return [str(each) if isinstance(each, _NAMED_TYPES) else each for each in values]
    return values


def _in_order(categories: Any) -> list[Hashable]:
    """Numbers ascending and then the rest by name. A whole float is named as an integer."""
    plain = [
        int(each) if isinstance(each, float) and each.is_integer() else each for each in categories
    ]
    return sorted(plain, key=lambda each: (0, each) if isinstance(each, Real) else (1, str(each)))
