"""The labels of rows that lie together, and the blocks that they make with their features."""

from dataclasses import dataclass

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.array_api import ArrayLoss
from linsep.losses.likelihood import Block, Likelihood
from linsep.losses.logistic import Logistic
from linsep.losses.loss import Loss
from linsep.losses.softmax import Softmax
from linsep.matrix.array_api import is_on_device
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import cut_rows
from linsep.matrix.jit.vectors import padded_width
from linsep.matrix.layouts.layout import Layout


@dataclass(frozen=True)
class Targets:
    """The label and the weight of every row. Only those of positive weight count."""

    labels: Integers
    row_weights: Floats
    n_classes: int
    n_scores: int  # 1 for the log-odds of two classes

    def likelihood(self, layout: Layout, threads: int) -> Likelihood:
        totals = np.bincount(self.labels.clip(0), self.row_weights, self.n_classes)
        return Likelihood.of(self.blocks(layout, threads), totals.astype(float), self.n_scores)

    def blocks(self, layout: Layout, threads: int) -> Blocks[Block]:
        """Each has a view of its own rows, so that it can be changed or moved by itself."""
        live = np.flatnonzero(self.row_weights > 0).astype(np.uint32)
        cuts = cut_rows(layout, live, padded_width(self.n_scores), threads)
        return Blocks([self._block(layout, rows) for rows in cuts.items], cuts.threads)

    def loss(self, labels: Integers, weights: Floats, layout: Layout) -> Loss:
        if is_on_device(layout.values):
            return ArrayLoss(labels, weights, self.n_classes, self.n_scores, layout.values)
        if self.n_scores == 1:
            return Logistic(2.0 * labels - 1, weights)
        return Softmax(labels, weights, self.n_classes)

    def _block(self, layout: Layout, rows: Integers) -> Block:
        start, stop = int(rows[0]), int(rows[-1]) + 1
        chosen = slice(start, stop) if len(rows) == stop - start else rows
        labels, weights = self.labels[chosen], self.row_weights[chosen]
        loss = self.loss(labels, weights, layout)
        return Block(layout.section(start, stop), rows - rows[0], weights, loss)
