"""Draws the rows from which each class's block of the Hessian is estimated."""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.compiling import kernel
from linsep.matrix.layout import Layout
from linsep.maxent.likelihood import Block


class Sample(NamedTuple):
    """Rows of one layout, weighted to stand for all of its rows in one class's Hessian."""

    layout: Layout
    rows: Integers
    weights: Floats


def draw_rows(block: Block, variances: Floats, quanta: Floats) -> list[Sample]:
    """For each class, rows in proportion to their variance: one for each quantum of it."""
    rows = np.empty((len(quanta), len(block.rows)), np.uint32)
    weights, counts = np.empty(rows.shape, variances.dtype), np.zeros(len(quanta), np.int64)
    _draw(block.rows, variances, quanta, quanta / 2, rows, weights, counts)
    return [
        Sample(block.layout, rows[label, :count].copy(), weights[label, :count].astype(np.float64))
        for label, count in enumerate(counts)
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
