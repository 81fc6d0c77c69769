"""How a column of numbers, dates or categories becomes features."""

import datetime
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Protocol, Self

import numpy as np

from linsep import alerts
from linsep.arrays import Array, Floats
from linsep.checks import not_finite
from linsep.encoding.base import Feature, Options
from linsep.encoding.entries import Entries
from linsep.messages import Message
from linsep.schema.cells import Cells, ColumnData, as_cells
from linsep.schema.columns import Column
from linsep.schema.numerals import EXACT, TRUTHS, exact_number, parse_numeral
from linsep.schema.spelling import FAILED_FORMULAS, commonest_spellings, is_blank, spelling_key
from linsep.schema.tallies import Tally, exact_sum
from linsep.schema.values import days_of, numbers_of


class ColumnEncoding(Protocol):
    """Learnt in three steps: a draft, its `tally` of each part, and `fitted`."""

    @property
    def column(self) -> Column: ...

    def tally(self, data: ColumnData, row_weights: Floats, threads: int) -> Tally: ...

    def fitted(self, tally: Tally, options: Options) -> "ColumnEncoding | None":
        """None if the column is too rare to keep."""

    @property
    def n_features(self) -> int: ...

    def features(self) -> list[Feature]: ...

    def encode(self, data: ColumnData, threads: int) -> Entries: ...

    def grown(self, data: ColumnData, options: Options) -> "ColumnEncoding": ...


@dataclass(frozen=True)
class NumberColumn:
    """A date is the number of days since 1970."""

    column: Column
    binarize: float | None = None
    mean: float | None = None  # stands in for a missing value; None makes one an error
    flags_missing: bool = False

    @classmethod
    def draft(cls, column: Column, options: Options, allows_gaps: bool) -> Self:
        binarize = None if column.role == "date" else options.binarize
        return cls(column, binarize, 0.0 if allows_gaps else None)

    def tally(self, data: ColumnData, row_weights: Floats, threads: int) -> Tally:
        is_filled = ~np.isnan(values := self._values(data))
        values, weights = values[is_filled], row_weights[is_filled]
        sums = {"sum": exact_sum(values * weights), "weight": exact_sum(weights)}
        return Tally(sums, gaps=len(data) - len(values), non_zeros=int(np.count_nonzero(values)))

    def fitted(self, tally: Tally, options: Options) -> Self | None:
        if options.min_count > max(tally["non_zeros"] + tally["gaps"], 1):
            return None
        mean = None if self.mean is None else float(tally["sum"] / (tally["weight"] or 1))
        return replace(self, mean=mean, flags_missing=tally["gaps"] >= options.min_count)

    @property
    def n_features(self) -> int:
        return 1 + self.flags_missing

    def features(self) -> list[Feature]:
        name = self.column.name
        return [(name,), (name, " is ", "missing")][: self.n_features]

    def encode(self, data: ColumnData, threads: int) -> Entries:
        is_missing = np.isnan(values := self._values(data))
        values = np.where(is_missing, self.mean or 0.0, values)
        return Entries.of_block(
            np.c_[values, is_missing] if self.flags_missing else values[:, None]
        )

    def grown(self, data: ColumnData, options: Options) -> Self:
        is_new = not self.flags_missing and np.isnan(self._values(data)).any()
        return replace(self, flags_missing=True) if is_new else self

    def _values(self, data: ColumnData) -> Floats:
        values = (days_of if self.column.role == "date" else numbers_of)(data, self.column)
        is_bad = ~np.isfinite(values) if self.mean is None else np.isinf(values)
        for row in np.flatnonzero(is_bad)[:1]:
            raise not_finite(values[row], row, self.column.name)
        return _binarized(values, self.binarize)


