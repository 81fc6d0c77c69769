"""Draws the rows from which each class's block of the Hessian is estimated."""

from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.rows import GOLDEN_RATIO, Rows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.device import OnDevice, namespace, to_host
from linsep.matrix.layouts.layout import Selection
from linsep.maxent.likelihood import Block


def draw_rows(block: Block, residuals: Floats, quanta: Floats, number: int) -> list[Rows]:
    """For each class, one row for each quantum of variance, weighted to stand for those skipped."""
    variances = block.link.variances(residuals)
    # Blocks start at different parts of a quantum, as each may hold less than one.
    owed = quanta * ((0.5 + number * GOLDEN_RATIO) % 1)
    if isinstance(block.layout, OnDevice):
        return [
            _draw_on_device(block, variances[:, label], float(quantum), float(owed[label]))
            for label, quantum in enumerate(quanta)
        ]
    rows = np.empty((len(quanta), len(block.rows)), np.uint32)
    weights, counts = np.empty(rows.shape, variances.dtype), np.zeros(len(quanta), np.int64)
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


def _draw_on_device(block: Block, variances: Any, quantum: float, owed: float) -> Rows:
    """`_draw` for one class, by a running sum."""
    xp = namespace(variances)
    variances = xp.astype(variances, xp.float64)
    is_drawn = variances > 0
    if quantum > 0:
        shares = xp.clip(variances / quantum, max=1.0)
        ends = xp.cumulative_sum(shares) + owed / quantum
        is_drawn = (shares == 1) | (xp.floor(ends) > xp.floor(ends - shares))
    rows = block.rows[to_host(xp.nonzero(is_drawn)[0])]
    return Rows(block.layout, rows, xp.clip(variances[is_drawn], min=quantum))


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
