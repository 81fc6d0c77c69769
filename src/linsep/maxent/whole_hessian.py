"""The exact inverse of the Hessian, for problems with so few weights that it is the cheapest."""

import numpy as np
from scipy.linalg.lapack import dpotrs

from linsep.arrays import Floats
from linsep.maxent.head import cholesky, smallest_pivot
from linsep.maxent.hessian import Hessian
from linsep.maxent.preconditioner import DOUBT_WITH_FULL_HEAD, Preconditioned

_SMALLEST_TRUSTED_PIVOT = 1e-9


class WholeHessian:
    """Takes the place of a `Preconditioner`."""

    dtype = np.dtype(np.float64)

    def __init__(self, hessian: Hessian) -> None:
        objective, matrix = hessian.objective, hessian.whole()
        n_scores, size = matrix.shape[:2]
        free, rows = objective.free[:, :n_scores].T, np.arange(size)
        diagonal = np.einsum("kjkj->kj", matrix) + objective.penalty
        if n_scores > 1:
            # Moving all classes alike is never wanted, and without a penalty it has no curvature.
            shared = diagonal.mean(axis=0) * objective.is_level
            matrix[:, rows, :, rows] += shared[:, None, None]
            diagonal += shared
        self._moves = np.flatnonzero(free & (diagonal > 1e-300))
        matrix, diagonal = matrix.reshape(free.size, -1), diagonal.ravel()[self._moves]
        if len(self._moves) < free.size:
            matrix = matrix[np.ix_(self._moves, self._moves)]
        self._factor = cholesky(matrix, diagonal)
        self.is_exact = smallest_pivot(self._factor, diagonal) > _SMALLEST_TRUSTED_PIVOT

    def apply(self, residual: Floats, step: Floats | None = None) -> Preconditioned:
        by_class = np.zeros(residual.size)
        pushes = residual.T.ravel()[self._moves]
        if len(pushes):
            by_class[self._moves] = dpotrs(self._factor.T, pushes, lower=True)[0]
        size = float(by_class[self._moves] @ pushes)
        step = by_class.reshape(residual.shape[::-1]).T.copy()
        return Preconditioned(step, size, np.inf, DOUBT_WITH_FULL_HEAD * size / 2)
