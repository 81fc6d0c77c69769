"""Turns a table's columns of text into typed features and labels."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.arrays import Array, Integers
from linsep.files.cells import Complaint, as_numbers_if_they_are, find_decimal_mark
from linsep.files.heading import Heading
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile


class Grid(NamedTuple):
    columns: list[pl.Series]
    lines: Integers


def read_grid(grid: Grid, heading: Heading, request: Request, file: InputFile) -> Batch:
    labels = None if heading.label is None else grid.columns[heading.label]
    if labels is not None and request.needs_labels and (is_blank := labels == "").any():
        request.skipped["without a label"] += int(is_blank.sum())
        grid = Grid(
            [cells.filter(~is_blank) for cells in grid.columns], grid.lines[~is_blank.to_numpy()]
        )
        labels = labels.filter(~is_blank)

    def complain(name: str) -> Complaint:
        return lambda text, index: file.error(f"in column {name!r}, {text}", grid.lines[index])

    texts = [grid.columns[position].alias(name) for name, position in heading.features.items()]
    decimal = request.decimal or find_decimal_mark(texts, complain)
    roles = request.like.roles if request.like else {}
    advice = (
        "Mend the cell."
        if request.like
        else "Mend the cell, or name the column in --categorical or --ignore."
    )
    columns = [
        as_numbers_if_they_are(cells, decimal, cells.name in roles, complain(cells.name), advice)
        if roles.get(cells.name, "number") == "number"
        else cells
        for cells in texts
    ]
    frame = pl.DataFrame(columns)
    if all(dtype.is_numeric() for dtype in frame.dtypes) and not _wants_names(heading, request):
        for cells, numbers in zip(texts, columns, strict=True):
            # In a bare matrix, NaN is likelier a failed calculation than a gap.
            refused = numbers.is_null() if request.like else cells.str.to_lowercase() == "nan"
            for index in refused.arg_true()[:1]:
                raise complain(cells.name)(f"{cells[index]!r} is not a number (NaN).", index)
        if not any(numbers.has_nulls() for numbers in columns):
            return Batch(frame.to_numpy(order="c"), labels, grid.lines)
    return Batch(frame, labels, grid.lines)


def feature_input(values: Array, heading: Heading, request: Request) -> Any:
    """A frame if the columns are known by name, and otherwise the array."""
    if _wants_names(heading, request):
        return pl.from_numpy(np.asfortranarray(values), list(heading.features), orient="row")
    return values


def _wants_names(heading: Heading, request: Request) -> bool:
    return request.like.is_named if request.like else heading.has_header
