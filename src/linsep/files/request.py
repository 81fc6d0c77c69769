"""What a reader is asked for, and what it gives back."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from linsep.arrays import Array, Integers


@dataclass
class Source:
    """How a training file was read. A model keeps it, so that later files are read alike."""

    format: str = "table"
    columns: list[str] = field(default_factory=list)  # of a table, the label's included
    label: str | None = None
    has_header: bool = False
    positive: str | None = None


@dataclass(frozen=True)
class Template:
    """What a later file must match."""

    source: Source
    roles: dict[str, str]  # of each feature column
    is_named: bool  # whether the model finds its columns by name
    classes: Array


@dataclass
class Request:
    label: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    rows: int | None = None
    like: Template | None = None
    needs_labels: bool = True
    batch_size: int | None = None  # in characters; None reads everything as one batch

    # Filled in by the reader.
    source: Source = field(default_factory=Source)
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by the reason

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


class Batch(NamedTuple):
    X: Any
    labels: pl.Series | None  # as the file spells them
    lines: Integers | None = None  # where each row starts

    def head(self, count: int) -> "Batch":
        labels = None if self.labels is None else self.labels[:count]
        return Batch(self.X[:count], labels, None if self.lines is None else self.lines[:count])
