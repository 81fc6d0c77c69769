"""A problem at one alpha: its objective in the stored columns, and the way to the features."""

from functools import cached_property

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.arithmetic import over_rows
from linsep.matrix.jit.compiling import kernel
from linsep.optimize.least_weights import least_weights
from linsep.optimize.newton.system import NewtonSystem
from linsep.optimize.objective import Objective, Point
from linsep.optimize.penalty import Penalty
from linsep.optimize.problem import Problem

_LARGEST_FLOAT32_SPREAD = 1e13  # sums of larger squares could overflow
_LEAST_FLOAT32_TOL = 1e-9


class Instance:
    """Nothing is presolved until it is asked for, as iterative scaling may never need it."""

    def __init__(self, problem: Problem, alpha: float, tol: float) -> None:
        self.problem, self.alpha, self.tol = problem, alpha, tol
        self.is_penalised = alpha > 0

    def enough(self, value: float) -> float:
        """What is too little to go on for. Separated classes would let `value` itself vanish."""
        floor = 0 if self.is_penalised else self.problem.likelihood.class_totals.sum() / 100
        return self.tol * max(value, floor)

    @cached_property
    def feature_penalty(self) -> Penalty:
        """On the problem's own weights. Dividing a column would multiply its weight."""
        divisors = np.append(self.problem.divisors, 0)
        return self._penalty(divisors**2, divisors > 0, self.problem.shape[1])

    @cached_property
    def objective(self) -> Objective:
        likelihood, is_free = self.problem.presolved.centred, self.variances > 0
        if not self.is_penalised:
            is_free[self.problem.redundancy.redundant] = False
        return Objective(likelihood, self._penalty(self.variances, is_free, likelihood.shape[1]))

    @cached_property
    def system(self) -> NewtonSystem:
        """Newton's method and the certificate share its preconditioner."""
        has_huge_values = self.problem.moments.std.max(initial=0) > _LARGEST_FLOAT32_SPREAD
        needs_float64 = self.problem.is_small or self.tol < _LEAST_FLOAT32_TOL or has_huge_values
        return NewtonSystem(self.objective, needs_float64)

    @cached_property
    def variances(self) -> Floats:
        """The squared divisor of each stored column, whose features share its weight."""
        columns = self.problem.presolved.columns
        ease = np.bincount(columns.sources, self._ease, columns.n_stored + 1)
        return np.divide(1, ease, out=np.zeros(len(ease)), where=ease > 0)

    @cached_property
    def _ease(self) -> Floats:
        """How readily each feature takes weight. Under L1, the cheapest of a column takes all."""
        columns = self.problem.presolved.columns
        ease = (columns.gains / self._divisors) ** 2
        if self.is_penalised and self.problem.l1_ratio:
            most, firsts = np.zeros(columns.n_stored + 1), np.full(columns.n_stored + 1, len(ease))
            np.maximum.at(most, columns.sources, ease)
            best = np.flatnonzero(ease == most[columns.sources])
            np.minimum.at(firsts, columns.sources[best], best)
            ease *= firsts[columns.sources] == np.arange(len(ease))
        return ease

    def first_point(self, start: Floats | None) -> Point:
        """A warm start from other data can be so far off that all its curvature has vanished."""
        objective, n_scores = self.objective, self.problem.shape[1]
        weights = np.zeros(objective.likelihood.shape)
        if self.problem.fit_intercept:
            logs = np.log(objective.likelihood.class_totals)
            weights[-1, :n_scores] = np.diff(logs) if n_scores == 1 else logs - logs.mean()
        if start is None:
            return objective.at(weights)
        warm = objective.at(self.problem.presolved.to_centred(self.contract(self.admitted(start))))
        is_nearer = warm.value <= objective.likelihood.value(weights)
        return warm if is_nearer else objective.at(weights)

    def admitted(self, start: Floats) -> Floats:
        """A copy with 0 where this problem has no weight, and no part that all classes share."""
        penalty = self.feature_penalty
        return penalty.remove_shared_part(np.multiply(start, penalty.free, order="C"))

    def contract(self, weights: Floats) -> Floats:
        """Padded weights for the stored columns, not centred, that give the same scores."""
        presolved = self.problem.presolved
        columns, stored = presolved.columns, np.zeros(presolved.likelihood.shape)
        _gather(columns.sources, columns.gains, weights, stored)
        stored[-1, : weights.shape[1]] = weights[-1]
        if columns.offsets.any():
            stored[-1, : weights.shape[1]] += columns.offsets @ weights[:-1]
        return stored

    def expand(self, centred: Floats) -> Floats:
        """The features' weights with the same scores and the least penalty, or else size."""
        presolved, weights = self.problem.presolved, np.empty(self.problem.shape)
        columns, n_scores = presolved.columns, weights.shape[1]
        if not self.is_penalised:
            centred = least_weights(self.problem, self.objective, centred, self.variances)
        arrays = columns.sources, self._shares, centred, weights
        over_rows(_share_out, weights[:-1], self.objective.threads, *arrays)
        weights[-1] = presolved.intercepts(centred)[:n_scores]
        if columns.offsets.any():
            weights[-1] -= columns.offsets @ weights[:-1]
        return weights

    @cached_property
    def _shares(self) -> Floats:
        """Of its stored column's weight, for each feature. A sole feature's is exactly 1."""
        columns = self.problem.presolved.columns
        is_sole = (np.bincount(columns.sources)[columns.sources] == 1) & (columns.gains == 1)
        shares = columns.gains * self.variances[columns.sources] / self._divisors**2
        shares *= self._ease > 0
        return np.where(is_sole, 1.0, shares)

    @cached_property
    def _divisors(self) -> Floats:
        std = self.problem.moments.std
        return self.problem.divisors if self.is_penalised else np.where(std > 0, std, 1)

    def _penalty(self, squared_divisors: Floats, is_free: Booleans, width: int) -> Penalty:
        problem, n_scores = self.problem, self.problem.shape[1]
        l1 = self.alpha * problem.l1_ratio * np.sqrt(squared_divisors)
        l2 = self.alpha * (1 - problem.l1_ratio) * squared_divisors
        is_free[-1] = problem.fit_intercept
        free = np.zeros((len(is_free), width), bool)
        free[:, :n_scores] = is_free[:, None]
        if problem.is_masked:
            free[:, :n_scores] &= problem.weighted_pairs
            is_free = is_free & problem.weighted_pairs.all(axis=1)
        # Moving all classes alike changes no probability. Under L1 it can still lower the penalty.
        return problem.penalty_kind(l2, l1, free, is_free & (l1 == 0) & (n_scores > 1), n_scores)


@kernel
def _gather(sources: Integers, gains: Floats, weights: Floats, stored: Floats) -> None:
    for feature, source in enumerate(sources):
        gain, own, total = gains[feature], weights[feature], stored[source]
        for score in range(len(own)):
            total[score] += gain * own[score]


@kernel
def _share_out(
    start: int, stop: int, sources: Integers, shares: Floats, stored: Floats, out: Floats
) -> None:
    for feature in range(start, stop):
        share, own, total = shares[feature], out[feature], stored[sources[feature]]
        for score in range(len(own)):
            own[score] = share * total[score]
