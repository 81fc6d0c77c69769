"""A number column's piecewise-linear curve: where its knots go, and its features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from linsep.arrays import Array, Floats
from linsep.encoding.base import Feature
from linsep.encoding.entries import Entries
from linsep.schema.tallies import hashes_of

_KEPT_VALUES = 2**14


@dataclass
class ValueSample:
    """The distinct values with the smallest hashes, so the same from parts as from the whole."""

    values: Floats  # ascending
    weights: Array
    least: float

    @classmethod
    def of(cls, values: Floats, weights: Floats, least: float = np.inf) -> Self:
        distinct, codes = np.unique(values[weights > 0], return_inverse=True)
        sums, kept = np.bincount(codes, weights[weights > 0]), np.arange(len(distinct))
        if len(distinct) > _KEPT_VALUES:
            kept = np.sort(np.argpartition(hashes_of(distinct), _KEPT_VALUES)[:_KEPT_VALUES])
        return cls(distinct[kept], sums[kept], float(distinct.min(initial=least)))

    def __add__(self, other: Self) -> Self:
        both = np.append(self.values, other.values), np.append(self.weights, other.weights)
        return self.of(*both, min(self.least, other.least))


class Curve(NamedTuple):
    """Between each two `points` lies a ramp, which runs from 0 to 1 away from the point `centre`.

    A penalty on ramps keeps the curve smooth, and starting in the middle keeps most of them at 0.
    Outside the points, the column's own weight alone gives the slope.
    """

    name: Hashable
    points: Sequence[float]  # the least value, and then the knots
    centre: int

    @classmethod
    def of(cls, name: Hashable, sample: ValueSample, n_knots: int) -> Self | None:
        """The knots follow the rows and, as much, the distinct values, which reach the tails."""
        values, shares = sample.values, np.cumsum(sample.weights) / sample.weights.sum()
        knots = inner = values[:-1][values[:-1] > sample.least]
        if len(inner) > n_knots:
            blend = (shares + np.arange(1, len(values) + 1) / len(values)) / 2
            levels = np.linspace(blend[0], 1, n_knots + 2)[1:-1]
            knots = np.unique(values[blend.searchsorted(levels)].clip(inner[0], inner[-1]))
        if not len(knots):
            return None
        points = np.append(sample.least, knots)
        centre = min(int(points.searchsorted(values[shares.searchsorted(0.5)])), len(knots))
        return cls(name, points.tolist(), centre)

    @property
    def n_features(self) -> int:
        return len(self.points) - 1

    @property
    def directions(self) -> Floats:
        """For each ramp, 1 if it rises with the column and -1 if it falls."""
        return np.where(np.arange(self.n_features) < self.centre, -1.0, 1.0)

    def features(self) -> list[Feature]:
        spellings = ([f"{point:.{digits}g}" for point in self.points] for digits in range(6, 18))
        pairs = pairwise(next(each for each in spellings if len(set(each)) == len(each)))
        ends = (each if at >= self.centre else each[::-1] for at, each in enumerate(pairs))
        return [(self.name, " from ", f"{start} to {end}") for start, end in ends]

    def encode(self, values: Floats) -> Entries:
        """A ramp's value is how much of it lies between the row's value and the centre."""
        places = np.interp(values, self.points, np.arange(len(self.points)))
        low, high = np.minimum(places, self.centre), np.maximum(places, self.centre)
        first, stop = np.floor(low).astype(np.int64), np.ceil(high).astype(np.int64)
        starts = np.append(0, np.cumsum(stop - first))
        features = np.arange(starts[-1]) + np.repeat(first - starts[:-1], stop - first)
        ramps, rows = np.ones(starts[-1]), np.flatnonzero(stop > first)
        ramps[starts[rows]] -= (low - first)[rows]
        ramps[starts[rows + 1] - 1] -= (stop - high)[rows]
        return Entries(ramps, features, starts)
