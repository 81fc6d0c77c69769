"""`Summary`: all that the rule needs to know of a column. Those of its parts add up."""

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
from linsep.schema.forms import Forms
from linsep.schema.numerals import LONG, TRUTHS, parse_numeral
from linsep.schema.spelling import FAILED_FORMULAS, MISSING
from linsep.schema.tallies import DistinctCount

_SAMPLE = 300


def _number(cell: Any) -> float:
    if type(cell) is str:
        return numeral.value if (numeral := parse_numeral(cell)) else math.nan
    return float(cell) if isinstance(cell, Number) else math.nan  # type: ignore[arg-type]


@dataclass
class Summary:
    # Cells by their kind: "number", "date", "truth", "word" or "failed". Some numbers also count as
    # a "fraction", as "spelled" in text, or as a "code".
    # Neighbours count as a "step", which may "rise", perhaps "by one".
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
            if not summary.counts["fraction"]:  # which settles all that it would be asked for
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

    def _count(self, values: Sequence[Any], counts: Sequence[int]) -> tuple[Array, Array]:
        """For each value its number or NaN, and whether it is a string that is not blank."""
        shown = (forms := Forms(values)).of_values
        sizes = np.bincount(shown.codes, counts, len(shown.values)).astype(int).tolist()
        kinds = list(map(self._note, shown.values, sizes))
        numbers = forms.numbers(_number)
        self.counts["fraction"] = int(np.dot(np.floor(numbers) < numbers, counts))
        is_long = abs(numbers) >= LONG  # as floats these would run together
        self.numbers = DistinctCount.of_numbers(numbers[(numbers == numbers) & ~is_long])
        self.numbers += DistinctCount.of_values(list(itertools.compress(values, is_long)))
        is_other = shown.spread([kind in ("date", "truth", "word") for kind in kinds], bool)
        self.others = DistinctCount.of_values(list(itertools.compress(values, is_other)))
        are_strings = shown.spread([type(form) is str for form in shown.values], bool)
        return numbers, are_strings & (is_other | (numbers == numbers))

    def _note(self, form: Any, count: int) -> str:
        """Count the cells of one form, and give their kind."""
        if type(form) is not str:
            kind = {type(None): "blank", int: "number", tuple: "word"}.get(type(form), "date")
        elif numeral := parse_numeral(form):
            kind = "number"
            self.counts.update(spelled=count, code=count * numeral.is_code)
            self.marks.update(
                {numeral.mark: count} if numeral.mark and numeral.if_grouped is None else {}
            )
        else:
            word = form.strip().lower()
            kind = "blank" if word in MISSING else "failed" if word in FAILED_FORMULAS else "word"
            kind = "truth" if word in TRUTHS else kind
        self.counts[kind] += count
        return kind

    def _follow(self, numbers: Array) -> None:
        if len(numbers := numbers[np.isfinite(numbers)].astype(np.float64)):
            self.least, self.most = float(numbers.min()), float(numbers.max())
        if not self.counts["fraction"]:
            steps = np.diff(numbers)
            self.counts["step"], self.counts["rise"] = len(steps), int((steps > 0).sum())
            self.counts["by one"] = int((steps == 1).sum())

    def _draw(self, cells: Cells, is_filled: Array) -> None:
        codes = cells.codes[cells.spread(is_filled, bool)]
        sample = [cells.values[code] for code in codes[spread_rows(len(codes), _SAMPLE)].tolist()]
        share = len(sample) / max(len(codes), 1)
        ranks = share * np.random.default_rng(len(codes)).random(len(sample))
        self.ranked = sorted(zip(ranks.tolist(), sample, strict=True))
        if any(map(dates.is_date, self.sample[:20])):
            texts = [each for each in cells.values if type(each) is str and not each[:4].isdigit()]
            self.date_orders.update(filter(None, map(dates.shown_order, texts)))
            self.short_years = set(dates.short_years(texts))
