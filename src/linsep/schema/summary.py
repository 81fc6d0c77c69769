"""`Summary`: all that the rule needs to know of a column. Those of its parts add up."""

import datetime
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any, Self

import numpy as np

from linsep.arrays import Array
from linsep.matrix.blocks.rows import spread_rows
from linsep.schema import dates
from linsep.schema.cells import Cells, ColumnData
from linsep.schema.numerals import LONG, TRUTHS, exact_number, parse_numeral
from linsep.schema.spelling import FAILED_FORMULAS, MISSING
from linsep.schema.tallies import DistinctCount

_SAMPLE = 300


@dataclass
class Summary:
    # Cells by their kind: "number", "date", "truth", "word" or "failed". Some numbers also count as
    # a "fraction", as "spelled" in text, as a "code", or as "untidy" if Python would write them in
    # another way. Neighbours count as a "step", which may "rise", perhaps "by one".
    counts: Counter[str] = field(default_factory=Counter)
    marks: Counter[str] = field(default_factory=Counter)  # the decimal marks that numerals show
    numbers: DistinctCount = field(default_factory=lambda: DistinctCount.of_values(()))
    others: DistinctCount = field(default_factory=lambda: DistinctCount.of_values(()))
    least: float = math.inf
    most: float = -math.inf
    ranked: list[tuple[float, str]] = field(default_factory=list)  # the lowest are a fair sample
    date_orders: Counter[str] = field(default_factory=Counter)
    short_years: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, data: ColumnData) -> Self:
        summary = cls()
        if isinstance(data, Cells):
            numbers, is_filled = summary._count(data.values, data.counts)
            if summary.counts["number"]:
                summary._follow(data.spread(numbers))
            summary._draw(data, is_filled)
        elif data.dtype.kind == "M":
            summary.counts["date"] = int((~np.isnat(data)).sum())
        else:
            numbers = data[data == data]
            summary.counts["number"] = len(numbers)
            summary.counts["fraction"] = int((np.floor(numbers * 1.0) != numbers).sum())
            summary.numbers = DistinctCount.of_numbers(numbers)
            summary._follow(numbers)
        return summary

    @classmethod
    def of_counts(cls, values: Sequence[Any], counts: Sequence[int]) -> Self:
        """Without a sample, and without what the order of the rows shows."""
        (summary := cls())._count(values, counts)
        return summary

    @property
    def n_filled(self) -> int:
        return sum(self.counts[kind] for kind in ("number", "date", "truth", "word"))

    @property
    def n_distinct(self) -> float:
        return float(self.numbers) + float(self.others)

    @property
    def decimal(self) -> str | None:
        return max(sorted(self.marks, reverse=True), key=self.marks.__getitem__, default=None)

    @property
    def sample(self) -> list[str]:
        """Of the cells that are strings."""
        return [text for _, text in self.ranked]

    def __iadd__(self, other: Self) -> Self:
        self.counts.update(other.counts)
        self.marks.update(other.marks)
        self.numbers += other.numbers
        self.others += other.others
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        self.ranked = sorted(self.ranked + other.ranked)[:_SAMPLE]
        self.date_orders.update(other.date_orders)
        self.short_years |= other.short_years
        return self

    def _count(self, values: Sequence[Any], counts: Sequence[int]) -> tuple[Array, list[bool]]:
        """For each value its number or NaN, and whether it is a string that is not blank."""
        numbers, is_filled, others = np.full(len(values), np.nan), [], []
        for at, (value, count) in enumerate(zip(values, counts, strict=True)):
            kind, number = self._read(value, count)
            self.counts[kind] += count
            is_filled.append(type(value) is str and kind not in ("blank", "failed"))
            if number is not None:
                numbers[at] = number
                self.counts["fraction"] += count * (not number.is_integer())
            elif kind not in ("blank", "failed"):
                others.append(value)
        is_long = abs(numbers) >= LONG  # as floats these would run together
        self.numbers = DistinctCount.of_numbers(numbers[(numbers == numbers) & ~is_long])
        self.numbers += DistinctCount.of_values(list(itertools.compress(values, is_long)))
        self.others = DistinctCount.of_values(others)
        return numbers, is_filled

    def _read(self, value: Any, count: int) -> tuple[str, float | None]:
        if type(value) is not str:
            if isinstance(value, Number):
                return "number", float(value)  # type: ignore[arg-type]
            is_date = isinstance(value, datetime.date)
            return "blank" if value is None else "date" if is_date else "word", None
        if (numeral := parse_numeral(value)) is None:
            word = value.strip().lower() if len(value) < 20 else "long"
            if word in MISSING or word in FAILED_FORMULAS:
                return "blank" if word in MISSING else "failed", None
            return "truth" if word in TRUTHS else "word", None
        self.counts["spelled"] += count
        self.counts["code"] += count * numeral.is_code
        if not self.counts["untidy"] and exact_number(value.strip()) is None:
            self.counts["untidy"] = count
        if numeral.mark and numeral.if_grouped is None:
            self.marks[numeral.mark] += count
        return "number", numeral.value

    def _follow(self, numbers: Array) -> None:
        if len(numbers := numbers[np.isfinite(numbers)].astype(np.float64)):
            self.least, self.most = float(numbers.min()), float(numbers.max())
        if not self.counts["fraction"]:
            steps = np.diff(numbers)
            self.counts["step"], self.counts["rise"] = len(steps), int((steps > 0).sum())
            self.counts["by one"] = int((steps == 1).sum())

    def _draw(self, cells: Cells, is_filled: list[bool]) -> None:
        codes = cells.codes[cells.spread(is_filled, bool)]
        sample = [cells.values[code] for code in codes[spread_rows(len(codes), _SAMPLE)].tolist()]
        share = len(sample) / max(len(codes), 1)
        ranks = share * np.random.default_rng(len(codes)).random(len(sample))
        self.ranked = sorted(zip(ranks.tolist(), sample, strict=True))
        if any(map(dates.is_date, self.sample[:20])):
            texts = [each for each in cells.values if type(each) is str and not each[:4].isdigit()]
            self.date_orders.update(filter(None, map(dates.shown_order, texts)))
            self.short_years = set(dates.short_years(texts))
