"""Improved iterative scaling (Della Pietra, Della Pietra and Lafferty, 1997).

Each (row, label) counts with its own feature total, so steps are longer than those of GIS.
"""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks import Blocks
from linsep.matrix.compiling import kernel
from linsep.matrix.layout import Layout, entry, row_span
from linsep.maxent import gis
from linsep.maxent.likelihood import Block
from linsep.maxent.monitor import Monitor
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.scaling import feature_totals, scale_iteratively

# Each weight keeps a sum for each distinct total. Past this many sums, totals are rounded up.
_MOST_SUMS = 2**22
_FEWEST_LEVELS = 8


class _GroupedBlock(NamedTuple):
    block: Block
    observed: Floats
    cells: Integers  # for each (row, label): label * the number of levels + its total's level


def solve(problem: Problem, start: Floats | None, monitor: Monitor) -> Solution:
    if problem.step_bound is not None:
        return gis.solve(problem, start, monitor)  # with equal totals the two are one algorithm
    likelihood, n_classes = problem.likelihood, problem.targets.n_classes
    totals = feature_totals(problem)
    most_levels = max(_FEWEST_LEVELS, _MOST_SUMS // (problem.shape[0] * n_classes))
    levels = _levels(np.unique(np.concatenate(totals.map(np.unique).items)), most_levels)
    first_cells = np.arange(n_classes) * len(levels)
    grouped = [
        _GroupedBlock(block, block.link.observed(), first_cells + np.searchsorted(levels, own))
        for block, own in zip(likelihood.blocks.items, totals.items, strict=True)
    ]
    blocks = Blocks(grouped, likelihood.blocks.threads)

    def expect(weights: Floats) -> tuple[float, Floats]:
        stored = problem.stored_weights(weights)

        def add(each: _GroupedBlock, sums: Floats) -> float:
            layout, rows, link = each.block
            scores = layout.multiply(rows, stored)
            loss, residuals = link.evaluate(scores, scores, 0.0)
            _add_by_cell(layout, rows, each.observed + link.by_label(residuals), each.cells, sums)
            return loss

        sums, losses = blocks.sum_and_map(add, (len(stored), n_classes * len(levels)))
        return sum(losses.items), problem.feature_sums(sums).reshape(-1, n_classes, len(levels))

    return scale_iteratively(problem, start, monitor, levels, expect)


def _levels(totals: Floats, most: int) -> Floats:
    """The distinct totals, or `most` of them. A total that is rounded up only shortens steps."""
    if len(totals) <= most:
        return totals
    marks = np.geomspace(totals[totals > 0][0], totals[-1], most + 1)[1:-1]
    return np.unique(np.append(totals[np.searchsorted(totals, marks, "right") - 1], totals[-1]))


@kernel
def _add_by_cell(
    layout: Layout, rows: Integers, expected: Floats, cells: Integers, sums: Floats
) -> None:
    for index, row in enumerate(rows):
        start, stop = row_span(layout, row)
        for label in range(cells.shape[1]):
            cell, share = np.uint64(cells[index, label]), expected[index, label]
            sums[-1, cell] += share
            for position in range(start, stop):
                column, value = entry(layout, row, position)
                sums[column, cell] += share * value
