"""The certificate's sums over the data, each with a bound on its rounding, in two precisions.

Rounding in a sum of n terms is taken as sqrt(n) units in the last place of the sum of their
absolute values (Higham and Mary, 2019).
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.losses.likelihood import Block, Likelihood
from linsep.matrix.array_api import beside, to_host
from linsep.matrix.layouts import compensated
from linsep.matrix.stats.moments import Moments

_EPSILON = 2.0**-52


class DualSums(Protocol):
    likelihood: Likelihood
    gradient: Floats  # X.T @ U, where U is all the residuals that were added
    row_sizes: Floats  # for each of its rows, at least the sum of the terms' absolute values
    rounding: float  # as a share of those

    @staticmethod
    def scores(block: Block, weights: Floats) -> Floats: ...

    def add(self, residuals_of: Callable[..., Floats], *args: Any) -> None:
        """Add `residuals_of(block, *args)` to U."""

    def class_imbalance(self, totals: Floats) -> float:
        """The largest sum of a class's residuals, as a share of the weight of its own rows."""


class PlainSums:
    """In float64. The columns' moments bound the terms, as no residual exceeds its row's weight."""

    def __init__(self, likelihood: Likelihood, moments: Moments) -> None:
        self.likelihood = likelihood
        self.row_sizes = 2 * likelihood.total_weight * np.append(np.hypot(*moments), 1)
        self.rounding = _EPSILON * math.sqrt(likelihood.n_rows + likelihood.n_columns)
        self.gradient: Any = None

    @staticmethod
    def scores(block: Block, weights: Floats) -> Floats:
        return block.multiply(weights)

    def add(self, residuals_of: Callable[..., Floats], *args: Any) -> None:
        blocks, shape = self.likelihood.blocks, self.likelihood.shape
        added, _ = blocks.sum(_add_plain, shape, np.float64, residuals_of, *args)
        self.gradient = added if self.gradient is None else added + self.gradient

    def class_imbalance(self, totals: Floats) -> float:
        sums = self.likelihood.by_label(totals)[0]
        return float((abs(sums) / self.likelihood.class_totals).max())


class MeasuredSums(PlainSums):
    """In float64, with a bound on the terms from the residuals themselves, by Cauchy and Schwarz.

    That is far lower where most are small. The marginals of a chain also carry some rounding of
    their own, however small their residuals.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        super().__init__(likelihood, likelihood.moments)
        lengths = self.row_sizes / math.sqrt(likelihood.total_weight)
        self.row_sizes = lengths * 32 * _EPSILON / self.rounding

    def add(self, residuals_of: Callable[..., Floats], *args: Any) -> None:
        super().add(residuals_of, *args)
        blocks, shape = self.likelihood.blocks, self.likelihood.shape
        squares, sizes = blocks.sum(_add_sizes, shape, np.float64, residuals_of, *args)
        self.row_sizes = self.row_sizes + np.sqrt(squares.sum(axis=1) * sum(sizes))


def finest_sums(likelihood: Likelihood) -> DualSums:
    return CompensatedSums(likelihood) if likelihood.has_rows else MeasuredSums(likelihood)


class CompensatedSums:
    """In twice that precision, beside the terms' own absolute values."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.rounding = _EPSILON**2 * math.sqrt(likelihood.n_rows + likelihood.n_columns)
        self._total = np.zeros((3, *likelihood.shape))
        self._own_weights: Any = None

    @staticmethod
    def scores(block: Block, weights: Floats) -> Floats:
        pair = compensated.multiply(block.layout, block.rows, weights)
        high, low = (block.loss.log_odds(beside(block.layout.values, each)) for each in pair)
        return high + low

    def add(self, residuals_of: Callable[..., Floats], *args: Any) -> None:
        start, blocks = functools.partial(np.zeros, self._total.shape), self.likelihood.blocks
        added, _ = blocks.fold(_add_compensated, start, compensated.merge, residuals_of, *args)
        compensated.merge(self._total, added)
        self.gradient, self.row_sizes = self._total[0] + self._total[1], self._total[2].sum(axis=1)
        if self.likelihood.n_scores > 1:
            # What the classes do not cancel is the rounding of the large ones.
            shares = self._total[2] / (self.row_sizes[:, None] + 1e-300)
            self.gradient -= self.gradient.sum(axis=1, keepdims=True) * shares
        if self._own_weights is None:  # the negative residuals, which stand in for the weights
            self._own_weights = (self._total[2, -1] - abs(self.gradient[-1])) / 2

    def class_imbalance(self, totals: Floats) -> float:
        n_scores = self.likelihood.n_scores
        return _largest_share(totals[0, :n_scores], self._own_weights[:n_scores])

    def imbalance(self, free: Booleans) -> float:
        """The largest of these sums, as a share of its terms' absolute values."""
        largest = _largest_share(self.gradient[free], self._total[2][free])
        return largest + self.rounding * free.any()


def _largest_share(parts: Floats, wholes: Floats) -> float:
    return float((abs(parts) / wholes).max(initial=0)) if (wholes > 0).all() else math.inf


def _add_plain(block: Block, total: Floats, residuals_of: Any, *args: Any) -> None:
    block.add_transposed(residuals_of(block, *args), total)


def _add_sizes(block: Block, total: Floats, residuals_of: Any, *args: Any) -> float:
    block.add_transposed(sizes := abs(residuals_of(block, *args)), total, squared=True)
    return float(sizes.sum())


def _add_compensated(block: Block, total: Floats, residuals_of: Any, *args: Any) -> None:
    residuals = to_host(residuals_of(block, *args))
    pair = np.stack([residuals, np.zeros_like(residuals)])
    if residuals.shape[1] > 1:  # each row must sum to 0 in this precision too
        sums = lost = np.zeros(len(residuals))
        for column in residuals.T:
            sums, more = compensated.two_sum(sums, column)
            lost = lost + more
        pair[1, np.arange(len(sums)), abs(residuals).argmax(axis=1)] = -(sums + lost)
    compensated.add_transposed(block.layout, block.rows, pair, total)
