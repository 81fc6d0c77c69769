"""Newton's method with an L1 penalty.

While no weight changes its sign, the L1 penalty is linear. So each iteration takes a damped Newton
step in the weights that are not 0 or want to leave 0, and sets to exactly 0 those that would cross.
"""

import math
from dataclasses import replace

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.compiling import kernel
from linsep.maxent.hessian import Hessian
from linsep.maxent.monitor import Monitor
from linsep.maxent.objective import Objective, Point, restricted
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.reduction import Reduction
from linsep.maxent.stepper import Stepper

_CORRECTIONS = 3
_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e8
_FEWEST_ENTERING = 200


def solve(problem: Problem, start: Floats | None, monitor: Monitor) -> Solution:
    reduction = Reduction(problem)
    objective, l1 = reduction.objective, np.append(problem.l1_penalty, 0.0)[:, None]
    point = reduction.first_point(start)
    aim = min(monitor.tol, 1e-12) if problem.is_small else monitor.tol
    damping, slopes, value, gap = 1e-2, _slopes(objective, point, l1), _value(point, l1), math.inf
    while not monitor.is_spent and damping < _MOST_DAMPING:
        accuracy = 0.05 if gap > 1e-2 * value else 0.003
        point, step = _iterate(objective, point, l1, slopes, damping, accuracy)
        damping = max(damping / 4, _LEAST_DAMPING) if step == 1 else damping * (3 if step else 100)
        before, gap_before = value, gap
        slopes, value = _slopes(objective, point, l1), _value(point, l1)
        gap = _gap(objective, slopes, l1, 2 * value - point.value)
        monitor.record(value, gap)
        is_stuck = before - value <= 1e-15 * before and gap >= gap_before
        if gap <= aim * value or (is_stuck and (step == 1 or gap <= monitor.tol * value)):
            break
    monitor.idle_to_the_end(value)
    converged = monitor.tol > 0 and gap <= monitor.tol * value
    return Solution(reduction.expand(point.weights), value, gap, converged)


def _value(point: Point, l1: Floats) -> float:
    places = np.flatnonzero(point.weights)
    return point.value + float(
        l1[places // point.weights.shape[1], 0] @ abs(point.weights.flat[places])
    )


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


def _iterate(
    objective: Objective, point: Point, l1: Floats, slopes: Floats, damping: float, accuracy: float
) -> tuple[Point, float]:
    """The next point, and the share of the proposed step that led there."""
    rows, moving = _working_set(objective, point.weights, slopes / np.where(l1 > 0, l1, 1))
    weights, slopes, value = point.weights[rows], slopes[rows], _value(point, l1)
    signs = np.where(weights != 0, np.sign(weights), -np.sign(slopes))
    signs[-1] = 0  # the intercept has no sign to keep
    narrow, at = restricted(objective, point, rows[:-1])
    curvatures = Hessian(narrow, at, np.float64, trust=0.1).moments()[1]
    spread = (curvatures * moving).sum(axis=1) / np.maximum(moving.sum(axis=1), 1)
    narrow = replace(narrow, penalty=narrow.penalty + damping * np.append(spread[:-1], 0))

    def newton_step(free: Booleans, gradient: Floats) -> Floats:
        stepper = Stepper(replace(narrow, free=free), wants_float64=True, is_hasty=True)
        at.gradient = gradient
        return stepper.direction(at, accuracy, 0.0, min(0.1, 10 * damping))[0]

    plain = corrected = newton_step(moving, slopes)
    for _ in range(_CORRECTIONS):
        crossing = moving & ((weights + corrected) * signs < 0)
        if not crossing.any():
            break
        # Pin those at 0, and let the others make up for it.
        moving, corrected = moving & ~crossing, np.where(crossing, -weights, corrected)
        pulls = Hessian(narrow, at, np.float64, min(0.1, 10 * damping)).times(corrected)[0]
        corrected = corrected + newton_step(moving, slopes + pulls)

    trials = [(corrected, 1.0), (corrected, 0.5), *((plain, 0.25**power) for power in range(1, 12))]
    for direction, step in trials:
        moved, whole = weights + step * direction, np.zeros_like(point.weights)
        whole[rows] = moved = np.where(moved * signs < 0, 0.0, moved)
        if (promised := float(np.vdot(slopes, moved - weights))) < 0:
            reached = objective.at(whole)
            if _value(reached, l1) <= value * (1 + 1e-15) + 1e-3 * promised:
                return reached, step
    return point, 0.0


def _working_set(objective: Objective, weights: Floats, urges: Floats) -> tuple[Integers, Booleans]:
    """The weights that are not 0, and those most urged to leave 0: their rows, and which there."""
    moving = weights != 0
    moving[-1] = objective.free[-1]
    waiting = np.flatnonzero((urges != 0) & ~moving)
    room = max(_FEWEST_ENTERING, math.ceil(moving.sum() / 2))
    if len(waiting) > room:
        waiting = waiting[np.argpartition(-abs(urges.flat[waiting]), room)[:room]]
    moving.flat[waiting] = True
    rows = np.append(np.flatnonzero(moving[:-1].any(axis=1)), len(weights) - 1)
    return rows, moving[rows]
