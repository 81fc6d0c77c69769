"""Each step minimises a quadratic model plus the L1 penalty, on a working set of the weights."""

import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.instance import Instance
from linsep.optimize.line_search import whole_step_or_less
from linsep.optimize.newton import budget
from linsep.optimize.newton.hessian import Hessian, smoothing_after
from linsep.optimize.objective import Line, Objective, Point
from linsep.optimize.penalty import all_classes
from linsep.optimize.proximal import exact
from linsep.optimize.proximal.quadratic import descent_target
from linsep.optimize.proximal.working_set import WorkingSet, working_rows
from linsep.optimize.solvers import Iterate

_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e8
_MOST_STALLS = 5


def proximal_iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    """In rounds. Each works on a copy of the columns that matter, and ends with a look at all."""
    whole, point = instance.objective, instance.first_point(start)
    steps = _Steps(instance)
    while not steps.are_stalled:
        rows, is_cut = working_rows(point, whole.penalty, whole.threads)
        if 2 * len(rows) > len(point.weights) and not instance.problem.is_small:
            while not steps.are_stalled:
                point = steps.take(whole, point)
                yield steps.iterate(point.weights, point.value)
            return
        weights, likelihood = point.weights, whole.likelihood.with_columns(rows[:-1])
        narrow, scores = Objective(likelihood, whole.penalty.of_rows(rows)), point.scores
        point = Point(weights[rows], point.value, point.gradient[rows], point.loss, likelihood)
        point.scores, first_gain = scores, None
        while True:
            point = steps.take(narrow, point)
            weights[rows], first_gain = point.weights, first_gain or steps.gain
            has_moved = first_gain > 1e-4 and steps.gain < first_gain / 10
            if is_cut or has_moved or steps.is_near or steps.are_stalled:
                break
            yield steps.iterate(weights, point.value)
        gradient = whole.likelihood.gradient_along(scores := point.scores, scores, 0.0)
        point = whole.point(weights, point.loss, gradient)
        point.scores = scores
        if steps.is_near or steps.are_stalled:
            steps.widen(_likely_gap(whole, point) / (point.value or 1))
        yield steps.iterate(weights, point.value)


