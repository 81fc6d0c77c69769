"""Draws rows in proportion to their mass, with weights that stand for the rows passed over."""

from functools import singledispatch

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.layout import Layout, Selection


@singledispatch
def draw(
    layout: Layout, rows: Integers, masses: Floats, quanta: Floats, owed: Floats
) -> list[Rows]:
    """For each column of `masses`, one row for each of its quanta. `owed` is a start on the first.

    Systematic sampling like this has less noise than chance. A quantum of 0 takes every row.
    """
    drawn = np.empty((len(quanta), len(rows)), np.uint32)
    weights, counts = np.empty(drawn.shape, masses.dtype), np.zeros(len(quanta), np.int64)
    _draw(rows, masses, quanta, owed, drawn, weights, counts)
    return [
        Rows(layout, drawn[at, :count].copy(), weights[at, :count].astype(np.float64))
        for at, count in enumerate(counts)
    ]


def copied(samples: list[Rows], chosen: Selection) -> list[Rows]:
    """Samples of one layout, on a copy of just their rows and the chosen columns."""
    drawn = np.unique(np.concatenate([each.rows for each in samples]))
    layout = samples[0].layout.subset(drawn).with_columns(chosen)
    return [
        Rows(layout, np.searchsorted(drawn, rows).astype(np.uint32), weights)
        for _, rows, weights in samples
    ]


@kernel
def _draw(
    rows: Integers,
    masses: Floats,
    quanta: Floats,
    owed: Floats,
    drawn: Integers,
    weights: Floats,
    counts: Integers,
) -> None:
    for index, row in enumerate(rows):
        for at in range(len(quanta)):
            mass, quantum = masses[index, at], quanta[at]
            debt = owed[at] + min(mass, quantum)
            if debt >= quantum and mass > 0:
                debt -= quantum
                drawn[at, counts[at]] = row
                weights[at, counts[at]] = max(mass, quantum)
                counts[at] += 1
            owed[at] = debt
