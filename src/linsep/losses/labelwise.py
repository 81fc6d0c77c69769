"""The loss for several labels a row: a score for each, with a two-class loss of its own."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from linsep.arrays import Booleans, Floats, Integers
from linsep.losses.logistic import Logistic
from linsep.matrix.jit.vectors import padded_width
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.gram import kronecker_gram

_NOTHING = 1e-300  # the weight of the padding, by which kernels can still divide


class Labelwise(NamedTuple):
    """Each row and label counts as one row of `cells`."""

    cells: Logistic
    n_labels: int

    @classmethod
    def of(cls, has_label: Booleans, row_weights: Floats) -> "Labelwise":
        n_rows, n_labels = has_label.shape
        signs, weights = np.full((2, n_rows, padded_width(n_labels)), _NOTHING)
        signs[:], weights[:, :n_labels] = -1, row_weights[:, None]
        signs[:, :n_labels][has_label] = 1
        return cls(Logistic(signs.ravel(), weights.ravel()), n_labels)

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        loss, residuals = self.cells.evaluate(_flat(scores), _flat(change), step)
        return loss, residuals.reshape(scores.shape)

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        return self.cells.residuals(_flat(scores), _flat(change), step).reshape(scores.shape)

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        return self.cells.derivatives(_flat(residuals), _flat(change))

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        self.cells.apply_curvature(_flat(residuals), _flat(change))

    def variances(self, residuals: Floats) -> Floats:
        return self.cells.variances(_flat(residuals)).reshape(residuals.shape)

    def hessian(self, layout: Layout, rows: Integers, residuals: Floats) -> Floats:
        roots = np.sqrt(self.variances(residuals)).T[: self.n_labels, :, None]
        return scipy.linalg.block_diag(*(kronecker_gram(layout, rows, each) for each in roots))

    def log_odds(self, scores: Floats) -> Floats:
        return scores


def _flat(scores: Floats) -> Floats:
    return scores.reshape(-1, 1)
