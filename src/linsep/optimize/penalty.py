"""The elastic-net penalty, and which weights there are."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.arithmetic import over_rows
from linsep.matrix.jit.compiling import kernel, reassociating_kernel


@dataclass(frozen=True)
class Penalty:
    """`sum(l2 * weights**2 / 2 + l1 * abs(weights))`, with factors for each row of weights.

    Another norm in the place of L1 overrides `l1_value`, `l1_change`, `prox` and `conjugate_gap`.
    """

    l2: Floats
    l1: Floats
    free: Booleans  # the weights that may move. Gradients at the others mean nothing
    sums_to_zero: Booleans  # the rows of weights that do so over the classes, at the minimum
    n_scores: int

    @cached_property
    def is_smooth(self) -> bool:
        return not self.l1.any()

    @cached_property
    def free_rows(self) -> Integers:
        """Those in which some weight may move, and the intercept's."""
        return np.append(np.flatnonzero(np.einsum("jk->j", self.free[:-1])), len(self.free) - 1)

    def value(self, weights: Floats) -> float:
        return float(self.l2 @ np.einsum("jk,jk->j", weights, weights)) / 2 + self.l1_value(weights)

    def l1_value(self, weights: Floats) -> float:
        return 0.0 if self.is_smooth else float((self.l1 @ abs(weights)).sum())

    def l1_change(self, weights: Floats, direction: Floats, step: float) -> float:
        if self.is_smooth:
            return 0.0
        places = np.flatnonzero(direction)
        old, moves = weights.take(places), step * direction.take(places)
        return float(self.l1[places // weights.shape[1]] @ (abs(old + moves) - abs(old)))

    def prox(self, values: Floats) -> Floats:
        """The proximal step of the L1 part, which is soft thresholding."""
        return values - values.clip(-self.l1[:, None], self.l1[:, None])

    def least_slopes(self, weights: Floats, gradient: Floats) -> Floats:
        """The subgradient nearest 0, from the gradient of all but the L1 part."""
        signed = gradient + self.l1[:, None] * np.sign(weights)
        return np.where(weights, signed, self.prox(gradient)) * self.free

    def conjugate_gap(
        self, weights: Floats, gradient: Floats, errors: Floats, objective: float, threads: int
    ) -> float:
        """`R(W) + R*(V) - <W, V>` over the features, where V is `-gradient` to within `errors`.

        R* need only cover weights whose L1 part is below `objective`, as the minimum's is.
        """
        arrays = self.l2, self.l1, self.free, weights, gradient, errors
        kinks, squares, ratios = zip(*over_rows(_gap, weights[:-1], threads, *arrays), strict=True)
        reach = math.inf if self.is_smooth else max(ratios) * (objective + self.l1_value(weights))
        return sum(kinks) + min(sum(squares) / 2, reach)

    def remove_shared_part(self, weights: Floats) -> Floats:
        """In place: make the rows sum to 0 that should. No probability changes."""
        if self.n_scores > 1:
            _remove_shared_part(weights, self.sums_to_zero, self.n_scores)
        return weights

    def of_rows(self, rows: Integers) -> "Penalty":
        return type(self)(
            self.l2[rows], self.l1[rows], self.free[rows], self.sums_to_zero[rows], self.n_scores
        )

    def on_face(self, free: Booleans) -> "Penalty":
        """The smooth penalty that is left while these weights keep their signs, and the rest 0."""
        is_flat = all_classes(free[:, : self.n_scores]) & (self.sums_to_zero | (self.l2 == 0))
        return replace(self, l1=np.zeros_like(self.l1), free=free, sums_to_zero=is_flat)


def all_classes(free: Booleans) -> Booleans:
    """The rows of weights in which all of several classes may move."""
    return free.all(axis=1) & (free.shape[1] > 1)


@kernel
def _remove_shared_part(weights: Floats, sums_to_zero: Booleans, n_scores: int) -> None:
    for row in range(len(weights)):
        if sums_to_zero[row]:
            shared = 0.0
            for label in range(n_scores):
                shared += weights[row, label]
            for label in range(n_scores):
                weights[row, label] -= shared / n_scores


@reassociating_kernel
def _gap(
    start: int,
    stop: int,
    l2: Floats,
    l1: Floats,
    free: Booleans,
    weights: Floats,
    gradient: Floats,
    errors: Floats,
) -> tuple[float, float, float]:
    """The L1 part takes as much of V as it can. The excess is measured against each part."""
    kinks = squares = ratio = 0.0
    for row in range(start, stop):
        limit, error, row_squares = l1[row], errors[row], 0.0
        root = math.sqrt(l2[row])
        unit = limit + root + 1e-300  # in which the squares cannot vanish
        for label in range(weights.shape[1]):
            weight, pull = weights[row, label], -gradient[row, label]
            taken = min(max(pull, -limit), limit)
            doubt = min(max(abs(pull) + error - limit, 0.0), error)
            excess = (abs(pull - taken - l2[row] * weight) + doubt) * free[row, label]
            kinks += (limit + min(error, limit)) * abs(weight) - taken * weight
            row_squares += (excess / unit) ** 2
        if row_squares != 0:
            squares += row_squares * (unit / root) ** 2
            ratio = max(math.sqrt(row_squares) * (unit / limit), ratio)
    return kinks, squares, ratio
