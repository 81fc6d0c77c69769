"""Improved iterative scaling (Della Pietra, Della Pietra and Lafferty, 1997).

Each (row, label) counts with its own feature total, so steps are longer than those of GIS.
"""

from collections.abc import Iterator

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Block, by_label
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.layout import Layout, entry, row_span
from linsep.optimize.instance import Instance
from linsep.optimize.iterative_scaling import gis
from linsep.optimize.iterative_scaling.update import (
    default_max_iter,
    feature_totals,
    scale_iteratively,
)
from linsep.optimize.solvers import Iterate, Solver

# Each weight keeps a sum for each distinct total. Past this many sums, totals are rounded up.
_MOST_SUMS = 2**22
_FEWEST_LEVELS = 8


def iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    problem = instance.problem
    if problem.step_bound is not None:
        return gis.iterates(instance, start)  # with equal totals the two are one algorithm
    likelihood, n_classes = problem.likelihood, problem.likelihood.n_classes
    totals = feature_totals(problem)
    most_levels = max(_FEWEST_LEVELS, _MOST_SUMS // (problem.shape[0] * n_classes))
    levels = _levels(totals, most_levels)
    cells = totals.map(_cells, levels)
    shape = likelihood.n_columns + 1, n_classes * len(levels)

    def expect(weights: Floats) -> tuple[float, Floats]:
        stored = problem.unmapped(weights)
        sums, losses = likelihood.blocks.sum(_add_expected, shape, np.float64, stored, cells)
        return sum(losses), problem.feature_sums(sums).reshape(-1, n_classes, len(levels))

    return scale_iteratively(instance, start, levels, expect)


def _levels(totals: Blocks[Floats], most: int) -> Floats:
    """The distinct totals, or `most` of them. A total that is rounded up only shortens steps."""
    found = np.unique(np.concatenate(totals.gather(_extremes_and_more, most)))
    return (
        found if len(found) <= most else np.geomspace(found[found > 0][0], found[-1], most + 1)[1:]
    )


def _extremes_and_more(totals: Floats, most: int) -> Floats:
    """All the distinct totals, or enough to show that there are too many."""
    distinct = np.unique(totals)
    return np.append(distinct[:most], distinct[-1])


def _cells(totals: Floats, levels: Floats) -> Integers:
    """For each (row, label): label * the number of levels + its total's level."""
    return np.arange(totals.shape[1]) * len(levels) + np.searchsorted(levels, totals)


def _add_expected(block: Block, sums: Floats, weights: Floats, cells: Integers) -> float:
    scores = block.multiply(weights)
    loss, residuals = block.loss.evaluate(scores, scores, 0.0)
    expected = block.loss.observed() + by_label(residuals, cells.shape[1])
    _add_by_cell(block.layout, block.rows, expected, cells, sums)
    return loss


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


SOLVER = Solver(iterates, default_max_iter, is_iterative_scaling=True, runs_on_devices=False)
