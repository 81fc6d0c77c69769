"""The loss of a linear-chain CRF (Lafferty et al., 2001): a softmax over each sentence's paths.

The scores have a row for each token, and then the transition weights as a row for each earlier
label. So all weights reach the loss through one layout.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses import forward_backward as passes
from linsep.matrix.jit.aligned import aligned_empty
from linsep.matrix.jit.vectors import lanes_for

_WIDEST_FLOAT32_SPREAD = 30.0
_NEGLIGIBLE = 1e-18  # beside float32's digits. Smaller numbers would soon be subnormal, and slow


class Beliefs(NamedTuple):
    """What the two passes leave. `forward_backward` names the arrays."""

    steps: Floats
    filtered: Floats
    inverses: Floats
    ratios: Floats
    marginals: Floats  # and then the expected transitions


class Curvature(NamedTuple):
    """The Hessian in the scores, with `extras` added to its diagonal at some `cells`."""

    beliefs: Beliefs
    cells: Integers
    extras: Floats


class Chain(NamedTuple):
    labels: Integers
    bounds: Integers  # no sentence is empty
    transitions: Floats  # how often each was observed, padded as the scores are

    @classmethod
    def of(cls, labels: Integers, bounds: Integers, n_labels: int, width: int) -> "Chain":
        counts = count_transitions(labels, bounds, n_labels, width)
        return cls(labels, bounds, counts.astype(np.float64))

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        """Transitions too far apart for scaling count as an infinite loss.

        A step stops short of that limit, so that rounding cannot carry its end past it.
        """
        n_tokens, n_labels = len(self.labels), len(self.transitions)
        weights = (scores[n_tokens:] + step * change[n_tokens:])[:, :n_labels]
        if not np.ptp(weights) <= passes.WIDEST_SPREAD - bool(step):
            return math.inf, np.zeros_like(scores)
        loss, beliefs = passes_over(scores, change, step, self.labels, self.bounds)
        loss += float(np.vdot(weights.max() - weights, self.transitions[:, :n_labels]))
        residuals = beliefs.marginals
        passes.subtract_labels(self.labels, residuals)
        residuals[n_tokens:] -= self.transitions
        return loss, residuals

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        return self.evaluate(scores, change, step)[1]

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        """The second would take both passes again."""
        return float(np.vdot(residuals, change)), math.nan

    def log_odds(self, scores: Floats) -> Floats:
        return scores

    def curvature(self, scores: Floats, dtype: Any, smoothing: float) -> Curvature:
        """A sure mistake has a steep slope and no curvature, so `smoothing` gives it some."""
        found, n_tokens = (
            passes_over(scores, scores, 0.0, self.labels, self.bounds, keeps_all=True)[1],
            len(self.labels),
        )
        cells = np.arange(n_tokens) * scores.shape[1] + self.labels
        cells = np.append(cells, n_tokens * scores.shape[1] + np.flatnonzero(self.transitions))
        cells = cells[: len(cells) * bool(smoothing)]
        observed = np.append(np.ones(n_tokens), self.transitions[self.transitions > 0])[
            : len(cells)
        ]
        extras = smoothing * np.maximum(observed - found.marginals.take(cells), 0) ** 2 / observed
        if np.ptp(scores[n_tokens:]) > _WIDEST_FLOAT32_SPREAD or dtype == np.float64:
            return Curvature(found, cells, extras)
        rounded = Beliefs(*(aligned_empty(each.shape, dtype) for each in found))
        for exact, own in zip(found, rounded, strict=True):
            passes.round_down(exact.ravel(), _NEGLIGIBLE, own.ravel())
        return Curvature(rounded, cells, extras.astype(dtype))

    def apply_curvature(self, curvature: Curvature, change: Floats) -> None:
        (steps, filtered, inverses, ratios, marginals), cells, extras = curvature
        extras = extras * change.take(cells)
        own, (n_labels, width) = change.astype(steps.dtype, copy=False), steps.shape
        n_tokens, lanes = len(self.labels), lanes_for(width)
        moved = steps * (weights := own[n_tokens:].copy())
        prior, later, ahead = (aligned_empty(filtered.shape, own.dtype) for _ in range(3))
        np.matmul(filtered[:-1, :n_labels], moved, out=prior[1:])
        np.matmul(ratios[1:, :n_labels], passes.reversed_steps(moved), out=later[:-1])
        passes.forward_change(self.bounds, steps, filtered, inverses, own, prior, ahead, lanes)
        back = passes.reversed_steps(steps), filtered, inverses, marginals
        passes.backward_change(self.bounds, *back, own, prior, later, lanes)
        pairs = ahead[:-1].T @ ratios[1:] + filtered[:-1].T @ prior[1:]
        own[n_tokens:] = weights * marginals[n_tokens:] + steps * pairs[:n_labels]
        own.ravel()[cells] += extras
        if own is not change:
            change[...] = own

    def variances(self, curvature: Curvature) -> Floats:
        """As if the tokens were independent."""
        (steps, filtered, _, ratios, marginals), cells, extras = curvature
        variances, n_tokens = marginals * (1 - marginals), len(self.labels)
        squares = steps**2 * (np.square(filtered[:-1]).T @ np.square(ratios[1:]))[: len(steps)]
        variances[n_tokens:] = marginals[n_tokens:] - squares
        np.fmax(variances, 0, out=variances).ravel()[cells] += extras
        return variances


def count_transitions(labels: Integers, bounds: Integers, n_labels: int, width: int) -> Integers:
    pairs = np.delete(labels[:-1].astype(np.int64) * width + labels[1:], bounds[1:-1] - 1)
    return np.bincount(pairs, minlength=n_labels * width).reshape(n_labels, width)


def passes_over(
    scores: Floats,
    change: Floats,
    step: float,
    labels: Integers,
    bounds: Integers,
    keeps_all: bool = False,
) -> tuple[float, Beliefs]:
    """At `scores + step * change`. Unless it `keeps_all`, the beliefs have no `inverses`.

    Also gives -log P(labels), were all their transitions as good as the best.
    """
    n_tokens, width = len(labels), scores.shape[1]
    n_labels, lanes = len(scores) - n_tokens, lanes_for(width)
    padding = np.where(np.arange(width) < n_labels, 0.0, -np.inf)
    weights = scores[n_tokens:] + step * change[n_tokens:] + padding
    steps, marginals = np.exp(weights - weights.max()), aligned_empty(scores.shape, np.float64)
    filtered, inverses = (aligned_empty((n_tokens, width), np.float64) for _ in range(2))
    ratios = aligned_empty(filtered.shape, np.float64) if keeps_all else inverses
    loss = passes.exponentiate(scores, change, step, padding, labels, filtered, lanes)
    loss += passes.forward(bounds, steps, filtered, inverses, lanes)
    back = passes.reversed_steps(steps)
    passes.backward(bounds, back, filtered, inverses, ratios, marginals, lanes)
    marginals[n_tokens:] = steps * (filtered[:-1].T @ ratios[1:])[:n_labels]
    return loss, Beliefs(steps, filtered, inverses, ratios, marginals)
