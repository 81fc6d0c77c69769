"""Each step minimises a quadratic model plus the L1 penalty, on a working set of the weights."""

import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.instance import Instance
from linsep.optimize.line_search import whole_step_or_less
from linsep.optimize.newton import budget
from linsep.optimize.newton.hessian import smoothing_after
from linsep.optimize.objective import Line, Objective, Point
from linsep.optimize.penalty import all_classes
from linsep.optimize.proximal import exact
from linsep.optimize.proximal.damped import damped_targets
from linsep.optimize.proximal.working_set import WorkingSet
from linsep.optimize.solvers import Iterate

_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e8
_MOST_STALLS = 5
_PRODUCTS_PER_STEP = 3  # of the damped steps so far, toward the cost of an exact one


def proximal_iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    objective, point = instance.objective, instance.first_point(start)
    aim = min(instance.tol, 1e-12) if instance.problem.is_small else instance.tol
    slopes = objective.penalty.least_slopes(point.weights, point.gradient)
    damping, gap, gain, stalls, n_steps = 1e-2, math.inf, 1.0, 0, 0
    gain_before = gain
    while stalls < _MOST_STALLS and damping < _MOST_DAMPING:
        working, value, gap_before = WorkingSet.around(point, objective, slopes), point.value, gap
        if _is_exact_due(working, n_steps):
            is_creeping = gain_before / 10 < gain < 1e-4
            targets = exact.exact_targets(working, point.scores, smoothing_after(gain), is_creeping)
        else:
            reduction = 0.05 if gap > 1e-2 * value and gain > 1e-6 else 0.003
            targets = damped_targets(working, point.scores, damping, reduction)
        gain_before = gain
        point, step = _move(objective, point, working, targets)
        damping = max(damping / 4, _LEAST_DAMPING) if step == 1 else damping * (3 if step else 100)
        slopes = objective.penalty.least_slopes(point.weights, point.gradient)
        gap, gain = _likely_gap(objective, point, slopes), 1 - point.value / (value or 1)
        n_steps += 1
        is_slow = gain <= instance.tol and not aim * point.value < gap < gap_before / 3
        weights = functools.partial(instance.expand, point.weights)
        yield Iterate(weights, point.value, gap, is_slow or gap <= aim * point.value)
        stalls = 0 if gain > 1e-15 or gap < gap_before / 2 else stalls + 1


def _is_exact_due(working: WorkingSet, n_steps: int) -> bool:
    likelihood = working.objective.likelihood
    spent = _PRODUCTS_PER_STEP * n_steps * budget.product_cost(likelihood)
    is_repaid = budget.whole_cost(working.objective) < budget.cheap_whole_cost(likelihood) + spent
    return is_repaid and working.moving.sum() <= exact.MOST_WEIGHTS


def _move(
    objective: Objective, point: Point, working: WorkingSet, targets: Iterable[Floats]
) -> tuple[Point, float]:
    """Toward the first target that lies downhill. Gives the share of the way to the boldest."""
    for rank, target in enumerate(targets):
        direction = np.zeros_like(point.weights)
        direction[working.rows] = _with_least_penalty(target, working, objective) - working.weights
        line = Line(objective, point, direction)
        if (trial := whole_step_or_less(line)) is not None:
            return line.end_at(trial), trial.step / 4**rank
    return point, 0.0


def _with_least_penalty(weights: Floats, working: WorkingSet, objective: Objective) -> Floats:
    """Move each feature's classes alike. The loss is flat that way, so damped steps would creep."""
    n_scores, penalty = objective.likelihood.n_scores, objective.penalty.of_rows(working.rows[:-1])
    places = np.flatnonzero(all_classes(penalty.free[:, :n_scores]))
    own, l2 = weights[places, :n_scores], penalty.l2[places, None]
    # The best shift is the median of the weights and of the best shifts between each two of them.
    slopes = penalty.l1[places, None] * np.linspace(-1, 1, n_scores + 1).round(12)
    between = own.mean(axis=1, keepdims=True) * (l2 > 0) + slopes / np.maximum(l2, 1e-100)
    weights[places, :n_scores] -= np.median(np.hstack([own, between]), axis=1, keepdims=True)
    return weights


def _likely_gap(objective: Objective, point: Point, slopes: Floats) -> float:
    """About what the certificate would find with no step of its own."""
    penalty, errors = objective.penalty, np.zeros(len(slopes))
    gradient = point.gradient - penalty.l2[:, None] * point.weights
    gap = penalty.conjugate_gap(point.weights, gradient, errors, point.value, objective.threads)
    return gap + float(abs(slopes[-1]).sum())
