"""The one loop: the solver takes a step, and the certificate says when that is enough."""

import contextlib
import math
import time
from dataclasses import dataclass, replace

import numpy as np

from linsep import progress
from linsep.arrays import Floats
from linsep.matrix.blocks.blas_threads import single_threaded_blas
from linsep.optimize.certificate.duality_gap import certify
from linsep.optimize.certificate.obstacles import Obstacle, find_obstacle, find_separation
from linsep.optimize.instance import Instance
from linsep.optimize.solvers import Iterate, Solver


@dataclass(frozen=True)
class Solution:
    weights: Floats
    objective: float
    gap: float  # proven, as a share of the objective
    objectives: list[float]  # after each iteration
    seconds: list[float]
    obstacle: Obstacle | None = None  # why the gap is above `tol`


def minimise(
    instance: Instance,
    solver: Solver,
    start: Floats | None = None,
    max_iter: int | None = None,
    verbose: bool = False,
) -> Solution:
    """With `tol=0` it makes exactly `max_iter` iterations, and names no obstacle."""
    is_tiny = instance.problem.likelihood.n_values < 5000  # BLAS starts no threads for so little
    history = _History(instance.tol, max_iter or solver.default_max_iter(instance), verbose)
    # What overflows in a step is turned down by the line search or by the certificate.
    with contextlib.nullcontext() if is_tiny else single_threaded_blas(), np.errstate(all="ignore"):
        return _iterate(instance, solver, start, history)


def _iterate(
    instance: Instance, solver: Solver, start: Floats | None, history: "_History"
) -> Solution:
    tol, due, low_enough = instance.tol, 0, -math.inf
    may_be_separated = not instance.is_penalised
    for iterate in solver.iterates(instance, start):
        if iterate.is_tentative:
            if (tried := _certified(instance, iterate, history, 0)).gap <= tol:
                history.record(iterate._replace(value=tried.objective))
                return tried
            continue
        history.record(last := iterate)
        solution, n_iter = None, len(history.objectives)
        if n_iter == history.max_iter:
            break
        if tol and iterate.is_near and (n_iter >= due or iterate.value <= low_enough):
            solution = _certified(instance, iterate, history, iterate.allowance)
            if solution.gap <= tol:
                return solution
            if may_be_separated and solution.gap == math.inf:
                if (obstacle := find_separation(instance, solution.weights)) is not None:
                    return replace(solution, obstacle=obstacle)
                may_be_separated = False
            # A proof can cost many steps. Try again when this one's bound is all but met, or when
            # the steps have cost a fair share more.
            due, low_enough = n_iter * 5 // 4, iterate.value * (1 - solution.gap + tol / 2)
    while not tol and len(history.objectives) < history.max_iter:
        history.record(last)  # no step can lower the objective
    solution = solution or _certified(instance, last, history, math.inf)
    if solution.gap <= tol or not tol:
        return solution
    is_capped = len(history.objectives) == history.max_iter
    obstacle = find_separation(instance, solution.weights) if not instance.is_penalised else None
    if obstacle is not None:
        return replace(solution, gap=math.inf, obstacle=obstacle)
    return replace(solution, obstacle=find_obstacle(instance.problem, is_capped))


def _certified(
    instance: Instance, iterate: Iterate, history: "_History", allowance: float
) -> Solution:
    weights, objective, gap = iterate.weights(), iterate.value, math.inf
    if instance.is_penalised or not len(instance.problem.one_sided_features):
        objective, gap = certify(instance, weights, allowance)
    return Solution(weights, objective, gap, history.objectives, history.seconds)


class _History:
    def __init__(self, tol: float, max_iter: int, verbose: bool) -> None:
        self._tol, self.max_iter, self._verbose = tol, max_iter, verbose
        self._started = time.perf_counter()
        self.objectives: list[float] = []
        self.seconds: list[float] = []

    def record(self, iterate: Iterate) -> None:
        self.objectives.append(iterate.value)
        self.seconds.append(time.perf_counter() - self._started)
        detail = f"iteration {len(self.objectives)}, objective {iterate.value:.9g}"
        if self._verbose:
            print(detail)
        fraction = len(self.objectives) / self.max_iter
        if 0 < self._tol < 1 and 0 < iterate.remaining < iterate.value:
            # What remains shrinks by about the same factor in each iteration.
            fraction = max(fraction, math.log(iterate.remaining / iterate.value, self._tol))
        progress.report("Fitting", min(fraction, 1.0), detail)
