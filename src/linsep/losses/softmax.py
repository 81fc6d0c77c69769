"""The loss for many classes: one score for each, padded to whole vectors.

Everything is measured from the true label, and its own probability is never subtracted from 1.
That keeps the tiny residuals of well-fitted rows accurate, in float32 too.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.aligned import aligned_empty
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import (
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
)
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.gram import kronecker_gram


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

    def hessian(self, layout: Layout, rows: Integers, residuals: Floats) -> Floats:
        expected = residuals[:, : self.n_classes].copy()
        expected[np.arange(len(expected)), self.labels] += self.row_weights
        return hessian_of(layout, rows, expected / np.sqrt(self.row_weights)[:, None])

    def observed(self) -> Floats:
        return (self.labels[:, None] == np.arange(self.n_classes)) * self.row_weights[:, None]

    def log_odds(self, scores: Floats) -> Floats:
        _subtract_own(self.labels, scores, lanes_for(self.n_classes))
        return scores

    def rival_leads(self, scores: Floats) -> Floats:
        return self.log_odds(scores)[:, : self.n_classes]


def hessian_of(layout: Layout, rows: Integers, factors: Any) -> Floats:
    """`factors` are the probabilities times the root of the row's weight."""
    n_classes, size = factors.shape[1], layout.shape[1] + 1
    hessian = -kronecker_gram(layout, rows, factors).reshape(n_classes, size, n_classes, size)
    # A class's own block is minus the sum of the others, which loses no digits where P is near 1.
    own = np.einsum("kikj->kij", hessian)
    own[...] = 0
    own[...] = -hessian.sum(axis=2)
    return hessian.reshape(n_classes * size, -1)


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
def _subtract_own(labels: Integers, scores: Floats, lanes: Lanes) -> None:
    width = scores.shape[1]
    for row, label in enumerate(labels):
        own = scores[row, label]
        for position in range(row * width, (row + 1) * width, len(lanes)):
            store(scores, position, load(scores, position, lanes) - own)
