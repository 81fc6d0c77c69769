"""The loss for arrays on a device, through the Array API. The arithmetic is that of `softmax`."""

from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.softmax import hessian_of
from linsep.matrix.array_api import beside, namespace, to_host
from linsep.matrix.jit.vectors import padded_width
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.gram import kronecker_gram


class ArrayLoss:
    """One score, the log-odds of two classes, is taken as two: 0 and itself."""

    def __init__(
        self, labels: Integers, weights: Floats, n_classes: int, n_scores: int, like: Any
    ) -> None:
        self._xp = namespace(like)
        self._labels, self._row_weights, self._n_classes = labels, weights, n_classes
        self._has_one_score = n_scores == 1
        places = np.arange(2 if n_scores == 1 else padded_width(n_scores))
        self._is_true = beside(like, labels[:, None]) == beside(like, places)
        self._padding = beside(like, np.where(places < n_classes, 0.0, -np.inf))
        self._weights = beside(like, weights[:, None])

    def evaluate(self, scores: Any, change: Any, step: float) -> tuple[float, Any]:
        xp = self._xp
        log_odds = self._gains(scores + step * change) + self._padding
        shortfall = xp.max(log_odds, axis=1, keepdims=True)
        odds = xp.exp(log_odds - shortfall)
        own, others = xp.exp(-shortfall), self._row_sums(xp.where(self._is_true, 0.0, odds))
        loss = xp.sum(self._weights * (shortfall + xp.log1p((own - 1) + others)))
        residuals = xp.where(self._is_true, -others, odds) * (self._weights / (own + others))
        return float(loss), residuals[:, 1:] if self._has_one_score else residuals

    def residuals(self, scores: Any, change: Any, step: float) -> Any:
        return self.evaluate(scores, change, step)[1]

    def derivatives(self, residuals: Any, change: Any) -> tuple[float, float]:
        curved = self._curved(residuals, change)
        return float(self._xp.sum(residuals * change)), float(self._xp.sum(curved * change))

    def apply_curvature(self, residuals: Any, change: Any) -> None:
        change[...] = self._curved(residuals, change)

    def variances(self, residuals: Any) -> Any:
        sizes = abs(residuals)
        shares = sizes / beside(sizes, self._weights, sizes.dtype)
        return self._xp.clip(sizes * (1 - shares), 0.0)

    def hessian(self, layout: Layout, rows: Integers, residuals: Any) -> Floats:
        xp = self._xp
        if self._has_one_score:
            return kronecker_gram(layout, rows, xp.sqrt(self.variances(residuals)))
        expected = residuals + xp.where(self._is_true, self._weights, 0.0)
        return hessian_of(layout, rows, expected[:, : self._n_classes] / xp.sqrt(self._weights))

    def observed(self) -> Floats:
        return (self._labels[:, None] == np.arange(self._n_classes)) * self._row_weights[:, None]

    def log_odds(self, scores: Any) -> Any:
        return scores if self._has_one_score else self._gains(scores)

    def rival_leads(self, scores: Any) -> Floats:
        return to_host(self._gains(scores))[:, : self._n_classes]

    def _curved(self, residuals: Any, change: Any) -> Any:
        if self._has_one_score:
            return self.variances(residuals) * change
        gains = self._gains(change)
        weighted_mean = self._row_sums(residuals * gains)
        mean = weighted_mean / beside(gains, self._weights, gains.dtype)
        return residuals * (gains - mean) - self._xp.where(self._is_true, weighted_mean, 0.0)

    def _gains(self, scores: Any) -> Any:
        """Each label's score less the true label's."""
        xp = self._xp
        if self._has_one_score:
            scores = xp.concat([xp.zeros_like(scores), scores], axis=1)
        return scores - self._row_sums(xp.where(self._is_true, scores, 0.0))

    def _row_sums(self, values: Any) -> Any:
        return self._xp.sum(values, axis=1, keepdims=True)