@dataclass(frozen=True)
class CategoryColumn:
    column: Column
    binarize: float | None
    categories: list[Hashable]
    # Each spelling of a gap is a category, as NA can be a region. But libraries turn them into
    # nulls, and back. So an unseen null counts as the commonest, which this holds if there is one.
    gaps: Sequence[Hashable] = ()

    @classmethod
    def draft(cls, column: Column, options: Options, allows_gaps: bool) -> Self:
        return cls(column, options.binarize, [])

    def tally(self, data: ColumnData, row_weights: Floats, threads: int) -> Tally:
        cells, counts = self._cells(data), Counter[Hashable]()
        for value, count in zip(cells.values, cells.counts, strict=True):
            counts[category_of(value)] += count
        return Tally(counts)

    def fitted(self, tally: Tally, options: Options) -> Self:
        counts = self._merged(tally)
        kept = _in_order(each for each in counts if counts[each] >= options.min_count)
        gaps = sorted(filter(is_blank, kept), key=lambda each: -counts[each])
        return replace(self, categories=kept, gaps=gaps[:1])

    @property
    def n_features(self) -> int:
        return len(self.categories)

    def features(self) -> list[Feature]:
        names = (int(each) if _is_rounded(each) else each for each in self.categories)  # type: ignore[call-overload]
        return [(self.column.name, name) for name in names]

    def encode(self, data: ColumnData, threads: int) -> Entries:
        cells = self._cells(data)
        places = cells.spread(list(map(self.place, cells.values)), np.int32)
        known, starts = places[places >= 0], np.append(0, np.cumsum(places >= 0))
        n_empty = len(cells) * all(category_of(value) is None for value in cells.values)
        n_unseen = len(cells) - len(known)
        return Entries(np.ones(len(known)), known, starts, n_unseen, n_empty, n_unseen)

    def grown(self, data: ColumnData, options: Options) -> Self:
        counts = self.tally(data, np.empty(0), threads=1)
        new = self._merged({each: counts[each] for each in counts if self.place(each) < 0})
        return replace(self, categories=_in_order([*self.categories, *new])) if new else self

    def _cells(self, data: ColumnData) -> Cells:
        is_numbers = not isinstance(data, Cells) and data.dtype.kind != "M"
        return as_cells(_binarized(data, self.binarize) if is_numbers else data)  # type: ignore[arg-type]

    def _merged(self, counts: dict[Any, int]) -> dict[Any, int]:
        """With each category in its commonest spelling."""
        texts = {each: counts[each] for each in counts if isinstance(each, str)}
        merges, merged = {} if self.column.is_verbatim else commonest_spellings(texts), dict(counts)
        for rare, common in merges.items():
            merged[common] += merged.pop(rare)
        for rare, common in list(merges.items())[:1]:
            template = (
                "In column {!r}, {!r} is taken to be {!r}, and so on. `categorical=...` keeps such "
                "spellings apart."
            )
            alerts.warn(UserWarning(Message(template, self.column.name, rare[:80], common[:80])))
        return merged

    def place(self, value: Hashable) -> int:
        """An unknown value counts as the one category that is only another spelling of it."""
        for spelling in (value, value := category_of(value)):
            if (place := self._places.get(spelling)) is not None:
                return place
        if isinstance(meaning := meaning_of(value), int) and EXACT <= abs(meaning) < 1e300:
            place = self._places.get(float(meaning))
            if place is not None and _is_rounded(self.categories[place]):
                return place
        is_gap = self.gaps and is_blank(value) and None in (value, self.gaps[0])
        other = self._places[self.gaps[0]] if is_gap else -1
        return self._places_by_meaning.get(meaning, other)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {category: place for place, category in enumerate(self.categories)}

    @cached_property
    def _places_by_meaning(self) -> dict[Hashable, int]:
        meanings = list(map(meaning_of, self.categories))
        uses = Counter(meanings)
        return {meaning: place for place, meaning in enumerate(meanings) if uses[meaning] == 1}


def category_of(value: Any) -> Hashable:
    """The same whether a file spells it or a frame holds it, and fit for a model file."""
    if isinstance(value, str):
        if not (text := value.strip()) or (text[0] == "#" and text.lower() in FAILED_FORMULAS):
            return None
        value = text if (number := exact_number(text)) is None else number
    if isinstance(value, float) and value.is_integer() and not _is_rounded(value):
        return int(value)
    return str(value) if isinstance(value, datetime.date) else value


def _is_rounded(code: object) -> bool:
    """Whether it came as a float that cannot hold all its digits, as pandas' do beside a gap."""
    return isinstance(code, float) and EXACT <= abs(code) < np.inf


def meaning_of(value: Hashable) -> Hashable:
    if not isinstance(value, str):
        return value
    key = spelling_key(value)
    if key.isdecimal() and len(key) < 100:  # a spreadsheet drops a postcode's zeros
        return int(key)
    numeral = None if key.strip("0123456789.,e+-") else parse_numeral(key)  # 5% is not 0.05 here
    if numeral and (numeral.if_grouped is None or numeral.mark == "."):
        return numeral.value
    return TRUTHS.get(key, key or None)


def _binarized(values: Array, threshold: float | None) -> Array:
    if threshold is None:
        return values
    return np.where(np.isnan(values), np.nan, values > np.float64(threshold))


def _in_order(categories: Iterable[Any]) -> list[Hashable]:
    """Numbers ascending, and then the rest by name."""
    return sorted(
        categories, key=lambda each: (0, each) if isinstance(each, Real) else (1, str(each))
    )
