"""A prepared problem: all that a fit needs but alpha. One serves any number of penalties."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.losses.likelihood import Likelihood, padded
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.stats.moments import Moments
from linsep.matrix.stats.profile import ColumnProfile, profile_columns
from linsep.optimize.penalty import Penalty
from linsep.optimize.presolve.redundancy import Redundancy, find_redundancy
from linsep.optimize.presolve.stored_columns import Presolved, presolve

SMALL = 2_000_000  # rows times weights


@dataclass(frozen=True)
class Problem:
    """Weights have a column for each score, and a row for each feature and then the intercept.

    The features are the likelihood's columns, or `columns` maps those to them.
    """

    likelihood: Likelihood
    columns: ColumnMap | None = None
    scale: str | None = None
    unscaled: Any = ()  # the features that `scale` leaves alone
    l1_ratio: float = 0.0
    penalty_kind: type[Penalty] = Penalty
    fit_intercept: bool = True
    observed_only: bool = False
    step_bound: float | None = None  # the feature total that iterative scaling takes for every row
    equivalent: Likelihood | None = None  # the same loss, on differences between the rows

    @property
    def minuends(self) -> Likelihood | None:
        return None if self.equivalent is None else self.likelihood

    @property
    def shape(self) -> tuple[int, int]:
        columns = self.columns
        n_features = self.likelihood.n_columns if columns is None else len(columns.sources)
        return n_features + 1, self.likelihood.n_scores

    @property
    def n_weights(self) -> int:
        """Without the intercept's."""
        if self.observed_only:
            return int(self.observed_pairs[:-1].sum())
        return (self.shape[0] - 1) * self.shape[1]

    @property
    def is_small(self) -> bool:
        """Whether extra iterations cost next to nothing. The layout must not decide this."""
        return self.likelihood.n_rows * self.shape[0] * self.shape[1] <= SMALL

    @property
    def is_masked(self) -> bool:
        """With two classes every feature that occurs has a weight, whichever label it has."""
        return self.observed_only and self.likelihood.n_scores > 1

    @cached_property
    def presolved(self) -> Presolved:
        likelihood = self.equivalent or self.likelihood
        # Under an elastic net, the penalty on a shared weight would have no simple form.
        expands, merges = (
            self.is_masked or self.l1_ratio > 0,
            not self.is_masked and self.l1_ratio in (0, 1),
        )
        return presolve(likelihood, self.columns, self.fit_intercept, expands, merges)

    @cached_property
    def redundancy(self) -> Redundancy:
        """Among the stored columns that have a weight for every class."""
        columns = np.arange(self.presolved.columns.n_stored)
        if self.is_masked:
            columns = columns[self.weighted_pairs[:-1].all(axis=1)]
        return find_redundancy(self.presolved, columns, self.fit_intercept, minuends=self.minuends)

    @cached_property
    def divisors(self) -> Floats:
        """What `scale` divides each feature by."""
        if self.scale is None or len(self.unscaled) == self.shape[0] - 1:
            return np.ones(self.shape[0] - 1)
        return self.profile.divisors(self.scale, self.unscaled)

    @cached_property
    def profile(self) -> ColumnProfile:
        stored = profile_columns(self.likelihood.blocks, self.likelihood.n_columns)
        return stored if self.columns is None else stored.through(self.columns)

    @cached_property
    def moments(self) -> Moments:
        """Of the features. They are quicker to find than the whole profile."""
        stored = self.likelihood.moments
        return stored if self.columns is None else stored.through(self.columns)

    def unmapped(self, weights: Floats) -> Floats:
        """Padded weights for the likelihood's columns that give the same scores."""
        return padded(weights if self.columns is None else self.columns.stored_weights(weights))

    def feature_sums(self, column_sums: Floats) -> Floats:
        return column_sums if self.columns is None else self.columns.feature_sums(column_sums)

    @cached_property
    def observed_sums(self) -> Floats:
        """The observed count of each (feature, label) pair, for features of at least 0."""
        # A complement's count is a difference, which need not round to exactly 0.
        return self.feature_sums(self.likelihood.observed_sums()) * self.observed_pairs

    @cached_property
    def observed_pairs(self) -> Booleans:
        """Which (feature, label) pairs occur, with a column for every label."""
        # Mapped features are 0 or 1 here, so their squares add up as their values do.
        return self.feature_sums(self.likelihood.occurrences()) > 0

    @cached_property
    def weighted_pairs(self) -> Booleans:
        """Which (feature, label) pairs have a weight."""
        pairs = np.ones((self.shape[0], self.likelihood.n_classes), bool)
        if self.observed_only:
            pairs &= self.observed_pairs
        pairs[-1] = self.fit_intercept
        return pairs

    @cached_property
    def one_sided_features(self) -> Integers:
        """Those that keep one sign and never occur with some label, the commonest first.

        Each of them alone separates some rows.
        """
        labels_seen = self.observed_pairs[:-1].sum(axis=1)
        suspects = (labels_seen > 0) & (labels_seen < self.likelihood.n_classes)
        if not suspects.any():
            return np.flatnonzero(suspects)
        mean, _, low, high, _ = self.profile
        found = np.flatnonzero(suspects & ((low >= 0) | (high <= 0)))
        commonness = abs(mean[found]) / np.maximum(high, -low)[found]
        return found[np.argsort(-commonness, kind="stable")]
