"""Turns a table's columns of text into typed features and labels."""

from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array
from linsep.files.arranging import Heading
from linsep.files.cells import (
    Complaint,
    as_numbers_if_they_are,
    commonest_spellings,
    has_ambiguous_marks,
    is_missing,
    refuse_ambiguous_marks,
    shown_decimal_mark,
    to_numbers,
)
from linsep.files.grids import Grid, data_rows
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile
from linsep.files.template import Template

MEND_OR_DECLARE = "Mend the cell, or name the column in --categorical or --ignore."
MOST_CATEGORIES = 10_000  # more are text or identifiers, whose spelling is left alone
_EXACT = 2.0**53  # whole numbers past this lose digits


def read_grid(grid: Grid, heading: Heading, request: Request, file: InputFile) -> Batch:
    grid = data_rows(grid, heading, request)
    labels = None if heading.label is None else grid.columns[heading.label]
    kept = [grid.columns[position].alias(name) for name, position in heading.kept.items()]

    def complain(name: str) -> Complaint:
        return lambda text, index: file.error(f"in column {name!r}, {text}", grid.lines[index])

    texts = [grid.columns[position].alias(name) for name, position in heading.features.items()]
    kinds = request.like.kinds if request.like else dict.fromkeys(request.as_text, "string")
    marks = {
        cells.name: request.decimal or shown_decimal_mark(cells)
        for cells in texts
        if kinds.get(cells.name, "number") in ("number", "code")
    }
    # A column that does not show its mark has that of the others, or that of training.
    usual = max(".,", key=list(marks.values()).count) if any(marks.values()) else None
    source = request.source
    source.decimal = (
        usual or source.decimal or (request.like.source.decimal if request.like else None)
    )
    shown = {name: mark for name, mark in marks.items() if mark is not None}
    request.marks.update(shown)
    columns, guesses = [], {}
    for cells in texts:
        mark, says = request.marks.get(cells.name) or source.decimal, complain(cells.name)
        if request.is_in_parts and marks.get(cells.name, "") is None and has_ambiguous_marks(cells):
            guesses[cells.name] = mark or "."
        if mark is None and cells.name in marks and not request.is_verbatim(cells.name):
            refuse_ambiguous_marks(cells, ".," if request.has_semicolons else ",", says)
        columns.append(_typed(cells, kinds.get(cells.name), mark or ".", request, says))
    frame = pl.DataFrame(columns)
    if request.like is not None and request.like.is_named:
        _note_new_gaps(frame, request.like, request)
    if all(dtype.is_numeric() for dtype in frame.dtypes) and not _wants_names(heading, request):
        for cells, numbers in zip(texts, columns, strict=True):
            # In a bare matrix, NaN is likelier a failed calculation than a gap.
            refused = numbers.is_null() if request.like else cells.str.to_lowercase() == "nan"
            for index in refused.arg_true()[:1]:
                raise complain(cells.name)(f"{cells[index]!r} is not a number (NaN).", index)
        if not any(numbers.has_nulls() for numbers in columns):
            return Batch(frame.to_numpy(order="c"), labels, grid.lines, kept, "", shown, guesses)
    return Batch(frame, labels, grid.lines, kept, "", shown, guesses)


def _note_new_gaps(frame: pl.DataFrame, like: Template, request: Request) -> None:
    for cells in frame:
        if (
            cells.has_nulls()
            and like.kinds[cells.name] == "number"
            and cells.name not in like.optional
        ):
            request.note(f"Column {cells.name!r} has gaps. They count as its training mean.")


def _typed(
    cells: pl.Series, kind: str | None, decimal: str, request: Request, complain: Complaint
) -> pl.Series:
    """`kind` is what a model expects, or None in training."""
    if kind is None and is_missing(cells).all():
        return tidy_strings(cells, request) if request.is_in_parts else cells.clear(len(cells))
    if kind in (None, "number", "code"):
        words = cells.str.to_lowercase()
        if (words.is_in(["true", "false"]) | is_missing(cells)).all():
            truths = {"true": 1.0, "false": 0.0}
            return words.replace_strict(truths, default=None, return_dtype=pl.Float64)
    if kind == "number":
        return as_numbers_if_they_are(cells, decimal, True, complain, "Mend the cell.")
    if kind == "code":
        numbers = to_numbers(cells, decimal)
        is_plain = (numbers.abs() < _EXACT).fill_null(False) | is_missing(cells)
        return numbers if is_plain.all() else numbers.cast(pl.String).zip_with(is_plain, cells)
    if kind is None and request.is_verbatim(cells.name):
        numbers = to_numbers(cells, decimal)
        if _are_plain_codes(cells, numbers, request):
            return numbers
    elif kind is None:
        advice = None if request.is_in_parts else MEND_OR_DECLARE
        if (
            cells := as_numbers_if_they_are(cells, decimal, False, complain, advice)
        ).dtype.is_numeric():
            return cells
    return tidy_strings(cells, request)


def _are_plain_codes(cells: pl.Series, numbers: pl.Series, request: Request) -> bool:
    """Whether numbers keep apart what these cells do. 1.0 is 1, but 3.10 is not 3.1."""
    if not (numbers.abs() < _EXACT).all(ignore_nulls=False) or cells.str.contains(r"^0\d").any():
        return False
    if request.binarizes or request.verbatim == "all":
        return True
    return not ((numbers != numbers.floor()) & cells.str.ends_with("0")).any()


def tidy_strings(cells: pl.Series, request: Request) -> pl.Series:
    """Empty cells as nulls and, in training, each category in its commonest spelling."""
    cells = cells.replace("", None)
    if request.like or request.is_in_parts or cells.n_unique() > MOST_CATEGORIES:
        return cells
    counts = dict(cells.drop_nulls().alias("cell").value_counts().rows())
    return cells.replace(spelling_merges(cells.name, counts, len(cells), request))


def spelling_merges(
    column: str, counts: dict[str, int], n_rows: int, request: Request
) -> dict[str, str]:
    is_free_text = len(counts) > min(max(100, n_rows / 2), MOST_CATEGORIES)
    if is_free_text or request.is_verbatim(column):
        return {}
    merges = commonest_spellings(counts)
    for rare, common in list(merges.items())[:1]:
        if len(rare) < 40:  # not worth a note in running text
            request.note(
                f"In column {column!r}, {rare!r} is taken to be {common!r}, and so on. "
                "--categorical keeps such spellings apart."
            )
    return merges


def feature_input(values: Array, heading: Heading, request: Request) -> Any:
    """A frame if the columns are known by name, and otherwise the array."""
    if _wants_names(heading, request):
        return pl.from_numpy(np.asfortranarray(values), list(heading.features), orient="row")
    return values


def _wants_names(heading: Heading, request: Request) -> bool:
    return request.like.is_named if request.like else heading.has_header
