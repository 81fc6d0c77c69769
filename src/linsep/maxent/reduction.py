"""Restates a problem in stored columns that are fewer and better behaved, with the same minimum."""

from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import spread_rows
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import Lanes, padded_width
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.proportional import distinct_columns
from linsep.maxent.choice import less_favourites
from linsep.maxent.likelihood import Block, Likelihood, padded
from linsep.maxent.objective import Objective, Point
from linsep.maxent.problem import Problem
from linsep.maxent.updates import over_rows

_SAMPLE_ROWS = 31
# A sparse column is centred only if it lies this many times its range from zero.
_FAR = 16
_WEIGHTS_WORTH_MERGING = 20_000


class Reduction:
    """A problem's `objective`, and the way between its weights and the problem's."""

    def __init__(self, problem: Problem, keeps_columns: bool = False) -> None:
        """With `keeps_columns`, each feature stays a stored column of its own."""
        self._problem = problem
        likelihood, columns = problem.likelihood, problem.columns
        # With two classes every feature that occurs has a weight, whichever label it occurs with.
        is_masked = problem.observed_only and problem.likelihood.n_scores > 1
        keeps_columns |= is_masked or problem.has_l1
        if columns is not None and (keeps_columns or not problem.fit_intercept):
            expand = columns.expand
            likelihood, columns = likelihood.with_layouts(lambda block: expand(block.layout)), None
        columns = columns or ColumnMap.identity(likelihood.n_columns)
        if likelihood.is_grouped:
            likelihood = likelihood.with_layouts(less_favourites)
        if problem.fit_intercept and not likelihood.is_binary:
            likelihood, centring = _centred(likelihood)
            columns = columns.through(centring)
        is_wide = likelihood.n_columns * likelihood.n_scores >= _WEIGHTS_WORTH_MERGING
        if likelihood.sparse_share == 1 and is_wide and not keeps_columns:
            kept, merging = distinct_columns(likelihood.blocks, likelihood.n_columns)
            likelihood, columns = likelihood.with_columns(kept), columns.through(merging)
        self.columns = columns

        # Features that share a stored column share its weight so as to pay the least penalty.
        ease = problem.divisors**-2
        stored_ease = np.bincount(columns.sources, ease * columns.gains**2, columns.n_stored + 1)
        stiffness = np.divide(1, stored_ease, out=np.zeros(len(stored_ease)), where=stored_ease > 0)
        self._shares = ease * columns.gains * stiffness[columns.sources]

        free = np.zeros(likelihood.shape, bool)
        free[:, : likelihood.n_scores] = (
            problem.weighted_pairs if is_masked else (stored_ease > 0)[:, None]
        )
        free[-1, : likelihood.n_scores] = problem.fit_intercept
        # Moving all classes alike changes no probability. Under L1 it can still lower the penalty.
        is_level = level_rows(free[:, : likelihood.n_scores])
        is_level[:-1] &= not problem.has_l1
        penalty = problem.alpha * (1 - problem.l1_ratio) * stiffness
        self.objective = Objective(likelihood, penalty, free, is_level)

    def first_point(self, start: Floats | None) -> Point:
        """A warm start from other data can be so far off that all its curvature has vanished."""
        cold = self.objective.at(self.contract(None))
        warm = cold if start is None else self.objective.at(self.contract(start))
        return warm if warm.value <= cold.value else cold

    def contract(self, weights: Floats | None) -> Floats:
        """Stored weights with the same probabilities; for None, those of the classes' shares."""
        free, n_scores = self.objective.free, self._problem.likelihood.n_scores
        if weights is None:
            start = np.zeros((len(free), padded_width(n_scores)))
            if self._problem.fit_intercept:
                start[-1, :n_scores] = self._log_shares()
            return start
        stored = self.columns.stored_weights(weights) * free[:, :n_scores]
        return padded(without_shared_part(stored, self.objective.is_level))

    def expand(self, stored: Floats) -> Floats:
        """The problem's weights, with the same scores and the same penalty."""
        weights = np.empty(self._problem.shape)
        arrays = self.columns.sources, self._shares, stored, weights
        over_rows(_share_out, weights[:-1], self.objective.threads, *arrays)
        weights[-1] = stored[-1, : weights.shape[1]]
        if self.columns.offsets.any():
            weights[-1] -= self.columns.offsets @ weights[:-1]
        return weights

    def _log_shares(self) -> Floats:
        outcomes = self._problem.likelihood.outcomes
        logs = np.log(outcomes.class_totals)
        return np.diff(logs) if outcomes.n_scores == 1 else logs - logs.mean()


@kernel
def _share_out(
    start: int, stop: int, _: Lanes, sources: Integers, shares: Floats, stored: Floats, out: Floats
) -> None:
    for feature in range(start, stop):
        for score in range(out.shape[1]):
            out[feature, score] = shares[feature] * stored[sources[feature], score]


def level_rows(free: Booleans) -> Booleans:
    """The rows of weights in which all of several classes may move."""
    return np.count_nonzero(free, axis=1) == max(free.shape[1], 2)


def without_shared_part(weights: Floats, is_level: Booleans) -> Floats:
    """Subtract from the marked rows their mean over the classes. No probability changes."""
    return weights - (weights.mean(axis=1) * is_level)[:, None] if is_level.any() else weights


def _centred(likelihood: Likelihood) -> tuple[Likelihood, ColumnMap]:
    """Move columns near zero. A timestamp's curvature would otherwise drown in its square."""
    sample, origin = _sample(likelihood), np.zeros(likelihood.n_columns)
    if scipy.sparse.issparse(sample):
        full = np.flatnonzero(np.bincount(sample.indices) >= sample.shape[0] - 1)
        values = np.sort(sample[:, full].toarray(), axis=0)
        # Quartiles, so that an outlier or a missing value does not hide a far column.
        low, middle, high = values[[len(values) // 4, len(values) // 2, len(values) * 3 // 4]]
        origin[full] = middle * (abs(middle) > np.maximum(_FAR * (high - low), 1))
    else:
        origin = np.sort(sample, axis=0)[len(sample) // 2]
    identity = ColumnMap.identity(len(origin))
    if not origin.any():
        return likelihood, identity
    shifted = likelihood.with_layouts(lambda block, by: block.layout.shifted(by), origin)
    return shifted, ColumnMap(identity.sources, identity.gains, origin, len(origin))


def _sample(likelihood: Likelihood) -> Any:
    """A few rows from all over the data, as a NumPy or SciPy array."""
    starts = np.cumsum([0, *likelihood.block_sizes])
    rows = spread_rows(likelihood.n_rows, _SAMPLE_ROWS).astype(np.int64)
    cuts = np.searchsorted(rows, starts)
    places = [rows[cuts[at] : cuts[at + 1]] - start for at, start in enumerate(starts[:-1])]
    parts = likelihood.blocks.using(1).gather(_rows_at, Blocks(places))
    arrays = [part.as_array() for part in parts if part is not None]
    # Blocks can differ in layout, and the sample can miss the sparse ones.
    if likelihood.is_sparse or any(map(scipy.sparse.issparse, arrays)):
        return scipy.sparse.vstack(list(map(scipy.sparse.csr_array, arrays)), format="csr")
    return np.concatenate(arrays)


def _rows_at(block: Block, places: Integers) -> Layout | None:
    return block.layout.subset(block.rows[places]) if len(places) else None
