"""Many scores of dense rows by BLAS, with the same best one as `score_rows` would give."""

from typing import Any

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.matrix.jit.compiling import reassociating_kernel
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.scoring import score_rows


class QuickScorer:
    def __init__(self, coef: Floats, intercept: Floats, dtype: Any) -> None:
        self._coef, self._intercept = coef, intercept
        with np.errstate(all="ignore"):
            self._weights, self._offsets = coef.T.astype(dtype), intercept.astype(dtype)
            self._length = float(np.linalg.norm(coef, axis=1).max())
        self._offset = float(abs(intercept[intercept > -np.inf]).max())

    def __call__(self, layout: Dense) -> Floats:
        """Rows in which rounding could have changed the winner are scored again, in order."""
        about = np.finfo(self._weights.dtype)
        with np.errstate(all="ignore"):
            values = layout.values.astype(self._weights.dtype, copy=False)
            scores = values @ self._weights
            scores += self._offsets
            lengths = np.sqrt(np.einsum("ij,ij->i", values, values), dtype=np.float64)
            lengths += float(about.tiny) ** 0.4  # which covers what underflows
            sizes = lengths * (self._length + float(about.tiny) ** 0.4) + self._offset
            doubts = 2 * (layout.shape[1] + 4) * float(about.eps) * sizes
            is_clear = _are_alone(scores, scores.max(axis=1) - doubts) & (sizes < about.max / 2)
        if len(rows := np.flatnonzero(~is_clear)):
            exact = score_rows(layout.subset(rows), self._coef, self._intercept, threads=1)
            # In float32 the best might tie with another again.
            is_rough = scores.dtype != exact.dtype
            scores[rows] = exact == exact.max(axis=1, keepdims=True) if is_rough else exact
        return scores


def _are_alone(scores: Floats, limits: Floats) -> Booleans:
    _count_above(scores, limits, counts := np.empty(len(scores), np.int32))
    return counts == 1


@reassociating_kernel
def _count_above(scores: Floats, limits: Floats, counts: Any) -> None:
    for row in range(len(scores)):
        count, limit = np.int32(0), scores.dtype.type(limits[row])
        for label in range(scores.shape[1]):
            count += np.int32(scores[row, label] >= limit)
        counts[row] = count
