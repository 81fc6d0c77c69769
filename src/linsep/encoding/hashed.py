"""Finds strings by their 64-bit hashes, in a table that a kernel can read.

A large dict costs several misses of the cache for each string. Two strings share a hash about once
in 1e19 tries. Each process hashes in its own way, so a table is never stored.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from linsep.arrays import Integers
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.randomness import scramble

_FREE = -1


class HashedStrings:
    def __init__(self, kinds: Integers, strings: list[Any], numbers: Integers) -> None:
        """Each string has its number under one kind."""
        self._slots = np.full((2 << len(strings).bit_length(), 2), _FREE, np.int64)
        _enter(self._slots, kinds, _hashes(strings), numbers)

    def find(self, kinds: Integers, values: Iterable[Any]) -> Integers:
        """Their numbers, or -1. The values can be anything that has a hash."""
        numbers = np.empty(len(kinds), np.int32)
        _find(self._slots, kinds, _hashes(values), numbers)
        return numbers


def _hashes(values: Iterable[Any]) -> Integers:
    return np.fromiter(map(hash, values), np.int64)


@inline
def _slot(slots: Integers, kind: int, code: int) -> tuple[int, int]:
    """Where it lies or belongs, and its key."""
    key = np.int64(scramble(np.uint64(kind + 2))) ^ code
    slot = key & len(slots) - 1
    while slots[slot, 1] != _FREE and slots[slot, 0] != key:
        slot = slot + 1 & len(slots) - 1
    return slot, key  # type: ignore[return-value]


@kernel
def _enter(slots: Integers, kinds: Integers, codes: Integers, numbers: Integers) -> None:
    for at in range(len(codes)):
        slot, key = _slot(slots, kinds[at], codes[at])
        slots[slot, 0], slots[slot, 1] = key, numbers[at]


@kernel
def _find(slots: Integers, kinds: Integers, codes: Integers, numbers: Integers) -> None:
    for at in range(len(codes)):
        numbers[at] = slots[_slot(slots, kinds[at], codes[at])[0], 1]
