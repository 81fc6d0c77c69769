"""Finds strings by their 64-bit hashes, in a table that a kernel can read.

A large dict costs several misses of the cache for each string. Two strings share a hash about once
in 1e19 tries. Each process hashes in its own way, so a table is never stored.
"""

from typing import Any

import numpy as np

from linsep.arrays import Integers
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.randomness import scramble

_FREE = -1


class HashedStrings:
    def __init__(self, kinds: Integers, strings: list[Any], numbers: Integers) -> None:
        """Each string has its number under one kind."""
        self._slots = np.full((2 << len(strings).bit_length(), 2), _FREE, np.int64)
        _enter(self._slots, kinds, _hashes(strings), numbers)

    def find(
        self, kinds: Integers, firsts: Integers, starts: Integers, values: list[Any], threads: int
    ) -> Integers:
        """The numbers of anything that has a hash, or -1.

        Run i is `values[starts[i]:starts[i + 1]]`, and has the `kinds` from `firsts[i]` on.
        """
        numbers = np.empty(len(values), np.int32)
        job = self._slots, kinds, firsts, starts, _hashes(values), numbers
        shares = split_evenly(len(firsts), useful_threads(len(values), threads))
        run_each(lambda share: _find(share.start, share.stop, *job), shares)
        return numbers


def _hashes(values: list[Any]) -> Integers:
    return np.fromiter(map(hash, values), np.int64, len(values))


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
def _find(
    start: int,
    stop: int,
    slots: Integers,
    kinds: Integers,
    firsts: Integers,
    starts: Integers,
    codes: Integers,
    numbers: Integers,
) -> None:
    for run in range(start, stop):
        for at in range(starts[run], starts[run + 1]):
            kind = kinds[firsts[run] + at - starts[run]]
            numbers[at] = slots[_slot(slots, kind, codes[at])[0], 1]
