"""The method for large data: Newton's method on the squared hinge loss, with a shrinking ridge.

If the classes can be separated, some ridge is small enough to do it. If not, the rows' shortfalls
from the margin become a witness as the ridge vanishes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.matrix.layouts.layout import Layout
from linsep.maxent.line_search import search_line
from linsep.maxent.objective import Line, Objective, Point
from linsep.maxent.problem import Problem
from linsep.maxent.reduction import Reduction
from linsep.maxent.stepper import Stepper
from linsep.maxent.targets import Targets
from linsep.separable.proofs import Separator, TwoClasses, Witness, separator_along
from linsep.separable.witnesses import sharpened

_RIDGES = 10.0 ** np.arange(1, -22, -2)
_STEPS_PER_RIDGE = 60


class SquaredHinge(NamedTuple):
    """The part of a `Link` that Newton's method needs, for `max(0, 1 - sign * score)**2 / 2`."""

    signs: Floats  # as a column

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        shortfalls = np.maximum(1 - self.signs * (scores + step * change), 0)
        return float(np.vdot(shortfalls, shortfalls)) / 2, -self.signs * shortfalls

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        return self.evaluate(scores, change, step)[1]

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        return float(np.vdot(residuals, change)), float(np.vdot(change * (residuals != 0), change))

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        change *= residuals != 0

    def variances(self, residuals: Floats) -> Floats:
        return (residuals != 0).astype(residuals.dtype)


class _HingeTargets(Targets):
    def link(self, labels: Integers, weights: Floats, layout: Layout) -> SquaredHinge:  # type: ignore[override]
        return SquaredHinge(2.0 * labels[:, None] - 1)


def solve(data: TwoClasses, threads: int) -> tuple[Separator | Witness | None, Floats]:
    """A proof or None, and the last signed scores."""
    labels, ones = (data.signs > 0).astype(np.int32), np.ones(len(data.signs))
    likelihood = _HingeTargets(labels, ones, 2, n_scores=1).likelihood(data.layout, threads)
    reduction = Reduction(Problem(likelihood, None, alpha=1.0, scale="range"))
    weights: Floats = np.zeros(reduction.objective.likelihood.shape)
    for ridge in _RIDGES:
        progress.report("Proving", None, f"ridge {ridge:.0e}")
        objective = replace(reduction.objective, penalty=ridge * reduction.objective.penalty)
        point = _minimise(objective, objective.at(weights))
        weights = point.weights
        margins = data.signs * np.concatenate(point.scores.items)[:, 0]
        proof: Separator | Witness | None = None
        if margins.min() > 0:
            proof = separator_along(data, reduction.expand(weights)[:-1, 0])
        elif point.value - point.loss < 1e-4 * point.loss:
            proof = sharpened(data, np.maximum(1 - margins, 0))
        if proof is not None:
            break
    return proof, margins


def _minimise(objective: Objective, point: Point) -> Point:
    stepper = Stepper(objective, wants_float64=True, is_exact=True)
    for _ in range(_STEPS_PER_RIDGE):
        line = Line(objective, point, stepper.direction(point, 1e-4, 0.0)[0])
        if (trial := search_line(line, longest=4.0)) is None:
            break
        before, point = point.value, line.end_at(trial)
        if -line.slope <= 1e-4 * before and trial.step > 0.5:
            break
    return point
