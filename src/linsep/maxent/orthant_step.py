"""One damped Newton step under an L1 penalty, in which no weight changes its sign."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from linsep.arrays import Booleans, Floats, Integers
from linsep.maxent.head import cholesky
from linsep.maxent.hessian import Hessian
from linsep.maxent.objective import Objective, Point, restricted
from linsep.maxent.reduction import level_rows
from linsep.maxent.stepper import Stepper

_CORRECTIONS = 3
_FEWEST_ENTERING, _MOST_EXACT_WEIGHTS = 200, 300


def value_with_l1(point: Point, l1: Floats) -> float:
    places = np.flatnonzero(point.weights)
    return point.value + float(
        l1[places // point.weights.shape[1], 0] @ abs(point.weights.flat[places])
    )


def take_step(
    objective: Objective, point: Point, l1: Floats, slopes: Floats, damping: float, accuracy: float
) -> tuple[Point, float]:
    """The next point, and the share of the proposed step that led there."""
    rows, moving = _working_set(objective, point.weights, slopes / np.where(l1 > 0, l1, 1))
    weights, slopes, value = point.weights[rows], slopes[rows], value_with_l1(point, l1)
    signs = np.where(weights != 0, np.sign(weights), -np.sign(slopes))
    signs[-1] = 0  # the intercept has no sign to keep
    narrow, at = restricted(objective, point, rows[:-1])
    sums, curvatures = Hessian(narrow, at, np.float64, trust=0.1).moments()
    if not objective.free[-1].any() and not objective.likelihood.is_grouped:
        # These columns were not centred. Their means would damp every other direction to nothing.
        curvatures = curvatures - (1 - 1e-12) * sums**2 / np.maximum(curvatures[-1], 1e-300)
    spread = (curvatures * moving).sum(axis=1) / np.maximum(moving.sum(axis=1), 1)
    # A weight that has overshot until its rows have no curvature left must still come back.
    sizes = abs(weights).max(axis=1)
    spread = np.maximum(spread, 1e-6 * l1[rows, 0] / np.where(sizes > 0, sizes, np.inf))
    narrow = replace(narrow, penalty=narrow.penalty + damping * np.append(spread[:-1], 0))
    trust = min(0.1, 10 * damping)

    def newton_step(free: Booleans, gradient: Floats) -> Floats:
        stepper = Stepper(replace(narrow, free=free), wants_float64=True, is_hasty=True)
        at.gradient = gradient
        return stepper.direction(at, accuracy, 0.0, trust)[0]

    plain = corrected = newton_step(moving, slopes)
    unpinned = moving
    for _ in range(_CORRECTIONS):
        crossing = unpinned & ((weights + corrected) * signs < 0)
        if not crossing.any():
            break
        # Pin those at 0, and let the others make up for it.
        unpinned, corrected = unpinned & ~crossing, np.where(crossing, -weights, corrected)
        pulls = Hessian(narrow, at, np.float64, trust).times(corrected)[0]
        corrected = corrected + newton_step(unpinned, slopes + pulls)

    def trials() -> Iterator[tuple[Floats, float]]:
        yield from ((corrected, 1.0), (corrected, 0.5))
        fallback = plain
        if len(rows) * objective.likelihood.n_scores <= _MOST_EXACT_WEIGHTS and len(rows) > 1:
            hessian = Hessian(narrow, at, np.float64, trust)
            yield (fallback := _step_within_signs(hessian, weights, slopes, signs, moving)), 1.0
        yield from ((fallback, 0.25**power) for power in range(1, 12))

    for direction, step in trials():
        moved, whole = weights + step * direction, np.zeros_like(point.weights)
        moved = np.where(moved * signs < 0, 0.0, moved)
        if (promised := float(np.vdot(slopes, moved - weights))) < 0:
            whole[rows] = _with_least_penalty(moved, rows, objective, l1)
            reached = objective.at(whole)
            if value_with_l1(reached, l1) <= value * (1 + 1e-15) + 1e-3 * promised:
                return reached, step
    return point, 0.0


def _with_least_penalty(
    weights: Floats, rows: Integers, objective: Objective, l1: Floats
) -> Floats:
    """Move each feature's classes alike. The loss is flat that way, so damped steps would creep."""
    n_scores = objective.likelihood.n_scores
    places = np.flatnonzero(level_rows(objective.free[rows[:-1], :n_scores]))
    own, l2 = weights[places, :n_scores], objective.penalty[rows[places], None]
    # The best shift is the median of the weights and of the best shifts between each two of them.
    slopes = l1[rows[places]] * np.linspace(-1, 1, n_scores + 1).round(12)
    between = own.mean(axis=1, keepdims=True) * (l2 > 0) + slopes / np.maximum(l2, 1e-100)
    weights[places, :n_scores] -= np.median(np.hstack([own, between]), axis=1, keepdims=True)
    return weights


def _step_within_signs(
    hessian: Hessian, weights: Floats, slopes: Floats, signs: Floats, moving: Booleans
) -> Floats:
    """The best step that changes no sign. Pinning is no guide to it where columns nearly repeat."""
    rows, labels = (each[::-1] for each in np.nonzero(moving))  # the intercepts first
    matrix = hessian.whole()[labels[:, None], rows[:, None], labels, rows]
    diagonal = matrix.diagonal() + hessian.objective.penalty[rows]
    factor = np.triu(cholesky(matrix, np.where(diagonal > 0, diagonal, 1)))
    # The new weights minimise |factor @ new - target|. The intercepts can make their rows 0.
    own, first = weights[rows, labels], int(moving[-1].sum())
    target = factor @ own - solve_triangular(factor, slopes[rows, labels], trans="T")
    units = signs[rows, labels][first:] / np.linalg.norm(factor[first:, first:], axis=0)
    new = np.zeros(len(own))
    with contextlib.suppress(RuntimeError):  # it can cycle, and then a shorter step is tried
        new[first:] = units * nnls(factor[first:, first:] * units, target[first:])[0]
    rest = (target - factor @ new)[:first]
    new[:first] = solve_triangular(factor[:first, :first], rest)
    step = np.zeros_like(weights)
    step[rows, labels] = new - own
    return step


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
