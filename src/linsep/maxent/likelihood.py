"""The loss and its derivatives, each a statistic of one block that is summed over all blocks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks import Blocks
from linsep.matrix.layout import Layout
from linsep.matrix.vectors import padded_width
from linsep.maxent.links import Link
from linsep.maxent.logistic import Logistic
from linsep.maxent.softmax import Softmax


@dataclass(frozen=True)
class Targets:
    """The label and the weight of every row, and which rows count: those of positive weight."""

    labels: Integers
    row_weights: Floats
    rows: Integers
    n_classes: int
    n_scores: int  # 1 for the log-odds of two classes

    @property
    def is_certain(self) -> bool:
        """Whether only one class has rows, so that there is nothing to fit."""
        return self.n_classes == 1 and type(self) is Targets

    def blocks(self, layout: Layout, threads: int) -> Blocks[Integers]:
        return Blocks.of_rows(layout, self.rows, padded_width(self.n_scores), threads)

    def simplified(self, layout: Layout) -> Layout:
        """A layout that gives the same probabilities, and is easier to solve with."""
        return layout

    def least_count(self) -> float:
        return float(self.row_weights[self.rows].min())

    def link(self, rows: Integers) -> Link:
        if self.n_scores == 1:
            return Logistic(2.0 * self.labels[rows] - 1, self.row_weights[rows])
        return Softmax(self.labels[rows], self.row_weights[rows], self.n_classes)


class Block(NamedTuple):
    layout: Layout
    rows: Integers
    link: Link

    def multiply(self, weights: Floats) -> Floats:
        return self.layout.multiply(self.rows, weights)

    def add_transposed(self, factors: Floats, total: Floats, squared: bool = False) -> None:
        self.layout.add_transposed(self.rows, factors, total, squared)


class FittedBlock(NamedTuple):
    """A block at given weights."""

    block: Block
    scores: Floats
    residuals: Floats
    loss: float


def padded(weights: Floats) -> Floats:
    """A float64 copy, widened with zeros to the width that kernels work on."""
    wide = np.zeros((len(weights), padded_width(weights.shape[1])))
    wide[:, : weights.shape[1]] = weights
    return wide


@dataclass(frozen=True)
class Likelihood:
    """The weighted negative log-likelihood, as a function of padded weights."""

    blocks: Blocks[Block]
    n_rows: int
    n_columns: int
    n_scores: int
    n_classes: int
    n_values: int  # that the layout stores
    is_sparse: bool
    is_binary: bool  # every value is 0 or 1

    @classmethod
    def of(cls, layout: Layout, targets: Targets, threads: int) -> "Likelihood":
        shares = targets.blocks(layout, threads)
        blocks = [Block(layout, rows, targets.link(rows)) for rows in shares.items]
        return cls(
            Blocks(blocks, shares.threads),
            n_rows=len(targets.rows),
            n_columns=layout.shape[1],
            n_scores=targets.n_scores,
            n_classes=targets.n_classes,
            n_values=layout.values.size,
            is_sparse=layout.values.ndim == 1,
            is_binary=getattr(layout, "is_binary", False),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_columns + 1, padded_width(self.n_scores)

    @property
    def is_grouped(self) -> bool:
        """Whether rows compete with each other, as candidates do, instead of labels."""
        return self.n_classes == 1

    def evaluate(self, weights: Floats) -> tuple[float, Floats, Blocks[FittedBlock]]:
        """The loss, its gradient, and the blocks that higher derivatives start from."""

        is_start = not (weights[0].any() or weights[:-1].any())  # only the intercept counts

        def add(block: Block, gradient: Floats) -> FittedBlock:
            scores = (
                np.tile(weights[-1], (len(block.rows), 1)) if is_start else block.multiply(weights)
            )
            loss, residuals = block.link.evaluate(scores, scores, 0.0)
            block.add_transposed(residuals, gradient)
            return FittedBlock(block, scores, residuals, loss)

        gradient, fitted = self.blocks.sum_and_map(add, self.shape)
        return sum(each.loss for each in fitted.items), gradient, fitted

    def observed_sums(self) -> Floats:
        """Each column's weighted sum over the rows of each label."""
        return self._sum_by_label(lambda link: link.observed(), squared=False)

    def occurrences(self) -> Floats:
        """Each column's plain sum of squares over the rows of each label."""
        return self._sum_by_label(lambda link: link.observed() > 0, squared=True)

    def _sum_by_label(self, factors: Any, squared: bool) -> Floats:
        sums = self.blocks.sum(
            lambda block, total: block.add_transposed(padded(factors(block.link)), total, squared),
            (self.n_columns + 1, padded_width(self.n_classes)),
        )
        return sums[:, : self.n_classes]
