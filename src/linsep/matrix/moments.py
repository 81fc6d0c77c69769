"""Each column's mean and standard deviation, in one quick pass on all threads."""

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.blocks import for_row_ranges
from linsep.matrix.columns import ColumnMap
from linsep.matrix.compiling import kernel
from linsep.matrix.layout import Layout, entry, row_span


def column_moments(
    layout: Layout, columns: ColumnMap | None, row_weights: Floats | None, threads: int
) -> tuple[Floats, Floats]:
    """Of the features, which are the layout's columns unless `columns` maps those to them."""
    row_weights = np.ones(layout.shape[0]) if row_weights is None else row_weights
    # Sums about one of the rows, so that a timestamp's spread is not lost in its square.
    origin = np.zeros(layout.shape[1])
    _read_row(layout, int(row_weights.argmax()), origin)

    def sum_rows(start: int, stop: int) -> Floats:
        sums = np.zeros((3, len(origin)))
        _add_sums(start, stop, layout, row_weights, origin, *sums)
        return sums

    stored_weight, firsts, seconds = (
        sum(for_row_ranges(sum_rows, layout, threads)) / row_weights.sum()
    )
    absent = np.where(stored_weight < 1 - 1e-9, 1 - stored_weight, 0)  # zeros that are not stored
    shift = firsts - absent * origin
    mean, std = origin + shift, np.sqrt(np.maximum(seconds + absent * origin**2 - shift**2, 0))
    if columns is None:
        return mean, std
    return columns.gains * mean[columns.sources] + columns.offsets, abs(columns.gains) * std[
        columns.sources
    ]


@kernel
def _read_row(layout: Layout, row: int, values: Floats) -> None:
    start, stop = row_span(layout, row)
    for position in range(start, stop):
        column, value = entry(layout, row, position)
        values[column] = value


@kernel
def _add_sums(
    start: int,
    stop: int,
    layout: Layout,
    row_weights: Floats,
    origin: Floats,
    weights: Floats,
    firsts: Floats,
    seconds: Floats,
) -> None:
    for row in range(start, stop):
        weight = row_weights[row]
        first, end = row_span(layout, row)
        for position in range(first, end):
            column, value = entry(layout, row, position)
            shifted = value - origin[column]
            weights[column] += weight
            firsts[column] += weight * shifted
            seconds[column] += weight * shifted * shifted
