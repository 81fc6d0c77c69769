"""Several two-class problems on the same rows, solved in shared passes and proven one by one."""

import functools
import itertools
import time
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import xlogy

from linsep import progress
from linsep.arrays import Booleans, Floats
from linsep.losses.labelwise import Labelwise
from linsep.losses.likelihood import Block, Likelihood, padded
from linsep.losses.logistic import Logistic
from linsep.matrix.blocks.blas_threads import single_threaded_blas
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.threads import run_all
from linsep.optimize.certificate.duality_gap import certify
from linsep.optimize.instance import Instance
from linsep.optimize.loop import Solution, minimise
from linsep.optimize.newton.steps import Newton
from linsep.optimize.newton.system import NewtonSystem
from linsep.optimize.objective import Objective
from linsep.optimize.path import Slopes
from linsep.optimize.penalty import Penalty
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import Solver

_MOST_SHARED_STEPS = 30


def with_labels(likelihood: Likelihood, has_label: Booleans) -> Likelihood:
    """`has_label` has a row for each of its rows, and a column for each label or no second axis."""
    blocks = likelihood.blocks
    pieces = np.split(has_label, np.cumsum([len(block.rows) for block in blocks.items])[:-1])
    own = [_with_loss(*each) for each in zip(blocks.items, pieces, strict=True)]
    totals: Any = _totals(own, pieces)
    if has_label.ndim == 2:
        return replace(
            likelihood,
            blocks=Blocks(own, blocks.threads),
            class_totals=totals,
            n_scores=len(totals),
        )
    both = np.array([_totals(own, [~each for each in pieces]), totals])
    return replace(likelihood, blocks=Blocks(own), class_totals=both, n_scores=1)


def _totals(blocks: list[Block], pieces: list[Booleans]) -> Any:
    return sum(block.weights @ piece for block, piece in zip(blocks, pieces, strict=True))


def _with_loss(block: Block, has_label: Booleans) -> Block:
    if has_label.ndim == 1:
        return block._replace(loss=Logistic(2.0 * has_label - 1, block.weights))
    loss: Any = Labelwise.of(has_label, block.weights)
    return block._replace(loss=loss)


def _longest(solutions: list[Solution]) -> list[float]:
    return max((each.seconds for each in solutions), key=len, default=[])


def _summed_objectives(solutions: list[Solution]) -> list[float]:
    """After each iteration. A label that has finished keeps its last."""
    total = np.zeros(len(_longest(solutions)))
    for each in solutions:
        total[: len(each.objectives)] += each.objectives
        total[len(each.objectives) :] += each.objective
    return total.tolist()


