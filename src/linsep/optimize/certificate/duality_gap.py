"""The duality gap: a proof, from the data alone, of how near some weights are to the minimum.

Let P be the model's probabilities, Y the labels, R the penalty and R* its conjugate. For any Q
whose rows are distributions, and V = X.T @ (row_weights * (Y - Q)),

    objective(W) - minimum  <=  sum(row_weights * KL(Q || P))  +  R(W) + R*(V) - <W, V>.

Q starts as P, with the intercepts refitted. If that is too loose, Newton steps move it further.
How they are found is no part of the proof, so a poor one can only leave the bound loose.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.certificate.dual_point import DualPoint
from linsep.optimize.certificate.dual_sums import CompensatedSums, DualSums, PlainSums, finest_sums
from linsep.optimize.instance import Instance

_MOST_STEPS = 12
# Without a penalty, R* is taken over all weights that leave float64 a digit of the scores.
_LARGEST_TERMS = 2.0**53


class Certificate(NamedTuple):
    objective: float
    gap: float  # as a share of the objective; infinite where there is no proof


class _Bound(NamedTuple):
    objective: float
    divergence: float  # of Q from P
    rest: float


def certify(instance: Instance, weights: Floats, allowance: float = math.inf) -> Certificate:
    """Tightens the bound until it is within `tol`, or as tight as it gets for that cost."""
    stored = instance.contract(weights)
    # Features that are stored as one column could share its weight at more than the least penalty.
    penalty, surplus = instance.feature_penalty.value(weights), 0.0
    if len(stored) < len(weights):
        surplus = max(penalty - instance.objective.penalty.value(stored), 0.0)
    gap, limit = math.inf, instance.system.spent + allowance
    for objective, divergence, rest in _bounds(instance, stored, penalty):
        gap = min(gap, divergence + rest + surplus)
        is_spent = instance.system.spent >= limit
        if gap <= instance.tol * objective or rest <= divergence / 10 or is_spent:
            break
    return Certificate(objective, gap and (gap / objective if gap < objective else math.inf))


def _bounds(instance: Instance, weights: Floats, penalty: float) -> Iterator[_Bound]:
    """In float64 if its rounding leaves room for a proof, and else with the finest sums."""
    presolved, has_intercept = instance.problem.presolved, instance.problem.fit_intercept
    if instance.is_penalised:
        dual = DualPoint(PlainSums(presolved.likelihood, presolved.moments), weights, has_intercept)
        bounds = _tightened(instance, weights, dual, objective := dual.loss + penalty)
        yield next(bounds)
        own = instance.objective.penalty
        perfect = -own.l2[:, None] * weights - own.l1[:, None] * np.sign(weights)
        rounding = _rest(instance, weights, objective, dual.sums, perfect)
        if rounding < max(instance.tol * objective, dual.divergence) / 4:
            yield from bounds
            return
    instance.system.use_float64()
    dual = DualPoint(finest_sums(presolved.likelihood), weights, has_intercept)
    yield from _tightened(instance, weights, dual, dual.loss + penalty)


def _tightened(
    instance: Instance, weights: Floats, dual: DualPoint, objective: float
) -> Iterator[_Bound]:
    sums, enough = dual.sums, instance.tol * objective
    rest = _rest(instance, weights, objective, sums, sums.gradient)
    yield _Bound(objective, dual.divergence, rest)
    if not sums.likelihood.has_rows:  # no limit on a move keeps every path's probability above 0
        return
    steps = _NewtonSteps(instance, weights, enough)
    for number in range(_MOST_STEPS):
        reduction = min(max((enough / (30 * rest or 1)) ** 2, 1e-20), sums.rounding**0.4)
        step, is_final = steps.next(sums.gradient, reduction)
        dual.move(instance.objective.likelihood, step)
        before, rest = rest, _rest(instance, weights, objective, sums, sums.gradient)
        yield _Bound(objective, dual.divergence, rest)
        if number and not rest < before / 3 and not instance.system.use_float64() and is_final:
            return


def _rest(
    instance: Instance, weights: Floats, objective: float, sums: DualSums, gradient: Floats
) -> float:
    """`R(W) + R*(V) - <W, V>` where V is `-gradient`, and all that rounding could have hidden."""
    penalty = instance.objective.penalty
    if not instance.is_penalised:
        assert isinstance(sums, CompensatedSums)
        if len(instance.problem.redundancy.drowned):
            return math.inf
        return _LARGEST_TERMS * sums.imbalance(penalty.free) * 2 * objective
    # R* of an intercept is infinite but at 0. Yet no class's mean score can trail another's by more
    # than the objective over its weight, so a slight imbalance is as good as an error in V.
    share = sums.rounding
    if instance.problem.fit_intercept:
        share += sums.class_imbalance(gradient[-1:])
    errors, threads = share * sums.row_sizes, instance.objective.threads
    rest = penalty.conjugate_gap(weights, gradient, errors, objective, threads)
    sizes = np.sqrt(np.einsum("jk,jk->j", weights, weights))
    rest += 4 * (float(errors @ sizes) + share * penalty.n_scores * objective)
    return rest if rest >= 0 else math.inf


class _NewtonSteps:
    """Steps that bring V to the penalty's own slopes. They are for the centred columns."""

    def __init__(self, instance: Instance, weights: Floats, enough: float) -> None:
        self._instance, self._enough = instance, enough
        self._moved = instance.problem.presolved.to_centred(weights.copy())
        self._scores = instance.objective.likelihood.scores(self._moved)
        self._signs, self._is_first = np.sign(weights), True
        # Aiming a little inside the L1 penalty's limits leaves room for what a step misses.
        l1_value = instance.objective.penalty.l1_value(weights)
        self._inside = max(0.99, 1 - enough / (4 * l1_value + 1e-300))

    def next(self, gradient: Floats, reduction: float) -> tuple[Floats, bool]:
        """The step, and whether it was solved with all that there is."""
        objective, system = self._instance.objective, self._instance.system
        penalty, origin = objective.penalty, self._instance.problem.presolved.origin
        slopes = gradient - origin[:, None] * gradient[-1] + penalty.l2[:, None] * self._moved
        if not penalty.is_smooth:
            slopes += self._inside * penalty.l1[:, None] * self._signs
            # A weight of 0 joins the others if it is past its limit by more than they are off.
            misses = abs(slopes * self._signs).sum(axis=1)
            is_past = (self._signs == 0) & (abs(slopes) > (penalty.l1 + 2 * misses)[:, None])
            is_past &= not self._is_first
            self._signs[is_past] = -np.sign(slopes[is_past])
            slopes += self._inside * penalty.l1[:, None] * self._signs * is_past
            is_smooth = (self._signs != 0) | (penalty.l1 == 0)[:, None]
            penalty = penalty.on_face(penalty.free & is_smooth)
            system.retarget(replace(objective, penalty=penalty))
        solved = system.solve(self._scores, slopes * penalty.free, reduction, self._enough / 4)
        self._moved, self._is_first = self._moved + solved.step, False
        return solved.step, solved.is_final
