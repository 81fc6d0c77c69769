"""Newton's method with an L1 penalty.

While no weight changes its sign, the L1 penalty is linear. So each iteration takes a damped Newton
step in the weights that are not 0 or want to leave 0, and sets to exactly 0 those that would cross.
"""

import math
from dataclasses import replace

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.maxent.hessian import Hessian
from linsep.maxent.monitor import Monitor
from linsep.maxent.objective import Objective, Point
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.reduction import Reduction
from linsep.maxent.stepper import Stepper

_CORRECTIONS = 8
_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e8
_FEWEST_ENTERING = 200


def solve(problem: Problem, start: Floats | None, monitor: Monitor) -> Solution:
    reduction = Reduction(problem)
    objective, l1 = reduction.objective, np.append(problem.l1_penalty, 0.0)[:, None]
    point = objective.at(reduction.contract(start))
    aim = min(monitor.tol, 1e-12) if problem.is_small else monitor.tol
    damping, gap = 1e-2, _gap(objective, point, l1)
    while not monitor.is_spent and damping < _MOST_DAMPING:
        before = _value(point, l1)
        accuracy = 0.05 if gap > 1e-2 * before else 0.003
        point, step = _iterate(objective, point, l1, damping, accuracy)
        damping = max(damping / 4, _LEAST_DAMPING) if step == 1 else damping * (3 if step else 100)
        gap, gap_before = _gap(objective, point, l1), gap
        monitor.record(_value(point, l1), gap)
        is_stuck = before - _value(point, l1) <= 1e-15 * before and gap >= gap_before
        if gap <= aim * _value(point, l1) or (
            is_stuck and (step == 1 or gap <= monitor.tol * before)
        ):
            break
    monitor.idle_to_the_end(value := _value(point, l1))
    converged = monitor.tol > 0 and gap <= monitor.tol * value
    return Solution(reduction.expand(point.weights), value, gap, converged)


def _value(point: Point, l1: Floats) -> float:
    return point.value + float(np.einsum("j,jk->", l1[:, 0], np.abs(point.weights)))


def _slopes(objective: Objective, point: Point, l1: Floats) -> Floats:
    """The least steep gradient that the L1 penalty allows. It is all 0 only at the minimum."""
    slopes = point.gradient - np.clip(point.gradient, -l1, l1)
    moving = np.nonzero(point.weights)
    slopes[moving] = point.gradient[moving] + l1[moving[0], 0] * np.sign(point.weights[moving])
    return slopes * objective.free


def _gap(objective: Objective, point: Point, l1: Floats) -> float:
    """By convexity, at most the slopes times the way to the minimum, which the penalty bounds."""
    slopes, value = _slopes(objective, point, l1), _value(point, l1)
    steepest = float((np.abs(slopes[:-1]).max(axis=1, initial=0) / l1[:-1, 0]).max(initial=0))
    gap = steepest * (2 * value - point.value)
    if objective.penalty[:-1].all():
        gap = min(
            gap,
            float(np.einsum("jk,jk,j->", slopes[:-1], slopes[:-1], 1 / objective.penalty[:-1])) / 2,
        )
    return gap + float(np.abs(slopes[-1]).sum())


def _iterate(
    objective: Objective, point: Point, l1: Floats, damping: float, accuracy: float
) -> tuple[Point, float]:
    """The next point, and the share of the proposed step that led there."""
    weights, slopes = point.weights, _slopes(objective, point, l1)
    signs = np.where(weights != 0, np.sign(weights), -np.sign(slopes))
    signs[-1] = 0  # the intercept has no sign to keep
    curvatures = Hessian(objective, point, np.float64, trust=0.1).moments()[1]
    moving = _working_set(objective, weights, slopes, curvatures)
    spread = (curvatures * moving).sum(axis=1) / np.maximum(moving.sum(axis=1), 1)
    spread[-1] = 0
    damped = replace(objective, penalty=objective.penalty + damping * spread)

    def newton_step(free: Booleans, gradient: Floats) -> Floats:
        stepper = Stepper(replace(damped, free=free), wants_float64=damping < 1e-5, is_hasty=True)
        return stepper.direction(point._replace(gradient=gradient), accuracy, 0.0)[0]

    plain = corrected = newton_step(moving, slopes)
    for _ in range(_CORRECTIONS):
        crossing = moving & ((weights + corrected) * signs < 0)
        if not crossing.any():
            break
        # Pin those at 0, and let the others make up for it.
        moving, corrected = moving & ~crossing, np.where(crossing, -weights, corrected)
        pulls = Hessian(damped, point, np.float64).times(corrected)[0]
        corrected = corrected + newton_step(moving, slopes + pulls)

    trials = [(corrected, 1.0), (corrected, 0.5), *((plain, 0.25**power) for power in range(1, 12))]
    for direction, step in trials:
        moved = weights + step * direction
        moved[moved * signs < 0] = 0
        promised = float(np.vdot(slopes, moved - weights))
        if promised < 0:
            reached = objective.at(moved)
            if _value(reached, l1) <= _value(point, l1) * (1 + 1e-15) + 1e-3 * promised:
                return reached, step
    return point, 0.0


def _working_set(
    objective: Objective, weights: Floats, slopes: Floats, curvatures: Floats
) -> Booleans:
    """The weights that are not 0, and the most promising of those that want to leave 0."""
    moving = weights != 0
    moving[-1] = objective.free[-1]
    waiting = np.flatnonzero((slopes != 0) & ~moving)
    room = max(_FEWEST_ENTERING, math.ceil(moving.sum() / 2))
    if len(waiting) > room:
        gains = slopes.flat[waiting] ** 2 / (curvatures.flat[waiting] + 1e-300)
        waiting = waiting[np.argpartition(-gains, room)[:room]]
    moving.flat[waiting] = True
    return moving
