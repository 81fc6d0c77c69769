"""A table's cells as text, and which of its rows are data."""

from typing import NamedTuple

import numpy as np
import polars as pl

from linsep.arrays import Integers
from linsep.encoding.spelling import fold
from linsep.files.arranging import Heading
from linsep.files.cells import looks_like_number, shown_decimal_mark, to_numbers
from linsep.files.request import Request

_TOTALS = ("total", "totals", "grand total", "sum")


class Grid(NamedTuple):
    columns: list[pl.Series]
    lines: Integers


def data_rows(grid: Grid, heading: Heading, request: Request) -> Grid:
    """The request counts the others."""
    if heading.has_header and heading.features:  # as where files were joined end to end
        grid = _without(
            grid, _repeats_header(grid, heading, request), "repeating the header", request
        )
    if heading.label is not None and request.needs_labels:
        grid = _without(grid, grid.columns[heading.label] == "", "without a label", request)
    if _ends_in_totals(grid):
        is_last = pl.Series(np.arange(len(grid.lines)) == len(grid.lines) - 1)
        grid = _without(grid, is_last, "of totals", request)
    if request.rows is not None:  # later rows must not change what a column is taken for
        grid = Grid([cells[: request.rows] for cells in grid.columns], grid.lines[: request.rows])
    return grid


def _repeats_header(grid: Grid, heading: Heading, request: Request) -> pl.Series:
    names, label = dict(heading.features), (request.like or request).source.label
    if heading.label is not None and label is not None:
        names[label] = heading.label
    matches = pl.repeat(len(names) > 1, len(grid.lines), eager=True)  # one word could be data
    for name, position in names.items():
        matches &= grid.columns[position] == name
        if not matches.any():
            break
    return matches


def _ends_in_totals(grid: Grid) -> bool:
    """Whether the last row is a spreadsheet's sums: a word that says so, and then large numbers."""
    filled = [cells for cells in grid.columns if len(cells) > 2 and cells[-1]]
    if len(filled) < 3 or fold(filled[0][-1]).rstrip(":") not in _TOTALS:
        return False
    if filled[0][-1] in filled[0][:-1] or not all(
        looks_like_number(each[-1]) for each in filled[1:]
    ):
        return False
    sizes = (to_numbers(cells, shown_decimal_mark(cells) or ".").abs() for cells in filled[1:])
    return any((each[:-1] < each[-1]).all() for each in sizes if each[-1] is not None)


def _without(grid: Grid, is_skipped: pl.Series, reason: str, request: Request) -> Grid:
    if not is_skipped.any():
        return grid
    request.skip(reason, int(is_skipped.sum()))
    return Grid(
        [cells.filter(~is_skipped) for cells in grid.columns], grid.lines[~is_skipped.to_numpy()]
    )
