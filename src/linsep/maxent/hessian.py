"""The objective's Hessian at one point, in float32 or float64. It is never formed whole."""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.layout import Layout
from linsep.matrix.vectors import aligned_empty
from linsep.maxent import updates
from linsep.maxent.likelihood import Block, FittedBlock
from linsep.maxent.objective import Objective, Point

_SEED = 0


class Sample(NamedTuple):
    """Rows of one layout, weighted to stand for all of its rows in one class's Hessian."""

    layout: Layout
    rows: Integers
    weights: Floats


class Hessian:
    def __init__(self, objective: Objective, point: Point, dtype: Any) -> None:
        self.objective = objective
        self.dtype = np.dtype(dtype)
        self.threads = point.blocks.threads
        self._blocks = point.blocks.map(self._rounded)

    def _rounded(self, fitted: FittedBlock) -> tuple[Block, Floats]:
        return fitted.block, in_precision(fitted.residuals, self.dtype)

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
        n_rows, width = self.objective.likelihood.shape

        def add(each: tuple[Block, Floats], total: Floats) -> None:
            block, residuals = each
            variances = block.link.variances(residuals)
            block.add_transposed(variances, total[:n_rows])
            block.add_transposed(variances, total[n_rows:], squared=True)

        both = self._blocks.sum(add, (2 * n_rows, width), self.dtype)
        return both[:n_rows], both[n_rows:]

    def samples(self, class_totals: Floats, size: int) -> list[list[Sample]]:
        """For each class, about `size` rows, drawn in proportion to their share of its Hessian.

        `class_totals` holds each class's sum of variances, which is its intercept's diagonal.
        """
        n_rows = self.objective.likelihood.n_rows

        def draw(each: tuple[Block, Floats]) -> list[Sample]:
            block, residuals = each
            variances = block.link.variances(residuals)
            generator = np.random.default_rng([_SEED, int(block.rows[0])])
            samples = []
            for label, class_total in enumerate(class_totals):
                weights = variances[:, label].astype(np.float64)
                if size >= n_rows:
                    curved = weights > 0
                    samples.append(Sample(block.layout, block.rows[curved], weights[curved]))
                    continue
                # Evenly spaced marks along the running sum of chances: less noise than coin flips.
                chances = np.minimum(weights * (size / max(float(class_total), 1e-300)), 1)
                marks = np.floor(np.cumsum(chances) + generator.random())
                drawn = np.flatnonzero(np.diff(marks, prepend=0))
                samples.append(
                    Sample(block.layout, block.rows[drawn], weights[drawn] / chances[drawn])
                )
            return samples

        return [list(by_block) for by_block in zip(*self._blocks.map(draw).items, strict=True)]


def in_precision(array: Floats, dtype: Any) -> Floats:
    if array.dtype == dtype:
        return array
    converted = aligned_empty(array.shape, dtype)
    converted[...] = array
    return converted
