"""The loss for two classes: one score, which is the log-odds of the second."""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import inline, kernel, reassociating_kernel
from linsep.matrix.jit.vectors import (
    Lanes,
    exp,
    load,
    maximum,
    multiply_add,
    store,
    total,
    where_greater,
)
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.gram import kronecker_gram

_LANES = (0,) * 16
_ATANH_SERIES = tuple(2 / power for power in range(31, 0, -2))


class Logistic(NamedTuple):
    signs: Floats  # +1 for the second class and -1 for the first
    row_weights: Floats

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        residuals = np.empty_like(scores)
        return _evaluate(*self, scores, change, step, residuals, True), residuals

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        residuals = np.empty_like(scores)
        _evaluate(*self, scores, change, step, residuals, False)
        return residuals

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        return _derivatives(self.row_weights, residuals[:, 0], change[:, 0])

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        _apply_curvature(self.row_weights, residuals[:, 0], change[:, 0])

    def variances(self, residuals: Floats) -> Floats:
        variances = np.empty_like(residuals)
        _fill_variances(self.row_weights, residuals[:, 0], variances[:, 0])
        return variances

    def hessian(self, layout: Layout, rows: Integers, residuals: Floats) -> Floats:
        return kronecker_gram(layout, rows, np.sqrt(self.variances(residuals)))

    def observed(self) -> Floats:
        return (self.signs[:, None] == [-1, 1]) * self.row_weights[:, None]

    def log_odds(self, scores: Floats) -> Floats:
        return scores

    def rival_leads(self, scores: Floats) -> Floats:
        return -self.signs[:, None] * scores


@inline
def _log1p(z: Any) -> Any:
    """log(1 + z) = 2 atanh(z / (2 + z)), for lanes from 0 to 1."""
    ratio = z / (z + 2.0)
    square = ratio * ratio
    series = square * (2 / 33) + _ATANH_SERIES[0]
    for coefficient in _ATANH_SERIES[1:]:
        series = multiply_add(series, square, coefficient)
    return series * ratio


@inline
def _evaluate_rows(
    signs: Floats,
    row_weights: Floats,
    scores: Floats,
    change: Floats,
    step: float,
    residuals: Floats,
    row: int,
    lanes: Lanes,
    wants_loss: bool,
) -> float:
    against, weight = load(signs, row, lanes) * -1.0, load(row_weights, row, lanes)
    shortfall = multiply_add(load(change, row, lanes), step, load(scores, row, lanes)) * against
    odds = exp(maximum(shortfall, shortfall * -1.0) * -1.0)  # of the less likely class
    wrong = where_greater(shortfall, 0.0, 1.0, odds) / (odds + 1.0)
    store(residuals, row, weight * wrong * against)
    return total(weight * (maximum(shortfall, 0.0) + _log1p(odds))) if wants_loss else 0.0


@kernel
def _evaluate(
    signs: Floats,
    weights: Floats,
    scores: Floats,
    change: Floats,
    step: float,
    residuals: Floats,
    wants_loss: bool,
) -> float:
    whole = len(signs) - len(signs) % len(_LANES)
    loss = 0.0
    for row in range(0, whole, len(_LANES)):
        loss += _evaluate_rows(
            signs, weights, scores, change, step, residuals, row, _LANES, wants_loss
        )
    for row in range(whole, len(signs)):
        loss += _evaluate_rows(
            signs, weights, scores, change, step, residuals, row, (0,), wants_loss
        )
    return loss


@inline
def _variance(residual: float, row_weight: float) -> float:
    size = abs(residual)
    return max(size * (1 - size / row_weight), 0.0)


@reassociating_kernel
def _derivatives(row_weights: Floats, residuals: Floats, change: Floats) -> tuple[float, float]:
    slope = curvature = 0.0
    for row in range(len(row_weights)):
        slope += residuals[row] * change[row]
        curvature += _variance(residuals[row], row_weights[row]) * change[row] ** 2
    return slope, curvature


@kernel
def _fill_variances(row_weights: Floats, residuals: Floats, variances: Floats) -> None:
    for row in range(len(row_weights)):
        variances[row] = _variance(residuals[row], row_weights[row])


@kernel
def _apply_curvature(row_weights: Floats, residuals: Floats, change: Floats) -> None:
    for row in range(len(row_weights)):
        change[row] *= _variance(residuals[row], row_weights[row])
