"""The loss and its gradient, each a statistic of one block that is summed over all blocks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.loss import Loss
from linsep.matrix.arithmetic import in_precision
from linsep.matrix.array_api import tiled
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.jit.vectors import padded_width
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout, Selection
from linsep.matrix.layouts.sparse import Sparse
from linsep.matrix.stats import sampling
from linsep.matrix.stats.moments import Moments, column_moments

_LIGHT = 10_000  # scores


class Block(NamedTuple):
    layout: Layout
    rows: Integers
    weights: Floats  # of those rows
    loss: Loss

    def multiply(self, weights: Floats) -> Floats:
        return self.layout.multiply(self.rows, weights)

    def log_odds(self, weights: Floats) -> Floats:
        """Scores without a huge part that a row's labels share, which would absorb later steps."""
        return self.loss.log_odds(self.multiply(weights))

    def add_transposed(self, factors: Floats, total: Floats, squared: bool = False) -> None:
        self.layout.add_transposed(self.rows, factors, total, squared)

    def even_scores(self, intercept: Floats) -> Floats:
        """Those of the intercept alone."""
        return tiled(self.layout.values, intercept, len(self.rows))

    def curvature(self, scores: Floats, dtype: Any, smoothing: float) -> Any:
        """What the loss's curvature follows from: the residuals, that much nearer to 0."""
        residuals = self.loss.residuals(scores, scores, 0.0)
        return in_precision(residuals, dtype, 1 - smoothing)

    def add_moments(self, curvature: Any, sums: Floats, squares: Floats | None) -> None:
        """Of each column, weighted by the variances."""
        self.add_transposed(variances := self.loss.variances(curvature), sums)
        if squares is not None:
            self.add_transposed(variances, squares, squared=True)

    def draw(self, curvature: Any, quanta: Floats, owed: Floats) -> list[Rows]:
        """For each score, rows whose Gram matrix is about its block of the Hessian."""
        return sampling.draw(self.layout, self.rows, self.loss.variances(curvature), quanta, owed)

    def hessian(self, curvature: Any, columns: Integers) -> Floats:
        """The loss's, in the weights of some ascending columns and the intercept."""
        return self.loss.hessian(self._narrowed(columns), self.rows, curvature)

    def values(self, columns: Integers) -> Any:
        """A float64 copy of some ascending columns and then a column of ones, in NumPy or SciPy."""
        layout, ones = self._narrowed(columns), np.ones((len(self.rows), 1))
        values = (layout.subset(self.rows) if len(ones) < layout.shape[0] else layout).as_array()
        if scipy.sparse.issparse(values):
            return scipy.sparse.hstack([values, scipy.sparse.csr_array(ones)], format="csr")
        return np.concatenate([values, ones], axis=1)

    def _narrowed(self, columns: Integers) -> Layout:
        n_rows, n_columns = self.layout.shape
        if not len(columns):
            return Dense.of(np.empty((n_rows, 0)))
        is_all = len(columns) == n_columns
        return self.layout if is_all else self.layout.with_columns(Selection.of(columns, n_columns))


def padded(weights: Floats) -> Floats:
    """A float64 copy, widened with zeros to the width that kernels work on."""
    wide = np.zeros((len(weights), padded_width(weights.shape[1])))
    wide[:, : weights.shape[1]] = weights
    return wide


@dataclass(frozen=True)
class Likelihood:
    """The weighted negative log-likelihood, as a function of padded weights."""

    blocks: Blocks[Block]
    class_totals: Floats  # of the rows' weights
    n_scores: int  # 1 for the log-odds of two classes
    n_columns: int
    n_rows: int
    n_values: int  # that the layouts store
    total_weight: float  # of the blocks' rows
    sparse_share: float  # of the blocks
    is_binary: bool  # every value is 0 or 1
    # Whether the layouts' rows can be read one by one. Otherwise they offer only their products.
    has_rows: ClassVar[bool] = True

    @classmethod
    def of(cls, blocks: Blocks[Block], class_totals: Floats, n_scores: int) -> "Likelihood":
        widths, *counts, sparse, binary = zip(*blocks.gather(_describe), strict=True)
        n_rows, n_values, weight = map(sum, counts)
        facts = widths[0], n_rows, n_values, weight, sum(sparse) / len(sparse), all(binary)
        return cls(blocks, class_totals, n_scores, *facts)

    @property
    def n_classes(self) -> int:
        return len(self.class_totals)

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

    @cached_property
    def moments(self) -> Moments:
        return column_moments(self.blocks, self.n_columns)

    def with_layouts(self, change: Callable[..., Layout], *args: Any) -> "Likelihood":
        """The same labels, on each block's `change(block, *args)`."""
        blocks = self.blocks.map(_with_layout, change, *args)
        return self.of(blocks, self.class_totals, self.n_scores)

    def with_columns(self, columns: Integers) -> "Likelihood":
        chosen = Selection.of(columns, self.n_columns)
        return self.with_layouts(lambda block, chosen: block.layout.with_columns(chosen), chosen)

    def scores(self, weights: Floats) -> Blocks[Floats]:
        return self.blocks.map(_scores, self._shortened(weights))

    def value(self, weights: Floats) -> float:
        return sum(self.blocks.gather(_value, self._shortened(weights)))

    def evaluate(self, weights: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""
        weights = self._shortened(weights)
        gradient, losses = self.blocks.sum(_add_gradient, self.shape, np.float64, weights)
        return sum(losses), gradient

    def gradient_along(
        self, scores: Blocks[Floats], changes: Blocks[Floats], step: float
    ) -> Floats:
        """At `scores + step * changes`."""
        line = scores, changes, step
        return self.blocks.sum(_add_gradient_along, self.shape, np.float64, *line)[0]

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
        return weights if weights[0].any() or weights[:-1].any() else weights[-1:]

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


def _describe(block: Block) -> tuple[int, int, int, float, bool, bool]:
    layout = block.layout
    sizes = layout.shape[1], len(block.rows), math.prod(layout.values.shape), block.weights.sum()
    return *sizes, isinstance(layout, Sparse), isinstance(layout, Sparse) and layout.is_binary


def _with_layout(block: Block, change: Callable[..., Layout], *args: Any) -> Block:
    return block._replace(layout=change(block, *args))


def _scores(block: Block, weights: Floats) -> Floats:
    """`weights` can be the intercept alone."""
    if len(weights) == 1:
        return block.even_scores(weights)
    return block.log_odds(weights)


def _value(block: Block, weights: Floats) -> float:
    scores = _scores(block, weights)
    return block.loss.evaluate(scores, scores, 0.0)[0]


def _add_gradient(block: Block, gradient: Floats, weights: Floats) -> float:
    scores = _scores(block, weights)
    loss, residuals = block.loss.evaluate(scores, scores, 0.0)
    block.add_transposed(residuals, gradient)
    return loss


def _add_gradient_along(
    block: Block, gradient: Floats, scores: Floats, change: Floats, step: float
) -> None:
    block.add_transposed(block.loss.residuals(scores, change, step), gradient)


def _add_by_label(block: Block, total: Floats, is_plain: bool) -> None:
    observed = block.loss.observed()
    block.add_transposed(padded(np.sign(observed) if is_plain else observed), total, is_plain)
