"""Statistics that add up, so that the same is learnt from parts as from the whole."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from linsep.arrays import Array, Floats, Integers

_KEPT_HASHES = 2**16  # the estimate's standard error is 1 / its root


class Tally(dict[Any, Any]):
    """`+=` adds the values under each key."""

    def __iadd__(self, other: "Tally") -> Self:
        for key, value in other.items():
            if key in self:
                self[key] += value
            else:
                self[key] = value
        return self


def exact_sum(values: Floats) -> Fraction:
    """Unrounded, so that it does not depend on how the values are split."""
    if not len(values):
        return Fraction(0)
    mantissas, exponents = np.frexp(values)
    low, high = np.modf(mantissas * 2.0**26)  # halves, whose sums a float64 holds exactly
    least = int(exponents.min())
    sums = np.bincount(exponents - least, high), np.bincount(exponents - least, low)
    terms = (Fraction(each[at]) * 2 ** int(at) for each in sums for at in np.flatnonzero(each))
    return sum(terms, Fraction(0)) * Fraction(2) ** (least - 26)


def hashes_of(numbers: Array) -> Integers:
    bits = (numbers.astype(np.float64) + 0.0).view(np.uint64)
    if numbers.dtype == np.int64:  # as floats, long ones would run together
        bits = np.where(abs(numbers) < 2**53, bits, numbers.view(np.uint64))
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(factor)
    return bits


@dataclass
class DistinctCount:
    """Exact for few values. For more, it is estimated from how small the smallest hashes are."""

    hashes: Integers

    @classmethod
    def of_numbers(cls, numbers: Array) -> Self:
        return cls(np.unique(hashes_of(numbers))[:_KEPT_HASHES].copy())

    @classmethod
    def of_values(cls, values: Collection[Any]) -> Self:
        # Python's own hash differs between processes.
        texts = (str(value).encode(errors="replace") for value in values)
        return cls.of_numbers(np.fromiter(map(zlib.crc32, texts), np.int64))

    def __iadd__(self, other: Self) -> Self:
        self.hashes = np.union1d(self.hashes, other.hashes)[:_KEPT_HASHES]
        return self

    def __float__(self) -> float:
        count = len(self.hashes)
        return float(count) if count < _KEPT_HASHES else count * 2.0**64 / float(self.hashes[-1])
