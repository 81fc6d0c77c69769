"""Labelled sentences as the blocks of a `Likelihood`. No block splits a sentence."""

from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.chain import Chain, count_transitions
from linsep.losses.chain_samples import draw_rows
from linsep.losses.likelihood import Block, Likelihood
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.layouts.layout import all_rows
from linsep.matrix.layouts.pairs import PairRows, Pairs
from linsep.matrix.layouts.sparse import Sparse
from linsep.matrix.stats.moments import Moments

_BLOCK_CELLS = 300_000  # so that both passes find their arrays in the cache
_CELLS_PER_THREAD = 20_000


class Tagged(NamedTuple):
    """Sentences that are not empty."""

    tokens: Sparse
    labels: Integers
    bounds: Integers  # where each starts, and the end

    def pair_counts(self, n_labels: int) -> Any:
        """A SciPy array with a column for each label, and rows for the features and then for the
        label before. As in CRFsuite, a feature occurs even where its value is 0.
        """
        n_tokens, n_features = self.tokens.shape
        parts = (
            np.ones(len(self.tokens.columns), np.float32),
            self.tokens.columns.view(np.int32),
            self.tokens.starts.astype(np.int64),
        )
        tokens = scipy.sparse.csr_array(parts, (n_tokens, n_features))
        ones = np.ones(n_tokens, np.float32), (self.labels, np.arange(n_tokens))
        states = scipy.sparse.csr_array(ones, (n_labels, n_tokens)) @ tokens
        transitions = count_transitions(self.labels, self.bounds, n_labels, n_labels)
        return scipy.sparse.vstack([states.T.tocsr(), scipy.sparse.csr_array(transitions)], "csr")

    def pieces(self, width: int, threads: int) -> list["Tagged"]:
        n_cells = len(self.labels) * width
        threads = max(1, min(threads, n_cells // _CELLS_PER_THREAD))
        count = threads * (n_cells // (_BLOCK_CELLS * threads) + 1)
        cuts = np.unique(self.bounds.searchsorted(np.linspace(0, len(self.labels), count + 1)))
        return [self._section(first, last) for first, last in pairwise(cuts)]

    def _section(self, first: int, last: int) -> "Tagged":
        start, stop = self.bounds[first], self.bounds[last]
        bounds = self.bounds[first : last + 1] - start
        return Tagged(self.tokens.section(start, stop), self.labels[start:stop], bounds)


class ChainBlock(Block):
    """The curvature of rows follows from their residuals, but a chain's needs more."""

    layout: Any
    loss: Any

    @classmethod
    def of(cls, tagged: Tagged, pairs: Pairs) -> "ChainBlock":
        (tokens, labels, bounds), own = tagged, np.arange(pairs.n_labels)
        with_transitions = Sparse.of(
            np.append(tokens.values, np.ones(len(own))),
            np.append(tokens.columns, (tokens.n_columns + own).astype(np.uint32)),
            np.append(tokens.starts, (len(tokens.values) + 1 + own).astype(np.uint64)),
            tokens.n_columns + len(own),
        )
        layout: Any = PairRows.of(with_transitions, pairs)
        loss: Any = Chain.of(labels, bounds, pairs.n_labels, pairs.width)
        return cls(layout, all_rows(tokens), np.ones(len(labels)), loss)

    def even_scores(self, intercept: Floats) -> Floats:
        return np.zeros((self.layout.shape[0], self.layout.width))

    def curvature(self, scores: Floats, dtype: Any, smoothing: float) -> Any:
        return self.loss.curvature(scores, dtype, smoothing)

    def add_moments(self, curvature: Any, sums: Floats, squares: Floats | None) -> None:
        """Only an intercept would need the sums."""
        assert squares is not None
        variances = self.loss.variances(curvature).astype(squares.dtype, copy=False)
        self.add_transposed(variances, squares, squared=True)
        squares[-1] += variances[: len(self.rows)].sum()

    def draw(self, curvature: Any, quanta: Floats, owed: Floats) -> list[Rows]:
        differences, weights = draw_rows(self.loss, curvature, quanta[0], owed[0])
        layout = self.layout.combined(differences)
        return [Rows(layout, all_rows(layout), weights)]

    def hessian(self, curvature: Any, columns: Integers) -> Floats:
        """By a product for each column."""
        layout, units = self._narrowed(columns), np.eye(len(columns) + 1)[:, :, None]
        products = np.zeros_like(units)
        for unit, product in zip(units[:-1], products, strict=False):
            self.loss.apply_curvature(curvature, change := layout.multiply(self.rows, unit))
            layout.add_transposed(self.rows, change, product)
        return products[:, :, 0]


class ChainLikelihood(Likelihood):
    """Its columns are the weights, with one score."""

    has_rows = False

    @cached_property
    def light_blocks(self) -> Any:
        return self.blocks

    @cached_property
    def moments(self) -> Moments:
        """Of each weight's feature over the tokens. That of a transition counts as always 1."""
        sums = self.blocks.sum(_add_powers, (2 * self.shape[0], 1), np.float64)[0]
        mean, squares = sums.reshape(2, -1)[:, :-1] / self.total_weight
        variances = squares - mean**2
        return Moments(mean, np.sqrt(variances * (variances > 1e-12 * squares)))  # not rounding


def _add_powers(block: ChainBlock, total: Floats) -> None:
    counts = block.even_scores(total) + 1
    counts[len(block.rows) :] = len(block.rows)
    block.add_transposed(counts, total[: len(total) // 2])
    block.add_transposed(counts, total[len(total) // 2 :], squared=True)
