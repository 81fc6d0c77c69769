"""Draws the rows from which each class's block of the Hessian is estimated."""

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.compiling import kernel
from linsep.matrix.converting import GOLDEN_RATIO
from linsep.matrix.layout import Selection
from linsep.matrix.rows import Rows
from linsep.maxent.likelihood import Block


def draw_rows(block: Block, residuals: Floats, quanta: Floats, number: int) -> list[Rows]:
    """For each class, one row for each quantum of variance, weighted to stand for those skipped."""
    variances = block.link.variances(residuals)
    rows = np.empty((len(quanta), len(block.rows)), np.uint32)
    weights, counts = np.empty(rows.shape, variances.dtype), np.zeros(len(quanta), np.int64)
    # Blocks start at different parts of a quantum, as each may hold less than one.
    owed = quanta * ((0.5 + number * GOLDEN_RATIO) % 1)
    _draw(block.rows, variances, quanta, owed, rows, weights, counts)
    return [
        Rows(block.layout, rows[label, :count].copy(), weights[label, :count].astype(np.float64))
        for label, count in enumerate(counts)
    ]


def draw_copies(
    block: Block, residuals: Floats, quanta: Floats, number: int, chosen: Selection
) -> list[Rows]:
    """`draw_rows`, with a copy of just those rows and the chosen columns."""
    samples = draw_rows(block, residuals, quanta, number)
    drawn = np.unique(np.concatenate([each.rows for each in samples]))
    layout = block.layout.subset(drawn).with_columns(chosen)
    return [
        Rows(layout, np.searchsorted(drawn, rows).astype(np.uint32), weights)
        for _, rows, weights in samples
    ]


@kernel
def _draw(
    rows: Integers,
    variances: Floats,
    quanta: Floats,
    owed: Floats,
    drawn: Integers,
    weights: Floats,
    counts: Integers,
) -> None:
    """Take a row whenever the variance passed over adds up to a quantum: less noise than chance."""
    for index, row in enumerate(rows):
        for label in range(len(quanta)):
            variance, quantum = variances[index, label], quanta[label]
            debt = owed[label] + min(variance, quantum)
            if debt >= quantum and variance > 0:
                debt -= quantum
                drawn[label, counts[label]] = row
                weights[label, counts[label]] = max(variance, quantum)
                counts[label] += 1
            owed[label] = debt
