"""The squared hinge loss for two classes: `max(0, 1 - sign * score)**2 / 2`."""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.gram import kronecker_gram


class SquaredHinge(NamedTuple):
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

    def hessian(self, layout: Layout, rows: Integers, residuals: Floats) -> Floats:
        return kronecker_gram(layout, rows, self.variances(residuals))

    def observed(self) -> Floats:
        return (self.signs == [-1, 1]).astype(np.float64)

    def log_odds(self, scores: Floats) -> Floats:
        return scores

    def rival_leads(self, scores: Floats) -> Floats:
        return -self.signs * scores
