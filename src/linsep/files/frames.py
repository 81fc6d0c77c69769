"""Turns a table's columns of text into typed features and labels."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.arrays import Array, Integers
from linsep.files.cells import (
    Complaint,
    as_numbers_if_they_are,
    commonest_spellings,
    find_decimal_mark,
    is_missing,
    to_numbers,
)
from linsep.files.heading import Heading
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile

_MEND = "Mend the cell"
_MOST_CATEGORIES = 10_000  # more are text or identifiers, whose spelling is left alone


class Grid(NamedTuple):
    columns: list[pl.Series]
    lines: Integers


def read_grid(grid: Grid, heading: Heading, request: Request, file: InputFile) -> Batch:
    if heading.label is not None and request.needs_labels:
        has_label = grid.columns[heading.label] != ""
        request.skip("without a label", len(has_label) - int(has_label.sum()))
        if not has_label.all():
            grid = Grid(
                [cells.filter(has_label) for cells in grid.columns],
                grid.lines[has_label.to_numpy()],
            )
    labels = None if heading.label is None else grid.columns[heading.label]
    kept = [grid.columns[position].alias(name) for name, position in heading.kept.items()]

    def complain(name: str) -> Complaint:
        return lambda text, index: file.error(f"in column {name!r}, {text}", grid.lines[index])

    texts = [grid.columns[position].alias(name) for name, position in heading.features.items()]
    kinds = request.like.kinds if request.like else {}
    maybe_numbers = [
        cells
        for cells in texts
        if kinds.get(cells.name, "number") == "number" and not request.is_verbatim(cells.name)
    ]
    # What an earlier batch showed holds for the whole file.
    request.decimal = request.decimal or find_decimal_mark(maybe_numbers, complain)
    columns = [
        _typed(cells, kinds.get(cells.name), request, complain(cells.name)) for cells in texts
    ]
    frame = pl.DataFrame(columns)
    if all(dtype.is_numeric() for dtype in frame.dtypes) and not _wants_names(heading, request):
        for cells, numbers in zip(texts, columns, strict=True):
            # In a bare matrix, NaN is likelier a failed calculation than a gap.
            refused = numbers.is_null() if request.like else cells.str.to_lowercase() == "nan"
            for index in refused.arg_true()[:1]:
                raise complain(cells.name)(f"{cells[index]!r} is not a number (NaN).", index)
        if not any(numbers.has_nulls() for numbers in columns):
            return Batch(frame.to_numpy(order="c"), labels, grid.lines, kept)
    return Batch(frame, labels, grid.lines, kept)


def _typed(cells: pl.Series, kind: str | None, request: Request, complain: Complaint) -> pl.Series:
    """`kind` is what a model expects, or None in training."""
    decimal = request.decimal or "."
    if kind in (None, "number"):
        words = cells.str.to_lowercase()
        if (words.is_in(["true", "false"]) | is_missing(cells)).all():
            return words.replace_strict(
                {"true": 1.0, "false": 0.0}, default=None, return_dtype=pl.Float64
            )
    if kind == "number":
        return as_numbers_if_they_are(cells, decimal, True, complain, f"{_MEND}.")
    if kind is None and request.is_verbatim(cells.name):
        numbers = to_numbers(cells, decimal)
        if numbers.is_finite().all(ignore_nulls=False) and not cells.str.contains(r"^0\d").any():
            return numbers
    elif kind is None:
        advice = f"{_MEND}, or name the column in --categorical or --ignore."
        if (
            cells := as_numbers_if_they_are(cells, decimal, False, complain, advice)
        ).dtype.is_numeric():
            return cells
        if cells.n_unique() <= _MOST_CATEGORIES and (merges := commonest_spellings(cells)):
            rare, common = next(iter(merges.items()))
            if len(rare) < 40:  # not worth a note in running text
                request.note(
                    f"In column {cells.name!r}, {rare!r} is taken to be {common!r}, and so on. "
                    "--categorical keeps such spellings apart."
                )
            cells = cells.replace(merges)
    return cells.replace("", None)


def feature_input(values: Array, heading: Heading, request: Request) -> Any:
    """A frame if the columns are known by name, and otherwise the array."""
    if _wants_names(heading, request):
        return pl.from_numpy(np.asfortranarray(values), list(heading.features), orient="row")
    return values


def _wants_names(heading: Heading, request: Request) -> bool:
    return request.like.is_named if request.like else heading.has_header
