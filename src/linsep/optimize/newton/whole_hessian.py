"""The inverse of the whole Hessian: for few weights, or where nothing less is good enough."""

import numpy as np
from scipy.linalg.lapack import dpocon, dpotrs

from linsep.arrays import Floats
from linsep.optimize.newton.block_cholesky import cholesky
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.preconditioner import Preconditioned

_LEAST_TRUSTED_CONDITION = 1e-10  # its reciprocal


class WholeHessian:
    """Takes the place of a `Preconditioner`."""

    dtype = np.dtype(np.float64)

    def __init__(self, hessian: Hessian) -> None:
        penalty = hessian.objective.penalty
        rows = penalty.free_rows
        matrix = hessian.whole(rows[:-1])
        n_scores, own = len(matrix), np.arange(len(rows))
        diagonal = np.einsum("kjkj->kj", matrix) + penalty.l2[rows]
        labels, places = np.nonzero(penalty.free[rows, :n_scores].T & (diagonal > 1e-300))
        if n_scores > 1:
            # Moving all classes alike is never wanted, and without a penalty it has no curvature.
            shared = diagonal.min(axis=0) * penalty.sums_to_zero[rows]
            matrix[:, own, :, own] += shared[:, None, None]
            diagonal += shared
        moves, matrix = labels * len(rows) + places, matrix.reshape(diagonal.size, -1)
        if len(moves) < len(matrix):
            matrix = matrix[np.ix_(moves, moves)]
        diagonal = diagonal.ravel()[moves]
        self._factor = cholesky(matrix, diagonal)
        self._moves = rows[places] * penalty.free.shape[1] + labels
        self._penalty = penalty
        scaled = self._factor.T / np.sqrt(diagonal)[:, None]
        condition = dpocon(scaled, 1.0, uplo="L")[0] if len(moves) else 1.0
        self.is_exact = condition > _LEAST_TRUSTED_CONDITION

    def apply(self, residual: Floats, step: Floats | None = None) -> Preconditioned:
        step, pushes = np.zeros(residual.shape), residual.take(self._moves)
        solved = dpotrs(self._factor.T, pushes, lower=True)[0] if len(pushes) else pushes
        step.put(self._moves, solved)
        self._penalty.remove_shared_part(step)
        return Preconditioned(step, float(solved @ pushes), np.inf)
