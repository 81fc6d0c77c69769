"""What the rule for roles needs to know of a column, in a form that adds up over its parts."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from linsep.arrays import Array
from linsep.encoding.tallies import DistinctCount
from linsep.matrix.blocks.rows import spread_rows

_SAMPLE, _LEADING = 300, 2000


@dataclass
class Survey:
    kinds: set[str]  # NumPy's kinds of type, of the parts that are not empty
    n_filled: int
    distinct: DistinctCount
    # Of cells that are objects:
    ranked: list[tuple[float, Any]] = field(default_factory=list)  # the lowest make a fair sample
    leading: list[Any] = field(default_factory=list)
    has_categories: bool = False
    # Of numbers:
    is_whole: bool = False
    is_counting: bool = False  # each is 1 more than the one before, or the first of a count
    least: float = math.inf
    most: float = -math.inf

    @classmethod
    def of(cls, cells: Array) -> Self:
        kind, nothing = cells.dtype.kind, DistinctCount.of_cells(())
        if kind in "OUS":
            return cls._of_objects(cells)
        if kind not in "iuf" or (cells != np.floor(cells)).any():
            return cls({kind}, len(cells), nothing)
        return cls(
            {kind},
            len(cells),
            DistinctCount.of_numbers(cells),
            is_whole=True,
            is_counting=bool(((np.diff(cells) == 1) | (cells[1:] <= 1)).all()),
            least=float(cells.min()),
            most=float(cells.max()),
        )

    @classmethod
    def _of_objects(cls, cells: Array) -> Self:
        filled = [
            cell for cell in cells.tolist() if cell is not None and cell == cell and cell != ""
        ]
        sample = [filled[at] for at in spread_rows(len(filled), _SAMPLE)]
        ranks = (
            np.random.default_rng(len(filled)).random(len(sample))
            * len(sample)
            / max(len(filled), 1)
        )
        return cls(
            {"O"} if filled else set(),
            len(filled),
            DistinctCount.of_cells(filled),
            list(zip(ranks.tolist(), sample, strict=True)),
            filled[:_LEADING],
            holds_categories(cells),
        )

    @property
    def sample(self) -> list[Any]:
        return [cell for _, cell in self.ranked]

    def __iadd__(self, other: Self) -> Self:
        self.kinds |= other.kinds
        self.n_filled += other.n_filled
        self.distinct += other.distinct
        self.ranked = sorted(self.ranked + other.ranked, key=lambda each: each[0])[:_SAMPLE]
        self.leading = (self.leading + other.leading)[:_LEADING]
        self.has_categories |= other.has_categories
        self.is_whole &= other.is_whole
        self.is_counting &= other.is_counting
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        return self


def holds_categories(cells: Array) -> bool:
    if cells.dtype.kind == "O":
        return any(isinstance(cell, str | tuple | bytes) for cell in cells)
    return cells.dtype.kind in "US"
