"""The loss for candidate sets: one score for each row, and a softmax within each group of rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Block, Likelihood
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import cut_rows
from linsep.matrix.layouts.converting import layout_of
from linsep.matrix.layouts.layout import Layout, all_rows
from linsep.matrix.stats.gram import kronecker_gram


class Runs(NamedTuple):
    """Consecutive rows that belong together."""

    starts: Integers
    lengths: Integers

    @classmethod
    def of(cls, groups: Integers) -> "Runs":
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        return cls(starts, np.diff(starts, append=len(groups)))

    def sums(self, values: Floats) -> Floats:
        """For each row, its group's sum."""
        return np.add.reduceat(values, self.starts).repeat(self.lengths, axis=0)

    def largest(self, values: Floats) -> Floats:
        """For each row, its group's largest."""
        return np.maximum.reduceat(values, self.starts).repeat(self.lengths, axis=0)

    def log_softmax(self, scores: Floats) -> Floats:
        shifted = scores - self.largest(scores)
        # The best row's own 1 stays out of the sum, so that a tiny rest is not rounded away.
        is_best = shifted == 0
        rest = self.sums(np.where(is_best, 0, np.exp(shifted))) + (self.sums(is_best * 1.0) - 1)
        return shifted - np.log1p(rest)


class Choice(NamedTuple):
    runs: Runs
    counts: Floats  # how often each row was chosen, as a column
    totals: Floats  # for each row, its group's count
    favourites: Integers  # for each row, the one of its group that was chosen most

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        logs = self.runs.log_softmax(scores + step * change)
        return -float(np.vdot(self.counts, logs)), self.totals * np.exp(logs) - self.counts

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        curved = change.copy()
        self.apply_curvature(residuals, curved)
        return float(np.vdot(residuals, change)), float(np.vdot(curved, change))

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        expected = np.maximum(self.counts + residuals, 0)
        change[...] = expected * (change - self.runs.sums(expected * change) / self.totals)

    def variances(self, residuals: Floats) -> Floats:
        expected = np.maximum(self.counts + residuals, 0)
        return (expected * np.maximum(1 - expected / self.totals, 0)).astype(residuals.dtype)

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        return self.evaluate(scores, change, step)[1]

    def observed(self) -> Floats:
        return self.counts

    def hessian(self, layout: Layout, rows: Integers, residuals: Floats) -> Floats:
        expected, starts = np.maximum(self.counts + residuals, 0), self.runs.starts
        parts = (expected / self.totals)[:, 0], rows, np.append(starts, len(rows))
        means = layout_of(scipy.sparse.csr_array(parts) @ layout.as_array())
        between = kronecker_gram(means, all_rows(means), np.sqrt(self.totals[starts]))
        return kronecker_gram(layout, rows, np.sqrt(expected)) - between

    def log_odds(self, scores: Floats) -> Floats:
        return scores - scores[self.favourites]

    def rival_leads(self, scores: Floats) -> Floats:
        return scores + self.runs.largest(np.where(self.counts > 0, -scores, -np.inf))


@dataclass(frozen=True)
class ChoiceTargets:
    groups: Integers
    counts: Floats
    rows: Integers  # those of the groups in which something was chosen, group by group

    @classmethod
    def of(cls, groups: Integers, counts: Floats) -> "ChoiceTargets":
        order = np.argsort(groups, kind="stable").astype(np.uint32)
        return cls(groups, counts, order[np.bincount(groups, counts)[groups[order]] > 0])

    def likelihood(self, layout: Layout, threads: int) -> Likelihood:
        """A block never splits a group."""
        even, starts = (
            cut_rows(layout, self.rows, 1, threads),
            Runs.of(self.groups[self.rows]).starts,
        )
        ends = np.cumsum([len(rows) for rows in even.items])[:-1]
        cuts = np.unique(starts[np.searchsorted(starts, ends, "right") - 1])
        blocks = [self._block(layout, rows) for rows in np.split(self.rows, cuts[cuts > 0])]
        return Likelihood.of(Blocks(blocks, even.threads), self.counts.sum(keepdims=True), 1)

    def _block(self, layout: Layout, rows: Integers) -> Block:
        runs, counts, own = Runs.of(self.groups[rows]), self.counts[rows, None], layout.subset(rows)
        order = np.lexsort((-counts[:, 0], runs.starts.repeat(runs.lengths)))
        loss = Choice(runs, counts, runs.sums(counts), order[runs.starts].repeat(runs.lengths))
        return Block(own, all_rows(own), np.ones(len(rows)), loss)


def less_favourites(likelihood: Likelihood) -> Likelihood:
    """The same loss, on each row less its group's favourite. What a group shares only hurts."""
    blocks = likelihood.blocks.map(_less_favourites)
    return Likelihood.of(blocks, likelihood.class_totals, likelihood.n_scores)


def _less_favourites(block: Any) -> Block:
    differences = block.layout.as_array() - block.layout.subset(block.loss.favourites).as_array()
    return block._replace(layout=layout_of(differences), weights=block.loss.totals[:, 0])
