"""Lets a problem without an intercept use the preconditioner of one that has it.

Columns far from zero all but repeat each other, and only an intercept takes that shared part out.
So the preconditioner gets one, and a force on it keeps it from moving. That solves the problem
without it exactly as well.
"""

from dataclasses import replace

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.newton.preconditioner import Inverse, Preconditioned
from linsep.optimize.objective import Objective

_FAR = 0.99  # the share of a column's curvature that its mean supplies
_LEAST_PENALTY = 1e-7  # beside the intercept's curvature


def needs_pinning(objective: Objective, sums: Floats, diagonal: Floats) -> bool:
    """The arrays are `Hessian.moments()`. One far column does no harm: it acts as the intercept."""
    if objective.penalty.free[-1].any():
        return False
    first, squares = (each[:, 0].astype(np.float64) for each in (sums, diagonal))
    if objective.penalty.l2[:-1].min(initial=np.inf) < _LEAST_PENALTY * squares[-1]:
        return False  # columns that add up to a constant would leave the force undefined
    return int(np.count_nonzero(first[:-1] ** 2 > _FAR * squares[:-1] * squares[-1])) > 1


def with_intercept(objective: Objective) -> Objective:
    """Its classes are independent of each other, so that each has a force of its own."""
    free = objective.penalty.free.copy()
    free[-1, : objective.likelihood.n_scores] = True
    penalty = replace(objective.penalty, free=free, sums_to_zero=np.zeros(len(free), bool))
    return replace(objective, penalty=penalty)


class Pinned:
    def __init__(self, inverse: Inverse, objective: Objective) -> None:
        """`inverse` is for `with_intercept(objective)`."""
        self.dtype = inverse.dtype
        self._inverse, self._objective = inverse, objective
        unit_force = np.zeros(objective.likelihood.shape, self.dtype)
        unit_force[-1] = 1
        self._gives = inverse.apply(unit_force).step[-1].copy()

    def apply(self, residual: Floats, step: Floats | None = None) -> Preconditioned:
        objective, pushes = self._objective, residual * self._objective.penalty.free
        moves, gives = self._inverse.apply(pushes).step[-1], self._gives
        pushes[-1] = np.divide(-moves, gives, out=np.zeros_like(moves), where=gives > 0)
        solved = self._inverse.apply(pushes, step)
        step, pushes[-1] = solved.step, 0
        step[-1] = 0
        objective.penalty.remove_shared_part(step)
        squares, penalty = (pushes[:-1] ** 2).sum(axis=1), objective.penalty.l2[:-1]
        return solved._replace(gap=float(squares @ (0.5 / penalty)))
