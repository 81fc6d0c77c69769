"""Newton's method with an L1 penalty.

While no weight changes its sign, the L1 penalty is linear. So each iteration takes a damped Newton
step in the weights that are not 0 or want to leave 0, and sets to exactly 0 those that would cross.
"""

import math
from dataclasses import replace

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.matrix.jit.compiling import kernel
from linsep.maxent.hessian import Hessian
from linsep.maxent.monitor import Monitor
from linsep.maxent.objective import Objective, Point
from linsep.maxent.orthant_step import take_step, value_with_l1
from linsep.maxent.outliers import OutlierWatch
from linsep.maxent.preconditioner import Preconditioner
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.reduction import Reduction

_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e8
# Between columns that nearly repeat each other, the curvature can be as far below the diagonal's
# as float64 can tell. Damped steps do not show that.
_DOUBT = 1e16
_MOST_STALLS = 5


def solve(problem: Problem, start: Floats | None, monitor: Monitor) -> Solution:
    reduction = Reduction(problem)
    objective, l1 = reduction.objective, np.append(problem.l1_penalty, 0.0)[:, None]
    point = reduction.first_point(start)
    outliers = OutlierWatch(problem, objective)
    aim = min(monitor.tol, 1e-12) if problem.is_small else monitor.tol
    slopes, value = _slopes(objective, point, l1), value_with_l1(point, l1)
    damping, gap, gain = 1e-2, math.inf, 1.0  # the last step's gain, as a share
    stalls = 0
    while not monitor.is_spent and damping < _MOST_DAMPING:
        accuracy = 0.05 if gap > 1e-2 * value and gain > 1e-6 else 0.003
        point, step = take_step(objective, point, l1, slopes, damping, accuracy)
        damping = max(damping / 4, _LEAST_DAMPING) if step == 1 else damping * (3 if step else 100)
        before, gap_before = value, gap
        slopes, value = _slopes(objective, point, l1), value_with_l1(point, l1)
        gap = _gap(objective, slopes, l1, 2 * value - point.value)
        gain = (before - value) / (before or 1)
        if gain <= aim and gap > aim * value:
            gap = min(gap, _likely_gap(objective, point, slopes, outliers))
        monitor.record(value, gap)
        is_stuck = gain <= 1e-15 and gap >= gap_before
        stalls += is_stuck and step == 1
        if gap <= (monitor.tol if is_stuck else aim) * value or stalls == _MOST_STALLS:
            break
    monitor.idle_to_the_end(value)
    converged = monitor.tol > 0 and gap <= monitor.tol * value
    return Solution(reduction.expand(point.weights), value, gap, converged)


def _slopes(objective: Objective, point: Point, l1: Floats) -> Floats:
    """The least steep gradient that the L1 penalty allows. It is all 0 only at the minimum."""
    slopes = np.empty_like(point.gradient)
    _fill_slopes(point.weights, point.gradient, l1, objective.free, slopes)
    return slopes


@kernel
def _fill_slopes(
    weights: Floats, gradient: Floats, l1: Floats, free: Booleans, slopes: Floats
) -> None:
    for row in range(len(weights)):
        for label in range(weights.shape[1]):
            slope, weight, limit = gradient[row, label], weights[row, label], l1[row, 0]
            pull = min(max(-slope, -limit), limit) if weight == 0 else math.copysign(limit, weight)
            slopes[row, label] = slope + pull if free[row, label] else 0.0


def _gap(objective: Objective, slopes: Floats, l1: Floats, reach: float) -> float:
    """By convexity, at most the slopes times the way to the minimum.

    `reach` bounds that way's L1 penalty: the minimum's own cannot exceed the present objective.
    """
    rows, labels = np.divmod(np.flatnonzero(slopes[:-1]), slopes.shape[1])
    sizes = abs(slopes[rows, labels])
    gap = float((sizes / l1[rows, 0]).max(initial=0)) * reach
    if objective.penalty[:-1].all():
        gap = min(gap, float(sizes**2 @ (0.5 / objective.penalty[rows])))
    return gap + float(abs(slopes[-1]).sum())


def _likely_gap(
    objective: Objective, point: Point, slopes: Floats, outliers: OutlierWatch
) -> float:
    """From the curvature. With large values or weights, rounding alone keeps `_gap` too high."""
    moving = (point.weights != 0) | (slopes != 0)
    moving[-1] = objective.free[-1]
    hessian = Hessian(replace(objective, free=moving), point, np.float64)
    diagonal = Preconditioner(hessian, *hessian.moments())
    solved = diagonal.apply(slopes)
    if slopes[diagonal.diagonal.inverses == 0].any() or outliers.tails(solved.step)[0].any():
        return math.inf
    return _DOUBT * solved.size / 2
