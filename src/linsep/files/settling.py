"""Makes batches that were read one by one agree, as if they had been one file.

A batch alone cannot show whether a column holds numbers, which spelling of a category is the
commonest, or what the classes are. So each is tallied, and the sum decides for all.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array
from linsep.checks import located_error
from linsep.encoding.tallies import Tally
from linsep.files.cells import (
    Mixture,
    find_strays,
    has_leading_zeros,
    is_missing,
    not_a_number,
    to_numbers,
)
from linsep.files.frames import MEND_OR_DECLARE, MOST_CATEGORIES, spelling_merges
from linsep.files.labels import training_labels
from linsep.files.request import Batch, Request
from linsep.limits import MOST_CLASSES, check_model_size

_MOST_LABELS = 1_000_000  # that stand in for all, in the same proportions
_ENOUGH_NUMBERS = 1000
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d*)([.,]0*)?")
_NUMBERS, _TEXT, _BLANK = "numbers", "text", "blank"


@dataclass
class _Label:
    count: int
    place: tuple[str, int | None]  # the file and line of a row that has it

    def __iadd__(self, other: "_Label") -> "_Label":
        self.count += other.count
        return self


class _Spellings(Tally):
    """Counts of a column's values, given up once it is clearly not one of categories."""

    def __iadd__(self, other: Tally) -> "_Spellings":
        return self if len(self) > MOST_CATEGORIES else super().__iadd__(other)


def refuse_many_classes(batch: Batch, request: Request) -> Batch:
    """At the first batch that shows them, as the rest could take hours to read."""
    if batch.labels is not None and (count := batch.labels.n_unique()) > MOST_CLASSES:
        training_labels(batch.labels, request, batch.error)
        check_model_size(1, count)
    return batch


def tally(batch: Batch, request: Request) -> Tally:
    kinds, spellings, mixtures = Tally(), Tally(), Tally()
    if isinstance(batch.X, np.ndarray) and request.source.columns:
        kinds.update({name: Tally({_NUMBERS: 1}) for name in _feature_names(request)})
    if batch.lines is not None and request.source.columns:  # a table that was read from text
        mixtures = _mixtures(batch, request)
    for cells in batch.X if isinstance(batch.X, pl.DataFrame) else ():
        kinds[cells.name] = Tally({_kind_of(cells): 1})
        if cells.dtype == pl.String:
            counts = cells.drop_nulls().alias("cell").value_counts().head(MOST_CATEGORIES + 1)
            spellings[cells.name] = _Spellings(counts.rows())
    rows = pl.DataFrame({"label": batch.labels}).with_row_index("row")
    groups = rows.group_by("label", maintain_order=True).agg(pl.len(), pl.first("row"))
    labels = Tally(
        {
            label: _Label(
                count, (batch.name, None if batch.lines is None else int(batch.lines[row]))
            )
            for label, count, row in groups.rows()
        }
    )
    n_frames = int(isinstance(batch.X, pl.DataFrame))
    marks, guesses = (
        Tally({name: Tally({mark: len(batch)}) for name, mark in each.items()})
        for each in (batch.marks, batch.guesses)
    )
    columns = Tally(
        kinds=kinds, spellings=spellings, mixtures=mixtures, marks=marks, guesses=guesses
    )
    return Tally(columns, labels=labels, n_frames=n_frames, n_rows=len(batch))


@dataclass
class _Column:
    mixture: Mixture
    has_codes: bool  # numbers with leading zeros
    error: str | None  # for its first word, should that be a slip

    def __iadd__(self, other: "_Column") -> "_Column":
        self.mixture += other.mixture
        self.has_codes |= other.has_codes
        self.error = self.error or other.error
        return self


def _mixtures(batch: Batch, request: Request) -> Tally:
    X, found = batch.X, Tally()
    for cells in (
        X
        if isinstance(X, pl.DataFrame)
        else pl.from_numpy(X, _feature_names(request), orient="row")
    ):
        if cells.dtype != pl.String:
            # A fraction or a few distinct values settle all that is asked, so the start will do.
            mixture = Mixture.of(cells[:_ENOUGH_NUMBERS], pl.Series([], dtype=pl.String))
            mixture.n_numbers = cells.count()
            found[cells.name] = _Column(mixture, False, None)
            continue
        numbers, error = (
            to_numbers(cells, batch.marks.get(cells.name) or request.source.decimal or "."),
            None,
        )
        for index in (strays := find_strays(cells, numbers))[:1]:
            message = (
                f"in column {cells.name!r}, {not_a_number(cells[index][:200], MEND_OR_DECLARE)}"
            )
            error = str(batch.error(message, index))
        mixture = Mixture.of(numbers, cells.gather(strays).str.head(200))
        found[cells.name] = _Column(mixture, has_leading_zeros(cells), error)
    return found


