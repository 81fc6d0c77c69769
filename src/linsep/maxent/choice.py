"""The link for candidate sets: one score for each row, and a softmax within each group of rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks import Blocks
from linsep.matrix.dense import Dense
from linsep.matrix.layout import Layout
from linsep.matrix.sparse import Sparse
from linsep.maxent.likelihood import Targets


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

    def log_softmax(self, scores: Floats) -> Floats:
        shifted = scores - np.maximum.reduceat(scores, self.starts).repeat(self.lengths, axis=0)
        # The best row's own 1 stays out of the sum, so that a tiny rest is not rounded away.
        is_best = shifted == 0
        rest = self.sums(np.where(is_best, 0, np.exp(shifted))) + (self.sums(is_best * 1.0) - 1)
        return shifted - np.log1p(rest)


class Choice(NamedTuple):
    runs: Runs
    counts: Floats  # how often each row was chosen, as a column
    totals: Floats  # for each row, its group's count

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

    def by_label(self, residuals: Floats) -> Floats:
        return residuals

    def observed(self) -> Floats:
        return self.counts

    def movement(self, residuals: Floats, change: Floats) -> float:
        return float(np.abs(change * (self.counts + residuals > 0)).max())


@dataclass(frozen=True)
class ChoiceTargets(Targets):
    """`labels` are the groups, and `rows` are in their order."""

    counts: Floats

    @classmethod
    def of(cls, groups: Integers, counts: Floats) -> "ChoiceTargets":
        order = np.argsort(groups, kind="stable").astype(np.uint32)
        rows = order[np.bincount(groups, counts)[groups[order]] > 0]
        return cls(groups, np.ones(len(groups)), rows, n_classes=1, n_scores=1, counts=counts)

    def link(self, rows: Integers) -> Choice:  # type: ignore[override]
        runs, counts = Runs.of(self.labels[rows]), self.counts[rows, None]
        return Choice(runs, counts, runs.sums(counts))

    def blocks(self, layout: Layout, threads: int) -> Blocks[Integers]:
        """A block never splits a group."""
        even, starts = super().blocks(layout, threads), Runs.of(self.labels[self.rows]).starts
        ends = np.cumsum([len(rows) for rows in even.items])[:-1]
        cuts = np.unique(starts[np.searchsorted(starts, ends, "right") - 1])
        return Blocks(np.split(self.rows, cuts[cuts > 0]), even.threads)

    def simplified(self, layout: Layout) -> Layout:
        """Each row less its group's favourite: what a group shares cancels, and only hurts."""
        order = np.lexsort((-self.counts, self.labels))
        favourites = order[Runs.of(self.labels[order]).starts][self.labels]
        differences = layout.as_array() - layout.subset(favourites).as_array()
        return (
            Sparse.from_scipy(differences) if isinstance(layout, Sparse) else Dense.of(differences)
        )

    def least_count(self) -> float:
        return float(self.counts[self.counts > 0].min())
