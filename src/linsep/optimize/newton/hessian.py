"""The objective's Hessian at one point, in float32 or float64."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Block
from linsep.matrix.arithmetic import add_penalty
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import GOLDEN_RATIO, Rows
from linsep.matrix.layouts.layout import Selection
from linsep.matrix.stats import sampling
from linsep.optimize.objective import Objective


class Hessian:
    def __init__(
        self, objective: Objective, scores: Blocks[Floats], dtype: Any, smoothing: float = 0.0
    ) -> None:
        """`smoothing` takes the curvature where the probabilities are that much nearer the labels.

        A row that is badly wrong has a steep slope and almost no curvature, so a true Newton step
        overshoots wildly for it. Part of the way to its label, it has the curvature that it meets.
        """
        self.objective = objective
        self.dtype = np.dtype(dtype)
        self.threads = objective.threads
        self._blocks, light = objective.likelihood.blocks, objective.likelihood.light_blocks
        self._curvature = light.map(_curvature, scores, self.dtype, smoothing)

    def times(self, vector: Floats) -> tuple[Floats, float]:
        """`H @ vector` and `vector @ H @ vector`."""
        product = self.sum(_add_product, vector.shape, vector)
        return product, add_penalty(self.objective.penalty.l2, vector, product, self.threads)[1]

    def moments(self) -> tuple[Floats, Floats]:
        """The loss's Hessian between each weight and its class's intercept, and its diagonal."""
        likelihood = self.objective.likelihood
        n_rows, width = likelihood.shape
        # 0 and 1 are their own squares.
        both = self.sum(_add_moments, ((2 - likelihood.is_binary) * n_rows, width), n_rows)
        return both[:n_rows], both[-n_rows:]

    def samples(
        self, class_totals: Floats, size: Any, columns: Integers
    ) -> tuple[list[Sequence[Rows]], Integers, int]:
        """For each class, about `size` rows, drawn in proportion to their share of its Hessian.

        `class_totals` holds each class's sum of variances, which is its intercept's diagonal. Also
        returns where these rows have `columns`, and how many columns they have.
        """
        likelihood, n_columns = self.objective.likelihood, self.objective.likelihood.n_columns
        is_exact = len(class_totals) == 1 and np.all(size >= likelihood.n_rows)
        quanta = class_totals.astype(np.float64) * (0 if is_exact else 1 / size)
        args = self._curvature, quanta, Blocks(range(len(self._blocks)))
        if self._blocks.is_local:
            by_block = self._blocks.gather(_draw, *args)
        else:
            by_block = self._blocks.gather(_draw_copies, *args, Selection.of(columns, n_columns))
            columns, n_columns = np.arange(len(columns)), len(columns)
        return list(zip(*by_block, strict=True)), columns, n_columns

    def whole(self, columns: Integers) -> Floats:
        """The loss's, in these columns and the intercept: by class, column, class and column."""
        shape = self.objective.likelihood.n_scores, len(columns) + 1
        return self._blocks.total(_whole, self._curvature, columns).reshape(*shape, *shape)

    def sum(self, add: Callable[..., None], shape: tuple[int, int], *args: Any) -> Floats:
        return self._blocks.sum(add, shape, self.dtype, self._curvature, *args)[0]


def smoothing_after(gain: float) -> float:
    """It fades with the share of the objective that the last step gained."""
    return min(0.1, gain / 3) if gain > 1e-4 else 0.0


def _curvature(block: Block, scores: Floats, dtype: Any, smoothing: float) -> Any:
    return block.curvature(scores, dtype, smoothing)


def _whole(block: Block, curvature: Any, columns: Integers) -> Floats:
    return block.hessian(curvature, columns)


def _add_product(block: Block, total: Floats, curvature: Any, vector: Floats) -> None:
    change = block.multiply(vector)
    block.loss.apply_curvature(curvature, change)
    block.add_transposed(change, total)


def _add_moments(block: Block, total: Floats, curvature: Any, n_rows: int) -> None:
    block.add_moments(curvature, total[:n_rows], total[n_rows:] if len(total) > n_rows else None)


def _draw(block: Block, curvature: Any, quanta: Floats, number: int) -> list[Rows]:
    # Blocks start at different parts of a quantum, as each may hold less than one.
    owed = quanta * ((0.5 + number * GOLDEN_RATIO) % 1)
    return block.draw(curvature, quanta, owed)


def _draw_copies(
    block: Block, curvature: Any, quanta: Floats, number: int, chosen: Selection
) -> list[Rows]:
    return sampling.copied(_draw(block, curvature, quanta, number), chosen)
