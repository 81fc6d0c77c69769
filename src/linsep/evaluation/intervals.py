"""95% intervals for scores, from sums that add up over batches and folds.

They cover the luck of the test rows, and not that of the training rows.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import stdtrit

from linsep.arrays import Array, Floats, Integers
from linsep.schema.cells import Cells
from linsep.splits import RowFacts

Interval = tuple[float, float]
_Z = 1.959963984540054
_WEIGHT, _RIGHT, _KNOWN, _LOSS = range(4)


@dataclass(frozen=True)
class Spread:
    """Each independent unit has a weight, the part of it that is right, the part with a known
    label, and a loss. A unit is a group, or else a row. A weight that is a count makes so many.
    """

    sums: Floats
    of_rows: Floats  # the products of those four, over the units that are rows
    # The others' own sums, with their names if another batch can have more of their rows.
    groups: tuple[tuple[list[Any] | None, Floats], ...] = ()

    @classmethod
    def of(cls, is_right: Array, losses: Floats | None, facts: RowFacts) -> "Spread":
        """`losses` are NaN for unknown labels."""
        losses = np.full(len(is_right), np.nan) if losses is None else losses
        is_known, weights = np.isfinite(losses), facts.weights
        units = np.array([np.ones(len(losses)), is_right, is_known, np.where(is_known, losses, 0)])
        weighted = units if weights is None else units * weights
        if facts.groups is not None:
            by_group = _sums_by(facts.groups, weighted)
            return cls(weighted.sum(axis=1), np.zeros((4, 4)), ((None, by_group),))
        are_counts = weights is None or not (weights % 1).any()
        return cls(weighted.sum(axis=1), weighted @ (units if are_counts else weighted).T)

    def named(self, names: list[Any]) -> "Spread":
        """For the groups of one batch."""
        return replace(self, groups=tuple((names[: own.shape[1]], own) for _, own in self.groups))

    def joined(self, other: "Spread") -> "Spread":
        return Spread(
            self.sums + other.sums, self.of_rows + other.of_rows, self.groups + other.groups
        )

    def repeated(self, count: float) -> "Spread":
        """Where each row was counted so many times. Named groups know that by themselves."""
        anonymous = tuple((names, own if names else own * count**0.5) for names, own in self.groups)
        return Spread(self.sums, self.of_rows * count, anonymous)

    @cached_property
    def products(self) -> Floats:
        return self.of_rows + self._by_group @ self._by_group.T

    @cached_property
    def _by_group(self) -> Floats:
        pieces = [np.zeros((4, 0)), *(own for names, own in self.groups if not names)]
        if named := [each for each in self.groups if each[0]]:
            codes = Cells.of([name for names, _ in named for name in names or ()]).codes
            pieces.append(_sums_by(codes, np.hstack([own for _, own in named])))
        return np.hstack(pieces)

    @property
    def counted_rows(self) -> float:
        """How many rows of equal weight the units stand for."""
        return float(self.sums[_WEIGHT] ** 2 / self.products[_WEIGHT, _WEIGHT])

    @property
    def n_effective(self) -> float:
        """How many independent rows would give an accuracy as certain."""
        accuracy, total = self.sums[_RIGHT] / self.sums[_WEIGHT], self.sums[_WEIGHT]
        if (variance := self._variance(_RIGHT, _WEIGHT)) < 1e-12 / total:
            return self.counted_rows
        # Few groups show their own variance poorly (Korn and Graubard, 1998). At worst each is one.
        count = float(accuracy * (1 - accuracy) / variance)
        return max(count / self._doubt**2, min(count, self.counted_rows))

    @property
    def _doubt(self) -> float:
        """Student's factor on a standard error."""
        if self.of_rows.any():
            return 1.0
        freedom = max(int(np.count_nonzero(self._by_group[_WEIGHT])) - 1, 1)
        return float(stdtrit(freedom, 0.975)) / _Z * math.sqrt(1 + 1 / freedom)

    def of_accuracy(self) -> Interval:
        """Wilson's."""
        share, pull = float(self.sums[_RIGHT] / self.sums[_WEIGHT]), _Z**2 / self.n_effective
        reach = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4)
        low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    def of_loss(self) -> Interval:
        mean = float(self.sums[_LOSS] / self.sums[_KNOWN])
        reach = _Z * self._doubt * math.sqrt(self._variance(_LOSS, _KNOWN))
        is_lone = self.sums[_KNOWN] ** 2 < 1.5 * self.products[_KNOWN, _KNOWN]
        return (0.0, math.inf) if is_lone else (max(mean - reach, 0.0), mean + reach)

    def of_auc(self, auc: float, positive_share: float) -> Interval:
        """Hanley and McNeil's (1982), on the effective rows."""
        positives, negatives = (
            max(self.n_effective * each, 1) for each in (positive_share, 1 - positive_share)
        )
        # Not quite 0 or 1, or a perfect result would seem certain.
        own = min(max(auc, edge := 0.5 / (1 + min(positives, negatives))), 1 - edge)
        variance = own * (1 - own) + (positives - 1) * (own / (2 - own) - own**2)
        variance += (negatives - 1) * (2 * own**2 / (1 + own) - own**2)
        reach = _Z * math.sqrt(max(variance, 0) / (positives * negatives))
        return max(auc - reach, 0.0), min(auc + reach, 1.0)

    def _variance(self, part: int, whole: int) -> float:
        """Of a ratio of two sums, to first order."""
        factors = np.zeros(len(self.sums))
        factors[part], factors[whole] = 1, -self.sums[part] / self.sums[whole]
        return max(float(factors @ self.products @ factors), 0.0) / float(self.sums[whole]) ** 2


def _sums_by(codes: Integers, values: Floats) -> Floats:
    return np.array([np.bincount(codes, each) for each in values], np.float64)
