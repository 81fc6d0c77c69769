"""The rows of a hand-made table that are no data: empty ones, repeated headers and totals."""

import math

import numpy as np
import polars as pl

from linsep.arrays import Booleans, Floats
from linsep.io.batch import as_text, is_empty
from linsep.io.tables.heading import Heading
from linsep.schema.cells import Cells, holds_strings
from linsep.schema.numerals import parse_numeral
from linsep.schema.spelling import fold

_TOTALS = ("total", "totals", "grand total", "sum")


def find_empty(columns: list[pl.Series], among: Booleans) -> Booleans:
    flags = among.copy()
    for column in map(as_text, columns):
        if not flags.any():
            break
        if holds_strings(column):
            column = column.cast(pl.String).str.strip_chars().replace("", None)
        flags &= column.is_null().to_numpy()
    return flags


def count_filled(columns: list[pl.Series]) -> int:
    """The rows up to the last one that holds anything."""
    if not all(is_empty(as_text(column)[-1]) for column in columns):
        return len(columns[0])
    is_filled = ~find_empty(columns, np.ones(len(columns[0]), bool))
    return int(np.flatnonzero(is_filled).max(initial=-1)) + 1


def find_headers(columns: list[pl.Series], heading: Heading, labels: Cells | None) -> Booleans:
    """As where files were joined end to end. One word alone could be data."""
    names, nowhere = heading.names or [], np.zeros(len(columns[0]), bool)
    if len(names) < 2:
        return nowhere
    label = names[heading.label or 0 :][:1]
    if labels and label and label[0] not in (str(each).strip() for each in labels.values):
        return nowhere
    flags = ~nowhere
    words = [at for at, name in enumerate(names) if name != f"column_{at + 1}"]
    for at in (at for at in words if parse_numeral(names[at]) is None):
        if not (flags.any() and holds_strings(column := as_text(columns[at]))):
            return nowhere
        flags &= (column.cast(pl.String).str.strip_chars() == names[at]).fill_null(False).to_numpy()
    return nowhere if flags.all() else flags


def are_totals(columns: list[pl.Series], row: int) -> bool:
    """A spreadsheet's sums: a word that says so, and then numbers that are sums or large."""
    filled = (column for column in map(as_text, columns) if not is_empty(column[row]))
    if row < 2 or (title := next(filled, None)) is None:
        return False
    if fold(str(title[row])).rstrip(":") not in _TOTALS or title[row] in title[:row]:
        return False
    numbers = [_numbers(column[: row + 1]) for column in filled]
    if any(math.isnan(each[-1]) for each in numbers):
        return False
    has_sum = any(math.isclose(np.nansum(each[:-1]), each[-1], rel_tol=1e-3) for each in numbers)
    has_largest = any(not (abs(each[:-1]) >= abs(each[-1])).any() for each in numbers)
    return has_sum or (has_largest and len(numbers) > 1)


def _numbers(column: pl.Series) -> Floats:
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    cells = Cells.of_polars(column)
    numerals = [parse_numeral(str(each)) for each in cells.values]
    marks = (each.mark for each in numerals if each and each.if_grouped is None)
    decimal = next(filter(None, marks), ".")
    return cells.spread([each.under(decimal) if each else np.nan for each in numerals])