def _kind_of(cells: pl.Series) -> str:
    if cells.dtype == pl.String:
        return _BLANK if is_missing(cells).all() else _TEXT
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return _NUMBERS
    return _BLANK if cells.dtype == pl.Null else str(cells.dtype.base_type())


def _feature_names(request: Request) -> list[str]:
    return [name for name in request.source.columns if name != request.source.label]


def refuse_slips(total: Tally, request: Request) -> None:
    for name, column in total["mixtures"].items():
        if column.mixture.has_slips and not (column.has_codes or request.is_verbatim(name)):
            raise ValueError(column.error)


def misread(total: Tally, request: Request) -> tuple[frozenset[str], dict[str, str]]:
    """The columns that some batches wrongly took for numbers, and the marks that some misjudged."""
    texts = {name for name, kinds in total["kinds"].items() if {_NUMBERS, _TEXT} <= set(kinds)}
    spellings = [each for each in total["labels"] if isinstance(each, str)]
    if len(spellings) < len(total["labels"]) and not all(map(_WHOLE.fullmatch, spellings)):
        texts.add(request.source.label)  # such labels keep their spelling, which numbers have lost
    marks = {
        name: max(shown, key=shown.__getitem__)
        for name, shown in total["marks"].items()
        if set(total["guesses"].get(name, ())) - set(shown)
    }
    return frozenset(texts), marks


@dataclass(frozen=True)
class Settlement:
    array_names: list[str] | None  # for the columns of an array, if batches must be frames
    columns: dict[str, tuple[str, dict[str, str]]]  # each one's kind, and its spellings to merge
    labels: dict[Any, int]  # each spelling's place in `y`
    y: Array

    @classmethod
    def of(cls, total: Tally, request: Request, files: str) -> "Settlement":
        columns = {}
        for name, found in total["kinds"].items():
            kinds = set(found) - {_BLANK} or {_BLANK}
            kind, merges = kinds.pop() if len(kinds) == 1 else _TEXT, {}
            if kind == _TEXT and name in total["spellings"]:
                merges = spelling_merges(name, total["spellings"][name], total["n_rows"], request)
            columns[name] = kind, merges
        names = _feature_names(request) if total["n_frames"] else None
        places = {label: place for place, label in enumerate(total["labels"])}
        return cls(
            names, columns, places, _classes_of(total["labels"], total["n_rows"], request, files)
        )

    def features_of(self, batch: Batch) -> Any:
        if self.array_names is None:
            return batch.X
        X = batch.X
        frame = (
            X if isinstance(X, pl.DataFrame) else pl.from_numpy(X, self.array_names, orient="row")
        )
        given = {cells.name: cells for cells in frame}
        absent = pl.Series([], dtype=pl.String).clear(len(frame))
        return pl.DataFrame(
            [
                _settled(given.get(name, absent), *how).alias(name)
                for name, how in self.columns.items()
            ]
        )

    def labels_of(self, batch: Batch) -> Array:
        assert batch.labels is not None
        distinct = batch.labels.unique(maintain_order=True)
        places = [self.labels[label] for label in distinct]
        return self.y[
            batch.labels.replace_strict(distinct, places, return_dtype=pl.Int64).to_numpy()
        ]


def _settled(cells: pl.Series, kind: str, merges: dict[str, str]) -> pl.Series:
    if kind == _TEXT:
        return cells.cast(pl.String).replace(merges) if merges else cells.cast(pl.String)
    if cells.dtype not in (pl.String, pl.Null):
        return cells
    return cells.clear(len(cells)).cast(pl.Float64 if kind == _NUMBERS else pl.String)


def _classes_of(labels: Tally, n_rows: int, request: Request, files: str) -> Array:
    """The class that each spelling means, by the rule for one file."""
    spellings = list(labels)
    if len(set(map(type, spellings))) > 1:  # some batches were read as numbers, and some as text
        spellings = [
            str(int(each) if isinstance(each, float) and each.is_integer() else each)
            for each in spellings
        ]
    share = min(1, _MOST_LABELS / n_rows)
    counts = [max(min(each.count, 3), math.ceil(each.count * share)) for each in labels.values()]
    owners, places = (
        np.repeat(np.arange(len(counts)), counts),
        [each.place for each in labels.values()],
    )

    def complain(text: str, index: int | None) -> ValueError:
        name, line = (files, None) if index is None else places[owners[index]]
        return located_error(name, text, line)

    y = training_labels(pl.Series(spellings).gather(owners), request, complain)
    return y[np.cumsum(counts) - 1]
