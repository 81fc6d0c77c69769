"""One prepared problem at several penalties, each solved from where the earlier ones point."""

import math
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.instance import Instance
from linsep.optimize.loop import Solution, minimise
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import Solver


class Slopes(NamedTuple):
    problem: Problem
    loss: float
    gradient: Floats  # of the loss, in the features
    n_used: int  # the features that have a weight


class Path:
    def __init__(self, problem: Problem, solver: Solver, tol: float, max_iter: int | None) -> None:
        self.problem, self._solver, self._tol, self._max_iter = problem, solver, tol, max_iter
        self._solved: list[tuple[float, Floats]] = []  # the last few: log(alpha), and the weights

    def solve(self, alpha: float) -> Solution:
        instance = Instance(self.problem, alpha, self._tol)
        solution = minimise(instance, self._solver, self._guess(alpha), self._max_iter)
        if alpha > 0:
            self._solved = [*self._solved[-2:], (math.log(alpha), solution.weights)]
        return solution

    def slopes(self) -> Slopes:
        """At the last solution."""
        weights = self._solved[-1][1]
        loss, gradient = self.problem.likelihood.evaluate(self.problem.unmapped(weights))
        return Slopes(
            self.problem,
            loss,
            self.problem.feature_sums(gradient),
            int(weights[:-1].any(axis=1).sum()),
        )

    def _guess(self, alpha: float) -> Floats | None:
        """Weights are nearly polynomial in log(alpha), for as far ahead as is known behind."""
        if not self._solved:
            return None
        logs, last = np.array([log for log, _ in self._solved]), self._solved[-1][1]
        if not alpha or not 0 < logs[-1] - math.log(alpha) <= 1.5 * (logs[0] - logs[-1]):
            return last
        known = self._solved[-2:] if self.problem.l1_ratio else self._solved
        powers = np.vander(logs[-len(known) :] - math.log(alpha), increasing=True)
        shares = np.linalg.inv(powers)[0]
        guess: Any = sum(share * weights for share, (_, weights) in zip(shares, known, strict=True))
        return np.where(guess * last > 0, guess, 0.0) if self.problem.l1_ratio else guess


def vanishing_alpha(problem: Problem) -> float:
    """Under L1 the least alpha that leaves no weight. Else one at which they explain little."""
    instance = Instance(problem, 1.0, 0.0)
    penalty, point = instance.objective.penalty, instance.first_point(None)
    slopes, rows = point.gradient * penalty.free, penalty.free_rows[:-1]
    if problem.l1_ratio:
        steepest = float((abs(slopes[rows]).max(axis=1) / penalty.l1[rows]).max(initial=0))
        return steepest * (1 + 1e-9) or 1.0  # the margin is for rounding
    # No weights can lower the objective by more than this over alpha.
    gain = float((slopes[rows] ** 2).sum(axis=1) @ (1 / penalty.l2[rows])) / 2
    return 100 * gain / point.value if gain else 1.0
