"""What a format gives back: rows in batches, and remarks about them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, SupportsInt

import numpy as np
import polars as pl

from linsep.arrays import Floats, Integers
from linsep.encoding.parts import Origin, count_rows, take_rows
from linsep.messages import Message
from linsep.model.source import Source
from linsep.schema.cells import Cells

# A column in which a format has typed some cells as numbers, and left others as text.
MIXED = pl.Struct({"text": pl.String, "number": pl.Float64})


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by the reason

    def note(self, template: str, *values: Any) -> None:
        if (note := Message(template, *values)) not in self.notes:
            self.notes.append(note)

    def skip(self, reason: str, count: SupportsInt) -> None:
        if count:
            self.skipped[reason] += int(count)

    def __iadd__(self, other: Self) -> Self:
        self.notes = list(dict.fromkeys([*self.notes, *other.notes]))
        self.skipped.update(other.skipped)
        return self


class LazyLines:
    """Line numbers that are counted only if a message needs one."""

    def __init__(self, count: Callable[[], Integers]) -> None:
        self._count = count

    @cached_property
    def _lines(self) -> Integers:
        return self._count()

    def __getitem__(self, rows: Any) -> Any:
        return self._lines[rows]

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self._lines,)


@dataclass(frozen=True)
class Batch:
    X: Any  # a frame of cells, an array, a sparse array or a list of named features
    labels: Cells | None  # as the file spells them
    source: Source
    lines: Any = None  # where each row starts
    weights: Floats | None = None
    kept: Sequence[pl.Series] = ()
    decimals: Mapping[str, str] = field(default_factory=dict)  # of columns typed from text
    strings: frozenset[str] = frozenset()  # the columns that the file declares to be no numbers
    name: str = ""  # of the file

    def __len__(self) -> int:
        return count_rows(self.X)

    @property
    def origin(self) -> Origin:
        return Origin(self.name, self.lines)

    def with_labels(self, remarks: Remarks) -> "Batch":
        """Without the rows that have none."""
        if self.labels is None or not any(flags := list(map(is_empty, self.labels.values))):
            return self
        remarks.skip("without a label", np.count_nonzero(lacks_label := self.labels.spread(flags)))
        return self.take(np.flatnonzero(~lacks_label))

    def head(self, count: int | None) -> "Batch":
        return self if count is None or len(self) <= count else self.take(np.arange(count))

    def take(self, rows: Integers) -> "Batch":
        own: dict[str, Any] = {"labels": self.labels, "lines": self.lines, "weights": self.weights}
        taken = {name: each[rows] for name, each in own.items() if each is not None}
        kept = [column.gather(rows) for column in self.kept]
        return replace(self, X=take_rows(self.X, rows), kept=kept, **taken)


def is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def label_lists(labels: Cells, separator: str | None) -> Cells:
    """With a separator, each cell is a tuple of labels, and an empty one has none."""
    if separator is None:
        return labels

    def split(cell: Any) -> Any:
        parts = (
            cell.split(separator)
            if isinstance(cell, str)
            else cell
            if isinstance(cell, tuple)
            else [cell]
        )
        return tuple(part for part in parts if not is_empty(part))

    return Cells(list(map(split, labels.values)), labels.codes)


def cells_of(column: pl.Series) -> Cells:
    """A typed number stays one, so it is never parsed again."""
    if column.dtype != MIXED:
        return Cells.of_polars(column)
    pairs = zip(column.struct["text"].to_list(), column.struct["number"].to_list(), strict=True)
    return Cells.of([text if number is None else number for text, number in pairs])


def typed_column(name: str, texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """`texts` shows every cell, and `numbers` has those that are typed as such."""
    if (count := numbers.count()) in (0, texts.count()):
        return (numbers if count else texts).alias(name)
    return pl.DataFrame({"text": texts, "number": numbers}, dict(MIXED)).to_struct(name)


def as_text(column: pl.Series) -> pl.Series:
    is_mixed = isinstance(kind := column.dtype, pl.Struct) and kind == MIXED
    return column.struct["text"].alias(column.name) if is_mixed else column
