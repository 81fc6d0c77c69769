"""The objective's Hessian at one point, in float32 or float64."""

import functools
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.gram import add_gram
from linsep.matrix.vectors import aligned_empty
from linsep.maxent import updates
from linsep.maxent.likelihood import Block, FittedBlock
from linsep.maxent.objective import Objective, Point
from linsep.maxent.sampling import Sample, draw_rows


class Hessian:
    def __init__(self, objective: Objective, point: Point, dtype: Any, trust: float = 0.0) -> None:
        """`trust` takes the curvature where the probabilities are that much nearer the labels.

        A row that is badly wrong has a steep slope and almost no curvature, so a true Newton step
        overshoots wildly for it. Part of the way to its label, it has the curvature that it meets.
        """
        self.objective = objective
        self.dtype = np.dtype(dtype)
        self.threads = point.blocks.threads

        def prepare(fitted: FittedBlock) -> tuple[Block, Floats]:
            return fitted.block, in_precision(fitted.residuals, self.dtype, 1 - trust)

        # Converting a few residuals is quicker than waking a thread.
        is_light = objective.likelihood.n_rows * objective.likelihood.shape[1] < 200_000
        self._blocks = point.blocks.map(prepare, in_parallel=not is_light)

    def times(self, vector: Floats) -> tuple[Floats, float]:
        """`H @ vector` and `vector @ H @ vector`."""

        def add(each: tuple[Block, Floats], total: Floats) -> None:
            block, residuals = each
            change = block.multiply(vector)
            block.link.apply_curvature(residuals, change)
            block.add_transposed(change, total)

        product = self._blocks.sum(add, vector.shape, self.dtype)
        _, curvature = updates.add_penalty(self.objective.penalty, vector, product, self.threads)
        return product, curvature

    def moments(self) -> tuple[Floats, Floats]:
        """The loss's Hessian between each weight and its class's intercept, and its diagonal."""
        likelihood = self.objective.likelihood
        n_rows, width = likelihood.shape

        def add(each: tuple[Block, Floats], total: Floats) -> None:
            block, residuals = each
            variances = block.link.variances(residuals)
            block.add_transposed(variances, total[:n_rows])
            if len(total) > n_rows:
                block.add_transposed(variances, total[n_rows:], squared=True)

        # 0 and 1 are their own squares.
        both = self._blocks.sum(add, ((2 - likelihood.is_binary) * n_rows, width), self.dtype)
        return both[:n_rows], both[-n_rows:]

    def samples(self, class_totals: Floats, size: int) -> list[list[Sample]]:
        """For each class, about `size` rows, drawn in proportion to their share of its Hessian.

        `class_totals` holds each class's sum of variances, which is its intercept's diagonal.
        """
        is_exact = size >= self.objective.likelihood.n_rows and len(class_totals) == 1
        quanta = class_totals.astype(np.float64) * (0 if is_exact else 1 / size)
        by_block = self._blocks.map(
            lambda each: draw_rows(each[0], each[0].link.variances(each[1]), quanta)
        )
        return [list(samples) for samples in zip(*by_block.items, strict=True)]

    def whole(self) -> Floats:
        """The loss's Hessian, indexed by class, row of weights, class and row of weights."""
        likelihood = self.objective.likelihood
        size, n_scores = likelihood.n_columns + 1, likelihood.n_scores
        if likelihood.is_grouped:  # its rows are not independent, so it is no Gram matrix
            columns = np.hstack([self.times(unit[:, None].copy())[0] for unit in np.eye(size)])
            return (columns - np.diag(self.objective.penalty))[None, :, None]
        slots = np.arange(1, size, dtype=np.uint32)
        non_zeros = likelihood.n_values / likelihood.n_rows
        firsts, seconds, places, signs = _arrangement(size, n_scores)

        def add(each: tuple[Block, Floats], total: Floats) -> None:
            (layout, rows, link), residuals = each
            sizes = link.covariances(residuals, firsts, seconds)
            for weights, gram in zip(sizes, total.reshape(-1, size, size), strict=True):
                add_gram(layout, rows, weights, slots, non_zeros, gram)

        return self._blocks.sum(add, (len(firsts), size * size)).take(places) * signs


@functools.lru_cache(maxsize=4)
def _arrangement(size: int, n_scores: int) -> tuple[Integers, Integers, Integers, Floats]:
    """The pairs of classes, and where in their Gram matrices each entry of the Hessian lies."""
    firsts, seconds = np.triu_indices(n_scores)
    pairs = np.empty((n_scores, n_scores), np.int64)
    pairs[firsts, seconds] = pairs[seconds, firsts] = np.arange(len(firsts))
    slots = np.arange(1, size + 1) % size  # a Gram matrix is a triangle with the intercept first
    entries = np.minimum.outer(slots, slots) * size + np.maximum.outer(slots, slots)
    places = pairs[:, None, :, None] * size**2 + entries[:, None]
    return firsts, seconds, places, (2 * np.eye(n_scores) - 1)[:, None, :, None]


def in_precision(array: Floats, dtype: Any, factor: float = 1.0, threads: int = 1) -> Floats:
    if array.dtype == dtype and factor == 1:
        return array
    converted = aligned_empty(array.shape, dtype)
    updates.copy_scaled(converted, factor, array, threads)
    return converted
