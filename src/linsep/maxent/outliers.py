"""Keeps a few huge values from hiding what the rest of their column has to say.

Such rows supply nearly all of the column's curvature. While their loss fades along its exponential
tail, every step looks like the last, although the column's weight may still be far from its
optimum. That happens with codes for a missing value, such as 1e20.
"""

import math
from functools import cached_property

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.matrix.stats.moments import column_moments
from linsep.maxent.hessian import Hessian
from linsep.maxent.objective import Objective, Point
from linsep.maxent.preconditioner import Preconditioner
from linsep.maxent.problem import Problem

_HEAVY = 1e6  # a column with less curvature than this, in units of its penalty's, can hide little
_TAIL_MOVEMENT = 0.3  # on a tail, Newton's step moves the scores by 1
_FAR_MOVEMENT = 1e4
_ROUNDING, _HIDDEN_GAIN = 1e-12, 1e-8


class OutlierWatch:
    def __init__(self, problem: Problem, objective: Objective) -> None:
        self._objective = objective
        squares = problem.likelihood.outcomes.class_totals.sum() * problem.moments[1] ** 2
        self.is_needed = bool((squares > 4 * _HEAVY * problem.penalty).any())

    def inspect(self, point: Point) -> tuple[Point, bool]:
        """The point to go on from, and whether a tail makes the distance to the minimum unknown."""
        moves = self._heavy_moves(point)
        is_tail, movements = self.tails(moves)
        if not is_tail.any():
            return point, False
        # Where those rows' curvature has vanished, the others' gradient shows.
        jump = np.zeros_like(moves)
        jump[:-1][is_tail] = moves[:-1][is_tail] * (_FAR_MOVEMENT / movements[is_tail])[:, None]
        far = self._objective.at(point.weights + jump)
        if not far.value <= point.value * (1 + _ROUNDING):
            return point, True
        gain = -np.vdot(
            self._heavy_moves(far, everywhere=True)[:-1][is_tail], far.gradient[:-1][is_tail]
        )
        return (far, True) if gain > _HIDDEN_GAIN * point.value else (point, False)

    def tails(self, moves: Floats) -> tuple[Booleans, Floats]:
        """Which columns these Newton steps could be following a tail in, and by what movement."""
        movements = abs(moves[:-1]).max(axis=1) * self._largest_values
        return movements > _TAIL_MOVEMENT, movements

    def _heavy_moves(self, point: Point, everywhere: bool = False) -> Floats:
        """Newton's step for each weight by itself, in the heavy columns or `everywhere`."""
        hessian = Hessian(self._objective, point, np.float64)
        diagonal = Preconditioner(hessian, *hessian.moments())
        moves = diagonal.apply(-point.gradient).step
        return moves if everywhere else moves * (diagonal.heaviness > _HEAVY)[:, None]

    @cached_property
    def _largest_values(self) -> Floats:
        """How far from its column's mean a value could lie."""
        likelihood = self._objective.likelihood
        _, spreads = column_moments(likelihood.blocks, likelihood.n_columns)
        return spreads * math.sqrt(likelihood.n_rows)
