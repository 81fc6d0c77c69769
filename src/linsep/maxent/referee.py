"""Tells the first-order solvers how far they are from the minimum.

They cannot tell by themselves: a small change in the objective can as well mean that they have
stalled. So when one slows down, Newton's method finds the minimum once, as a yardstick only.
"""

import math

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.maxent import newton
from linsep.maxent.monitor import Monitor
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.separation import features_missing_from_a_class

_PATIENCE = 1000  # iterations before a solver that has not slowed down is checked anyway


class Referee:
    def __init__(self, problem: Problem, monitor: Monitor) -> None:
        self._problem = problem
        self._monitor = monitor
        self._minimum: float | None = None
        self._separating: Integers | None = None

    def record(self, objective: float, weights: Floats) -> bool:
        """Record an iteration, and say whether it is the last."""
        monitor = self._monitor
        gain = monitor.objectives[-1] - objective if monitor.objectives else math.inf
        if gain <= monitor.tol * objective or monitor.n_iter >= _PATIENCE:
            self._find_minimum(weights)
        monitor.record(objective, self._gap(objective))
        return monitor.is_spent or self._separating is not None or self._is_near(objective)

    def solution(self, objective: float, weights: Floats) -> Solution:
        self._find_minimum(weights)
        self._monitor.idle_to_the_end(objective)
        gap, converged = self._gap(objective), self._is_near(objective)
        return Solution(weights, objective, gap, converged, self._separating)

    def _gap(self, objective: float) -> float:
        return math.inf if self._minimum is None else objective - self._minimum

    def _is_near(self, objective: float) -> bool:
        return self._gap(objective) <= self._monitor.tol * objective / (1 + self._monitor.tol)

    def _find_minimum(self, weights: Floats) -> None:
        if self._minimum is not None or self._monitor.tol == 0:
            return
        problem, self._minimum = self._problem, -math.inf
        if not problem.is_penalised and len(features := features_missing_from_a_class(problem)):
            self._separating = features
            return
        limits = Monitor(self._monitor.tol / 10, newton.default_max_iter(problem))
        # Separation is easier to recognise from the start than from far along its tail.
        with progress.muted():
            best = newton.solve(problem, weights if problem.is_penalised else None, limits)
        self._minimum, self._separating = best.objective - best.gap, best.separating
