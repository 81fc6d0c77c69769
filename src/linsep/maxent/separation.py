"""Recognises unpenalised problems that have no finite optimum, and the features responsible.

That happens when some direction raises the odds of some rows' true labels and lowers none. The
objective then only approaches its lowest value, as the weights grow without limit.
"""

import math
from collections import deque

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.maxent.objective import Point
from linsep.maxent.problem import Problem
from linsep.maxent.reduction import Reduction
from linsep.maxent.stepper import Stepper

# Newton's method is quadratic near a true minimum. Steps that still move the scores when they gain
# less than this share of the objective are following an exponential tail.
_NOTHING_LEFT = 1e-12
_TAIL, _TAIL_STEPS = 1e-5, 3
# How far to look along a tail, and the least gain there that is not just its magnified noise.
_PROBES = ((100, 1e-7), (500, 1e-5))
_RESPONSIBLE_SHARE = 0.05


def features_missing_from_a_class(problem: Problem) -> Integers:
    """Features that keep one sign and never occur with some label, the commonest first."""
    labels_seen = problem.observed_pairs[:-1].sum(axis=1)
    suspects = (labels_seen > 0) & (labels_seen < problem.likelihood.n_classes)
    if not suspects.any():
        return np.flatnonzero(suspects)
    profile = problem.profile
    found = np.flatnonzero(suspects & ((profile.low >= 0) | (profile.high <= 0)))
    commonness = abs(profile.mean[found]) / np.maximum(profile.high, -profile.low)[found]
    return found[np.argsort(-commonness, kind="stable")]


class SeparationWatch:
    """Follows Newton's iterations on an unpenalised problem."""

    def __init__(self, problem: Problem, reduction: Reduction, tol: float) -> None:
        self.obvious_features = features_missing_from_a_class(problem)
        self.is_obvious = len(self.obvious_features) > 0
        self._problem = problem
        self._reduction = reduction
        self._tol = tol
        self._tail_steps = 0
        self._steps: deque[Floats] = deque(maxlen=_TAIL_STEPS)
        # A row on the wrong side would alone cost more than this.
        self._all_right_loss = (
            math.log(2) * problem.likelihood.outcomes.least_count * min(1, 100 * tol)
        )

    def inspect(
        self, before: Point, after: Point, size: float, is_settled: bool
    ) -> Integers | None:
        """The responsible features, once more steps would only make their weights larger."""
        if self._tol == 0:
            return None
        is_tail = not is_settled and size <= _TAIL * after.value
        self._tail_steps = self._tail_steps + 1 if is_tail else 0
        if is_tail:
            self._steps.append(after.weights - before.weights)
        if after.value < self._all_right_loss:
            return self._largest_parts(after.weights)
        if self.is_obvious:
            return self.obvious_features if size <= self._tol * after.value else None
        if self._tail_steps >= _TAIL_STEPS and size <= _NOTHING_LEFT * after.value:
            self._tail_steps = 0
            # This far out, one step can be mostly rounding.
            for direction in reversed(self._steps):
                if self._is_endless(after, direction):
                    return self._largest_parts(direction)
        return None

    def _is_endless(self, point: Point, direction: Floats) -> bool:
        """One huge value makes a tail too, which hides what the other rows want until it fades."""
        objective = self._reduction.objective
        for n_steps, hidden_gain in _PROBES:
            far = objective.at(point.weights + n_steps * direction)
            step, _ = Stepper(objective, wants_float64=True).direction(far, 0.1, 0.0)
            if -float(np.vdot(step, far.gradient)) > hidden_gain * point.value:
                return False
        return True

    def _largest_parts(self, direction: Floats) -> Integers:
        profile = self._problem.profile
        spread = np.hypot(profile.std, profile.mean * (not self._problem.fit_intercept))
        parts = np.abs(self._reduction.expand(direction)[:-1]).max(axis=1) * spread
        order = np.argsort(-parts, kind="stable")
        return order[parts[order] >= _RESPONSIBLE_SHARE * parts.max(initial=0)]
