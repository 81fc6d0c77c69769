"""The link for many classes: one score for each, padded to whole vectors.

Everything is measured from the true label, and its own probability is never subtracted from 1.
That keeps the tiny residuals of well-fitted rows accurate, in float32 too.
"""

import functools
from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.aligned import aligned_empty
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import (
    UNDERFLOW,
    Lanes,
    exp,
    filled,
    lanes_for,
    largest,
    load,
    maximum,
    multiply_add,
    padded_width,
    store,
    total,
    where_greater,
)


class Softmax(NamedTuple):
    labels: Integers
    row_weights: Floats
    n_classes: int

    def evaluate(
        self, scores: Floats, change: Floats, step: float, wants_loss: bool = True
    ) -> tuple[float, Floats]:
        residuals = aligned_empty(scores.shape, np.float64)
        masks, lanes = _masks(self.n_classes), lanes_for(self.n_classes)
        loss = _evaluate(self, scores, change, step, residuals, *masks, lanes, wants_loss)
        return loss, residuals

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        return self.evaluate(scores, change, step, wants_loss=False)[1]

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        return _derivatives(self, residuals, change, lanes_for(self.n_classes))

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        _apply_curvature(self, residuals, change, lanes_for(self.n_classes))

    def variances(self, residuals: Floats) -> Floats:
        variances = aligned_empty(residuals.shape, residuals.dtype)
        _fill_variances(self.row_weights, residuals, variances, lanes_for(self.n_classes))
        return variances

    def covariances(self, residuals: Floats, firsts: Integers, seconds: Integers) -> Floats:
        expected = np.maximum(self.observed() + residuals[:, : self.n_classes], 0).T
        sizes = np.ascontiguousarray(expected[firsts] * expected[seconds] / self.row_weights)
        sizes[firsts == seconds] = self.variances(residuals)[:, : self.n_classes].T
        return sizes

    def observed(self) -> Floats:
        return (self.labels[:, None] == np.arange(self.n_classes)) * self.row_weights[:, None]

    def movement(self, scores: Floats, change: Floats) -> float:
        padding, lanes = _masks(self.n_classes)[0], lanes_for(self.n_classes)
        return _movement(self.labels, scores, change, padding, lanes)


@functools.cache
def _masks(n_classes: int) -> tuple[Floats, Floats]:
    """What to add to scores to rule out the padding, and a strip of ones with a zero midway.

    The window of the strip that starts `label` before its middle is 0 at `label` alone.
    """
    width = padded_width(n_classes)
    padding = np.where(np.arange(width) < n_classes, 0.0, -np.inf)
    return padding, (np.arange(2 * width) != width).astype(np.float64)


@kernel
def _evaluate(
    link: Softmax,
    scores: Floats,
    change: Floats,
    step: float,
    residuals: Floats,
    padding: Floats,
    strip: Floats,
    lanes: Lanes,
    wants_loss: bool,
) -> float:
    width, loss = scores.shape[1], 0.0
    for row, label in enumerate(link.labels):
        start, weight = row * width, link.row_weights[row]
        tops = filled(scores, -np.inf, lanes)
        for offset in range(0, width, len(lanes)):
            old, delta = load(scores, start + offset, lanes), load(change, start + offset, lanes)
            new = multiply_add(delta, step, old) + load(padding, offset, lanes)
            store(residuals, start + offset, new)
            tops = maximum(new, tops)
        top = largest(tops)
        shortfall = top - residuals[row, label]

        sums = filled(scores, 0.0, lanes)
        for offset in range(0, width, len(lanes)):
            odds = exp(load(residuals, start + offset, lanes) - top)
            store(residuals, start + offset, odds)
            sums = multiply_add(odds, load(strip, width - label + offset, lanes), sums)
        own, others = residuals[row, label], total(sums)

        factor = weight / (own + others)
        for offset in range(0, width, len(lanes)):
            store(residuals, start + offset, load(residuals, start + offset, lanes) * factor)
        residuals[row, label] = -others * factor
        if wants_loss:
            loss += weight * (shortfall + np.log1p((own - 1) + others))
    return loss


@kernel
def _derivatives(
    link: Softmax, residuals: Floats, change: Floats, lanes: Lanes
) -> tuple[float, float]:
    width = change.shape[1]
    slope = curvature = 0.0
    for row, label in enumerate(link.labels):
        firsts = seconds = filled(change, 0.0, lanes)
        for position in range(row * width, (row + 1) * width, len(lanes)):
            gains = load(change, position, lanes) - change[row, label]
            weighted = load(residuals, position, lanes) * gains
            firsts, seconds = firsts + weighted, multiply_add(weighted, gains, seconds)
        first = total(firsts)
        slope += first
        curvature += total(seconds) - first * first / link.row_weights[row]
    return slope, curvature


@kernel
def _apply_curvature(link: Softmax, residuals: Floats, change: Floats, lanes: Lanes) -> None:
    """Label k gets `row_weight * P(k) * (its change - the expected change)`."""
    width = change.shape[1]
    for row, label in enumerate(link.labels):
        own = change[row, label]
        sums = filled(change, 0.0, lanes)
        for position in range(row * width, (row + 1) * width, len(lanes)):
            gains = load(change, position, lanes) - own
            sums = multiply_add(load(residuals, position, lanes), gains, sums)
        weighted_mean = total(sums)
        mean = weighted_mean / link.row_weights[row]
        for position in range(row * width, (row + 1) * width, len(lanes)):
            gains = load(change, position, lanes) - own
            store(change, position, load(residuals, position, lanes) * (gains - mean))
        change[row, label] -= weighted_mean


@kernel
def _fill_variances(
    row_weights: Floats, residuals: Floats, variances: Floats, lanes: Lanes
) -> None:
    width = residuals.shape[1]
    for row, weight in enumerate(row_weights):
        for position in range(row * width, (row + 1) * width, len(lanes)):
            residual = load(residuals, position, lanes)
            size = maximum(residual, residual * -1.0)
            store(variances, position, maximum(size * multiply_add(size, -1 / weight, 1.0), 0.0))


@kernel
def _movement(
    labels: Integers, scores: Floats, change: Floats, padding: Floats, lanes: Lanes
) -> float:
    width = change.shape[1]
    most = filled(change, 0.0, lanes)
    for row, label in enumerate(labels):
        for offset in range(0, width, len(lanes)):
            log_odds = load(scores, row * width + offset, lanes) - scores[row, label]
            gains = load(change, row * width + offset, lanes) - change[row, label]
            log_odds = log_odds + load(padding, offset, lanes)
            most = maximum(where_greater(log_odds, UNDERFLOW, gains * gains, 0.0), most)
    return np.sqrt(largest(most))
