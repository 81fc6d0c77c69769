"""The objective's Hessian at one point, in float32 or float64."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.layouts.device import OnDevice, beside
from linsep.matrix.layouts.layout import Selection
from linsep.matrix.stats.gram import add_gram
from linsep.maxent import updates
from linsep.maxent.likelihood import Block
from linsep.maxent.objective import Objective, Point
from linsep.maxent.sampling import draw_copies, draw_rows
from linsep.maxent.updates import in_precision


class Hessian:
    def __init__(self, objective: Objective, point: Point, dtype: Any, trust: float = 0.0) -> None:
        """`trust` takes the curvature where the probabilities are that much nearer the labels.

        A row that is badly wrong has a steep slope and almost no curvature, so a true Newton step
        overshoots wildly for it. Part of the way to its label, it has the curvature that it meets.
        """
        self.objective = objective
        self.dtype = np.dtype(dtype)
        self.threads = objective.threads
        self._blocks, light = objective.likelihood.blocks, objective.likelihood.light_blocks
        self._residuals = light.map(_residuals, point.scores, self.dtype, 1 - trust)

    def times(self, vector: Floats) -> tuple[Floats, float]:
        """`H @ vector` and `vector @ H @ vector`."""
        product = self._sum(_add_product, vector.shape, vector)
        _, curvature = updates.add_penalty(self.objective.penalty, vector, product, self.threads)
        return product, curvature

    def moments(self) -> tuple[Floats, Floats]:
        """The loss's Hessian between each weight and its class's intercept, and its diagonal."""
        likelihood = self.objective.likelihood
        n_rows, width = likelihood.shape
        # 0 and 1 are their own squares.
        both = self._sum(_add_moments, ((2 - likelihood.is_binary) * n_rows, width), n_rows)
        return both[:n_rows], both[-n_rows:]

    def samples(
        self, class_totals: Floats, size: int, columns: Integers
    ) -> tuple[list[Sequence[Rows]], Integers, int]:
        """For each class, about `size` rows, drawn in proportion to their share of its Hessian.

        `class_totals` holds each class's sum of variances, which is its intercept's diagonal. Also
        returns where these rows have `columns`, and how many columns they have.
        """
        likelihood = self.objective.likelihood
        is_exact = size >= likelihood.n_rows and len(class_totals) == 1
        quanta = class_totals.astype(np.float64) * (0 if is_exact else 1 / size)
        args, n_columns = (
            (self._residuals, quanta, Blocks(range(len(self._blocks)))),
            likelihood.n_columns,
        )
        if self._blocks.is_local:
            by_block = self._blocks.gather(draw_rows, *args)
        else:
            by_block = self._blocks.gather(draw_copies, *args, Selection.of(columns, n_columns))
            columns, n_columns = np.arange(len(columns)), len(columns)
        return list(zip(*by_block, strict=True)), columns, n_columns

    def whole(self) -> Floats:
        """The loss's Hessian, indexed by class, row of weights, class and row of weights."""
        likelihood = self.objective.likelihood
        size, n_scores = likelihood.n_columns + 1, likelihood.n_scores
        if likelihood.is_grouped:  # its rows are not independent, so it is no Gram matrix
            columns = np.hstack([self.times(unit[:, None].copy())[0] for unit in np.eye(size)])
            return (columns - np.diag(self.objective.penalty))[None, :, None]
        chosen, firsts, seconds, places, signs = _arrangement(size, n_scores)
        non_zeros = likelihood.n_values / likelihood.n_rows
        grams = self._sum(_add_grams, (len(firsts), size**2), chosen, firsts, seconds, non_zeros)
        return grams.take(places) * signs

    def _sum(self, add: Callable[..., None], shape: tuple[int, int], *args: Any) -> Floats:
        return self._blocks.sum(add, shape, self.dtype, self._residuals, *args)[0]


def _residuals(block: Block, scores: Floats, dtype: Any, factor: float) -> Floats:
    residuals = block.link.residuals(scores, scores, 0.0)
    if factor != 1:
        residuals *= factor
    is_on_device = isinstance(block.layout, OnDevice)
    return beside(residuals, residuals, dtype) if is_on_device else in_precision(residuals, dtype)


def _add_product(block: Block, total: Floats, residuals: Floats, vector: Floats) -> None:
    change = block.multiply(vector)
    block.link.apply_curvature(residuals, change)
    block.add_transposed(change, total)


def _add_moments(block: Block, total: Floats, residuals: Floats, n_rows: int) -> None:
    variances = block.link.variances(residuals)
    block.add_transposed(variances, total[:n_rows])
    if len(total) > n_rows:
        block.add_transposed(variances, total[n_rows:], squared=True)


def _add_grams(
    block: Block,
    total: Floats,
    residuals: Floats,
    chosen: Selection,
    firsts: Integers,
    seconds: Integers,
    non_zeros: float,
) -> None:
    sizes, size = block.link.covariances(residuals, firsts, seconds), len(chosen.columns) + 1
    for pair, gram in enumerate(total.reshape(-1, size, size)):
        add_gram([Rows(block.layout, block.rows, sizes[pair, ...])], chosen, non_zeros, gram)


@functools.lru_cache(maxsize=4)
def _arrangement(
    size: int, n_scores: int
) -> tuple[Selection, Integers, Integers, Integers, Floats]:
    """All columns, the pairs of classes, and where their Gram matrices hold the Hessian."""
    firsts, seconds = np.triu_indices(n_scores)
    pairs = np.empty((n_scores, n_scores), np.int64)
    pairs[firsts, seconds] = pairs[seconds, firsts] = np.arange(len(firsts))
    slots = np.arange(1, size + 1) % size  # a Gram matrix is a triangle with the intercept first
    entries = np.minimum.outer(slots, slots) * size + np.maximum.outer(slots, slots)
    places = pairs[:, None, :, None] * size**2 + entries[:, None]
    signs = (2 * np.eye(n_scores) - 1)[:, None, :, None]
    return Selection.of(np.arange(size - 1), size - 1), firsts, seconds, places, signs