class _Steps:
    """Takes them, and judges from each how to take the next. Gains and gaps are relative."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._aim = min(instance.tol, 1e-12) if instance.problem.is_small else instance.tol
        self.gain, self._gain_before, self._gap, self.is_near = 1.0, 1.0, math.inf, False
        self._damping, self._stalls, self._spent, self._is_held = 1e-2, 0, 0.0, False
        self._was_exact = False

    @property
    def are_stalled(self) -> bool:
        return self._stalls >= _MOST_STALLS or self._damping >= _MOST_DAMPING

    def iterate(self, weights: Floats, value: float) -> Iterate:
        expand = functools.partial(self._instance.expand, weights)
        # Where descent can go on, a few more steps may settle what a proof would labour at.
        allowance = math.inf if self._was_exact or self.are_stalled else 2 * self._spent
        return Iterate(expand, value, self._gap * value, self.is_near, allowance=allowance)

    def widen(self, gap: float) -> None:
        """With the gap over all the columns."""
        if gap > max(2 * self._gap, self._aim):
            self._gap, self._stalls, self.is_near, self._is_held = gap, 0, False, False

    def take(self, objective: Objective, point: Point) -> Point:
        working, value, gap_before = WorkingSet.around(point, objective), point.value, self._gap
        is_exact = self._was_exact = self._is_exact_due(working)
        targets = (self._exact_targets if is_exact else self._descent_targets)(working, point)
        point, step = _move(objective, point, working, targets)
        self._damping = max(
            self._damping * (0.25 if step == 1 else 3 if step else 100), _LEAST_DAMPING
        )
        self._gain_before, self.gain = self.gain, max(1 - point.value / (value or 1), 0)
        self._gap = gap = _likely_gap(objective, point) / (point.value or 1)
        self._stalls = 0 if self.gain > 1e-15 or gap < gap_before / 2 else self._stalls + 1
        if is_exact:
            is_slow = self.gain <= self._instance.tol and not gap < gap_before / 3
        elif self._is_held:
            self._is_held = gap < gap_before / 20
            is_slow = not self._is_held and gap > 10 * self._aim
        else:
            self._is_held, is_slow = self.gain < 3 * self._instance.tol, False
        self.is_near = is_slow or gap <= self._aim
        return point

    def _is_exact_due(self, working: WorkingSet) -> bool:
        """Once the other steps have cost as much."""
        size, likelihood = int(np.count_nonzero(working.moving)), working.objective.likelihood
        if not (likelihood.has_rows or self._instance.problem.is_small):
            return False  # it would take a product for each weight, in every step
        cost = budget.whole_cost(working.objective) + size**3 / 10
        return (
            size <= exact.MOST_WEIGHTS and cost < budget.cheap_whole_cost(likelihood) + self._spent
        )

    def _exact_targets(self, working: WorkingSet, point: Point) -> Iterable[Floats]:
        is_creeping = self._gain_before / 10 < self.gain < 1e-4
        return exact.exact_targets(working, point.scores, smoothing_after(self.gain), is_creeping)

    def _descent_targets(self, working: WorkingSet, point: Point) -> Iterable[Floats]:
        """Near the end, weights that nearly repeat each other creep along flat valleys toward 0.

        That gains next to nothing, but keeps the rest from the balance that a proof needs. So such
        steps hold each weight near its place.
        """
        dtype, gain = self._instance.system.dtype, self.gain
        hessian = Hessian(working.objective, point.scores, dtype, smoothing_after(gain))
        reach = 9 * max(gain, 1e-16) * point.value if self._is_held else math.inf
        reduction = min(max(math.sqrt(gain), 1e-5), 1e-2)
        target, n_products = descent_target(working, hessian, self._damping, reduction, reach)
        self._spent += n_products * budget.product_cost(working.objective.likelihood)
        return [target]


def _move(
    objective: Objective, point: Point, working: WorkingSet, targets: Iterable[Floats]
) -> tuple[Point, float]:
    """Toward the first target that lies downhill. Gives the share of the way to the boldest."""
    for rank, target in enumerate(targets):
        direction = _with_least_penalty(target, objective) - working.weights
        line = Line(objective, point, direction)
        if (trial := whole_step_or_less(line)) is not None:
            return line.end_at(trial), trial.step / 4**rank
    return point, 0.0


def _with_least_penalty(weights: Floats, objective: Objective) -> Floats:
    """Move each feature's classes alike. The loss is flat that way, so damped steps would creep."""
    n_scores, penalty = objective.likelihood.n_scores, objective.penalty
    is_crowded = 2 * np.count_nonzero(weights[:-1], axis=1) >= n_scores  # else the median is 0
    places = np.flatnonzero(is_crowded)
    places = places[all_classes(penalty.free[places, :n_scores])]
    own, l2 = weights[places, :n_scores], penalty.l2[places, None]
    # The best shift is the median of the weights and of the best shifts between each two of them.
    slopes = penalty.l1[places, None] * np.linspace(-1, 1, n_scores + 1).round(12)
    between = own.mean(axis=1, keepdims=True) * (l2 > 0) + slopes / np.maximum(
        l2, 1e-100 * penalty.l1[places, None]
    )
    weights[places, :n_scores] -= np.median(np.hstack([own, between]), axis=1, keepdims=True)
    return weights


def _likely_gap(objective: Objective, point: Point) -> float:
    """About what the certificate would find with no step of its own."""
    penalty, errors = objective.penalty, np.zeros(len(point.weights))
    gradient = point.gradient
    if penalty.l2.any():
        gradient = gradient - penalty.l2[:, None] * point.weights
    gap = penalty.conjugate_gap(point.weights, gradient, errors, point.value, objective.threads)
    return gap + float(abs(point.gradient[-1]) @ penalty.free[-1])