class LabelPath:
    def __init__(
        self,
        problem: Problem,
        has_label: Booleans,
        solver: Solver,
        tol: float,
        max_iter: int | None,
    ) -> None:
        """`problem` has the rows and the settings. Its own labels play no part."""
        self.problem, self._solver, self._tol, self._max_iter = problem, solver, tol, max_iter
        # An infinite intercept makes a label certain that no row has, or all.
        is_constant = ~has_label.any(axis=0) | has_label.all(axis=0)
        self._varies = np.flatnonzero(~(is_constant & problem.fit_intercept))
        self._has_label = np.asfortranarray(has_label[:, self._varies])
        self._certain = np.zeros((problem.shape[0], has_label.shape[1]))
        self._certain[-1] = np.where(has_label[0], np.inf, -np.inf)
        self._starts: list[Any] = [None] * len(self._varies)
        self._shared: Floats | None = None

    def solve(self, alpha: float) -> tuple[Solution, int | None]:
        """For all labels together, and the first label that has no proof."""
        with single_threaded_blas(), np.errstate(all="ignore"):
            is_shared = alpha > 0 and not self.problem.l1_ratio and len(self._varies) > 1
            objectives, seconds = self._share_steps(alpha) if is_shared else ([], [])
            finish = functools.partial(self._finished, alpha, is_shared)
            self.problem.presolved  # noqa: B018 (once, before the threads need it)
            with progress.muted():
                solutions = run_all(
                    finish, range(len(self._varies)), self.problem.likelihood.blocks.threads
                )
        weights, self._starts = self._certain.copy(), [each.weights for each in solutions]
        for label, solution in zip(self._varies, solutions, strict=True):
            weights[:, label] = solution.weights[:, 0]
        stuck = next((at for at, each in enumerate(solutions) if each.obstacle), None)
        together = Solution(
            weights,
            objective=sum(each.objective for each in solutions),
            gap=max((each.gap for each in solutions), default=0.0),
            objectives=[*objectives, *_summed_objectives(solutions)],
            seconds=[*seconds, *(sum(seconds[-1:]) + each for each in _longest(solutions))],
            obstacle=None if stuck is None else solutions[stuck].obstacle,
        )
        return together, None if stuck is None else int(self._varies[stuck])

    def slopes(self) -> Slopes:
        """At the last solution."""
        likelihood = with_labels(self.problem.likelihood, self._has_label)
        n_used = int((weights := np.hstack(self._starts))[:-1].any(axis=1).sum())
        return Slopes(self.problem, *likelihood.evaluate(padded(weights)), n_used)

    def _share_steps(self, alpha: float) -> tuple[list[float], list[float]]:
        """Newton's method on the sum, until even the rarest label should have its proof.

        Returns the objective and the seconds after each step.
        """
        started, own = time.perf_counter(), Instance(self.problem, alpha, self._tol)
        likelihood = with_labels(own.objective.likelihood, self._has_label)
        single = own.objective.penalty
        free = padded(single.free * np.ones(likelihood.n_scores)) > 0
        penalty = Penalty(single.l2, single.l1, free, single.sums_to_zero, likelihood.n_scores)
        objective, totals = Objective(likelihood, penalty), likelihood.class_totals
        rests = np.maximum(likelihood.total_weight - totals, 1e-16 * totals)  # which can cancel
        if (weights := self._shared) is None:
            weights = np.zeros(likelihood.shape)
            weights[-1, : len(totals)] = np.log(totals / rests) if self.problem.fit_intercept else 0
        # The labels' objectives are about in proportion to their entropies.
        entropies: Any = -sum(
            xlogy(each, each / likelihood.total_weight) for each in (totals, rests)
        )
        aim = self._tol * min(1, 3 * entropies.min() / (entropies.sum() or 1))
        needs_float64 = own.system.dtype == np.float64 and self.problem.is_small
        steps = Newton(NewtonSystem(objective, needs_float64), objective.at(weights), aim)
        objectives, seconds = [], []
        most_steps = min(self._max_iter or _MOST_SHARED_STEPS, _MOST_SHARED_STEPS)
        for step in itertools.islice(steps, most_steps):
            objectives.append(step.point.value)
            seconds.append(time.perf_counter() - started)
            progress.report("Fitting", None, f"iteration {len(objectives)}")
            if min(step.gap, 1000 * step.decrement) <= aim * step.point.value:
                break
        self._shared = step.point.weights
        columns = np.ascontiguousarray(self._shared.T[: len(totals), :, None])
        self._starts = [own.expand(each) for each in columns]
        return objectives, seconds

    def _finished(self, alpha: float, may_be_done: bool, label: int) -> Solution:
        instance, start = Instance(self._problem_of(label), alpha, self._tol), self._starts[label]
        if may_be_done and start is not None:
            objective, gap = certify(instance, start, allowance=0)
            if gap <= self._tol:
                return Solution(start, objective, gap, [], [])
        return minimise(instance, self._solver, start, self._max_iter)

    def _problem_of(self, label: int) -> Problem:
        shared, has_label = self.problem, self._has_label[:, label]
        presolved = shared.presolved
        stored = with_labels(presolved.likelihood, has_label)
        is_same = presolved.centred is presolved.likelihood
        centred = stored if is_same else with_labels(presolved.centred, has_label)
        problem = replace(shared, likelihood=with_labels(shared.likelihood, has_label))
        # What does not depend on the labels is worked out only once.
        known = {"moments": shared.moments, "divisors": shared.divisors}
        vars(problem).update(
            known, presolved=replace(presolved, likelihood=stored, centred=centred)
        )
        return problem
