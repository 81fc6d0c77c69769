"""What a reader is asked for, and what it gives back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from linsep.arrays import Integers
from linsep.checks import check_choice, check_count, located_error
from linsep.files.formats import FORMAT_NAMES
from linsep.files.template import Template
from linsep.model.source import Source

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class Request:
    """The options of `read`, which describes them, and a few more for the commands."""

    label: str | None = None
    format: str | None = None
    like: Template | None = None
    encoding: str = "utf-8"
    rows: int | None = None
    positive: object = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    values: str | None = None
    label_case: str | None = None
    verbatim: Sequence[str] | str = ()

    needs_labels: bool = True
    reads_labels: bool = True
    binarizes: bool = False  # numbers must then stay numbers, however they are spelled
    keep: Sequence[str] = ()  # columns to hand back as they stand
    batch_size: int | None = None  # in characters; None reads everything as one batch
    is_second_file: bool = False  # the options were meant for another, so may not all apply
    is_in_parts: bool = False  # training data, whose batches will be made to agree afterwards
    first: Source | None = None  # of the first of several files, if this is a later one
    as_text: frozenset[str] = frozenset()  # columns that other batches have shown to hold words

    # Filled in by the reader.
    marks: dict[str, str] = field(default_factory=dict)  # that columns have shown so far
    has_semicolons: bool = False  # as where the decimal mark is a comma
    source: Source = field(default_factory=Source)
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by the reason

    def __post_init__(self) -> None:
        check_choice("format", self.format, (None, *FORMAT_NAMES))
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("values", self.values, (None, ":", "="))
        check_choice("label_case", self.label_case, (None, "merge", "keep"))
        if self.rows is not None:
            check_count("rows", self.rows, least=1)
        self.separator = _SEPARATOR_NAMES.get(self.separator or "", self.separator)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(
                f"separator must be one character, 'tab' or 'space'; got {self.separator!r}."
            )
        if self.like is not None and self.positive is not None:
            raise ValueError("positive cannot go with like, as the model remembers its own.")
        self.label = None if self.label is None else str(self.label)
        self.source.positive = None if self.positive is None else str(self.positive)

    def start_again(self, as_text: frozenset[str], keeps_source: bool = False) -> None:
        """Forget what reading has found, before the same files are read once more."""
        self.as_text, self.notes, self.skipped = as_text, [], Counter()
        self.source = self.source if keeps_source else Source(positive=self.source.positive)

    def is_verbatim(self, column: str) -> bool:
        given = [self.verbatim] if isinstance(self.verbatim, str) else self.verbatim
        return self.verbatim == "all" or column.casefold() in map(str.casefold, given)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def skip(self, reason: str, count: int) -> None:
        if count:
            self.skipped[reason] += count


@dataclass(frozen=True)
class Batch:
    X: Any
    labels: pl.Series | None  # as the file spells them
    lines: Integers | None = None  # where each row starts
    kept: Sequence[pl.Series] = ()
    name: str = ""  # of the file
    # The decimal marks that columns of text showed, and those that had to be guessed.
    marks: dict[str, str] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.X) if isinstance(self.X, list) else self.X.shape[0]

    def head(self, count: int) -> "Batch":
        labels = None if self.labels is None else self.labels[:count]
        lines = None if self.lines is None else self.lines[:count]
        kept = [column[:count] for column in self.kept]
        return replace(self, X=self.X[:count], labels=labels, lines=lines, kept=kept)

    def error(self, message: str, index: int | None) -> ValueError:
        line = None if index is None or self.lines is None else int(self.lines[index])
        return located_error(self.name, message, line)
