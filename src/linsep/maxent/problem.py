"""What a solver is given, and what it returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.stats.moments import column_moments
from linsep.matrix.stats.profile import ColumnProfile, profile_columns
from linsep.maxent.likelihood import Likelihood, padded


@dataclass(frozen=True)
class Problem:
    """Minimise the loss plus `sum(penalty * weights**2 / 2 + l1_penalty * abs(weights))`.

    Weights have a row for each feature and a last row for the intercept, and a column for each of
    the scores. The features are the likelihood's columns, or `columns` maps those to them.
    """

    likelihood: Likelihood
    columns: ColumnMap | None
    alpha: float
    scale: str | None
    l1_ratio: float = 0.0
    fit_intercept: bool = True
    observed_only: bool = False
    step_bound: float | None = None  # the feature total that iterative scaling takes for every row

    @property
    def shape(self) -> tuple[int, int]:
        n_features = (
            self.likelihood.n_columns if self.columns is None else len(self.columns.sources)
        )
        return n_features + 1, self.likelihood.n_scores

    @cached_property
    def divisors(self) -> Floats:
        return (
            np.ones(self.shape[0] - 1) if self.scale is None else self.profile.divisors(self.scale)
        )

    @property
    def penalty(self) -> Floats:
        """For each feature. Dividing a column would multiply its weight."""
        return self.alpha * (1 - self.l1_ratio) * self.divisors**2

    @property
    def l1_penalty(self) -> Floats:
        return self.alpha * self.l1_ratio * self.divisors

    @property
    def has_l1(self) -> bool:
        return self.alpha * self.l1_ratio > 0

    @property
    def n_weights(self) -> int:
        """Without the intercept's."""
        if self.observed_only:
            return int(self.observed_pairs[:-1].sum())
        return (self.shape[0] - 1) * self.shape[1]

    @property
    def is_penalised(self) -> bool:
        return self.alpha > 0

    @property
    def is_small(self) -> bool:
        """Whether extra iterations cost next to nothing. The layout must not decide this."""
        return self.likelihood.n_rows * self.shape[0] * self.shape[1] <= 2_000_000

    @cached_property
    def profile(self) -> ColumnProfile:
        stored = profile_columns(self.likelihood.blocks, self.likelihood.n_columns)
        return stored if self.columns is None else stored.through(self.columns)

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """Each feature's mean and standard deviation: quicker than the whole profile."""
        return column_moments(self.likelihood.blocks, self.likelihood.n_columns, self.columns)

    def stored_weights(self, weights: Floats) -> Floats:
        """Padded weights for the stored columns that give the same scores."""
        return padded(weights if self.columns is None else self.columns.stored_weights(weights))

    def feature_sums(self, stored_sums: Floats) -> Floats:
        return stored_sums if self.columns is None else self.columns.feature_sums(stored_sums)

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


@dataclass(frozen=True)
class Solution:
    weights: Floats
    objective: float
    gap: float  # the estimated distance of the objective from its minimum
    converged: bool
    # Where no finite optimum exists: the features whose weights grow without limit, most first.
    separating: Integers | None = None
