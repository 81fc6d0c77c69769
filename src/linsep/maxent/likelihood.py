"""The loss and its gradient, each a statistic of one block that is summed over all blocks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.jit.vectors import padded_width
from linsep.matrix.layouts.device import OnDevice
from linsep.matrix.layouts.layout import Layout, Selection
from linsep.matrix.layouts.sparse import Sparse
from linsep.maxent.links import Link

_LIGHT = 10_000  # scores


class Block(NamedTuple):
    layout: Layout
    rows: Integers
    weights: Floats  # of those rows
    link: Link

    def multiply(self, weights: Floats) -> Floats:
        return self.layout.multiply(self.rows, weights)

    def add_transposed(self, factors: Floats, total: Floats, squared: bool = False) -> None:
        self.layout.add_transposed(self.rows, factors, total, squared)


class Outcomes(NamedTuple):
    """What is known of the labels of all rows together."""

    class_totals: Floats  # of the rows' weights
    n_scores: int  # 1 for the log-odds of two classes
    least_count: float  # the smallest weight of a row
    is_grouped: bool = False  # whether rows compete, as candidates do, instead of labels


def padded(weights: Floats) -> Floats:
    """A float64 copy, widened with zeros to the width that kernels work on."""
    wide = np.zeros((len(weights), padded_width(weights.shape[1])))
    wide[:, : weights.shape[1]] = weights
    return wide


@dataclass(frozen=True)
class Likelihood:
    """The weighted negative log-likelihood, as a function of padded weights."""

    blocks: Blocks[Block]
    outcomes: Outcomes
    block_sizes: list[int]
    n_rows: int
    n_columns: int
    n_values: int  # that the layouts store
    sparse_share: float  # of the blocks
    is_binary: bool  # every value is 0 or 1
    is_on_device: bool

    @classmethod
    def of(cls, blocks: Blocks[Block], outcomes: Outcomes) -> "Likelihood":
        sizes, widths, n_values, sparse, binary, device = zip(
            *blocks.gather(_describe), strict=True
        )
        facts = sum(sizes), widths[0], sum(n_values), sum(sparse) / len(sparse), all(binary)
        return cls(blocks, outcomes, list(sizes), *facts, any(device))

    @property
    def n_scores(self) -> int:
        return self.outcomes.n_scores

    @property
    def n_classes(self) -> int:
        return len(self.outcomes.class_totals)

    @property
    def is_grouped(self) -> bool:
        return self.outcomes.is_grouped

    @property
    def is_sparse(self) -> bool:
        return self.sparse_share > 0

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.n_columns + 1, padded_width(self.n_scores)

    @cached_property
    def light_blocks(self) -> Blocks[Block]:
        """For work on the scores alone. With few rows it is quicker than waking a thread."""
        is_light = self.n_rows * self.shape[1] < _LIGHT
        return self.blocks.using(1) if is_light else self.blocks

    def with_layouts(self, change: Callable[..., Layout], *args: Any) -> "Likelihood":
        """The same labels, on each block's `change(block, *args)`."""
        blocks = self.blocks.map(_with_layout, change, *args)
        return Likelihood.of(blocks, self.outcomes)

    def with_columns(self, columns: Integers) -> "Likelihood":
        chosen = Selection.of(columns, self.n_columns)
        return self.with_layouts(lambda block, chosen: block.layout.with_columns(chosen), chosen)

    def scores(self, weights: Floats) -> Blocks[Floats]:
        return self.blocks.map(_scores, self._shortened(weights))

    def evaluate(self, weights: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""
        weights = self._shortened(weights)
        gradient, losses = self.blocks.sum(_add_gradient, self.shape, np.float64, weights)
        return sum(losses), gradient

    def gradient_along(
        self, scores: Blocks[Floats], changes: Blocks[Floats], step: float
    ) -> Floats:
        """At `scores + step * changes`."""
        return self.blocks.sum(_add_gradient_along, self.shape, np.float64, scores, changes, step)[
            0
        ]

    def by_label(self, residuals: Floats) -> Floats:
        """Residuals, or their sums over rows, with a column for every label."""
        return by_label(residuals, self.n_classes)

    def observed_sums(self) -> Floats:
        """Each column's weighted sum over the rows of each label."""
        return self._sum_by_label(is_plain=False)

    def occurrences(self) -> Floats:
        """Each column's plain sum of squares over the rows of each label."""
        return self._sum_by_label(is_plain=True)

    def _shortened(self, weights: Floats) -> Floats:
        """Only the intercept if the rest is 0, so that scores need no pass over the data."""
        is_start = not (self.is_on_device or weights[0].any() or weights[:-1].any())
        return weights[-1:] if is_start else weights

    def _sum_by_label(self, is_plain: bool) -> Floats:
        shape = self.n_columns + 1, padded_width(self.n_classes)
        return self.blocks.sum(_add_by_label, shape, np.float64, is_plain)[0][:, : self.n_classes]


def by_label(residuals: Floats, n_classes: int) -> Floats:
    if residuals.shape[1] >= n_classes:
        return residuals[:, :n_classes]
    both = np.empty((len(residuals), 2))  # the log-odds of two
    both[:, 1] = residuals[:, 0]
    np.negative(residuals[:, 0], out=both[:, 0])
    return both


def _describe(block: Block) -> tuple[int, int, int, bool, bool, bool]:
    layout, shape = block.layout, block.layout.values.shape
    kind = (
        isinstance(layout, Sparse),
        getattr(layout, "is_binary", False),
        isinstance(layout, OnDevice),
    )
    return len(block.rows), layout.shape[1], math.prod(shape), *kind


def _with_layout(block: Block, change: Callable[..., Layout], *args: Any) -> Block:
    return block._replace(layout=change(block, *args))


def _scores(block: Block, weights: Floats) -> Floats:
    """`weights` can be the intercept alone."""
    return np.tile(weights, (len(block.rows), 1)) if len(weights) == 1 else block.multiply(weights)


def _add_gradient(block: Block, gradient: Floats, weights: Floats) -> float:
    scores = _scores(block, weights)
    loss, residuals = block.link.evaluate(scores, scores, 0.0)
    block.add_transposed(residuals, gradient)
    return loss


def _add_gradient_along(
    block: Block, gradient: Floats, scores: Floats, change: Floats, step: float
) -> None:
    block.add_transposed(block.link.residuals(scores, change, step), gradient)


def _add_by_label(block: Block, total: Floats, is_plain: bool) -> None:
    observed = block.link.observed()
    block.add_transposed(padded(np.sign(observed) if is_plain else observed), total, is_plain)
