"""`Lexicon`: numbers the terms by their bytes, in a hash table that kernels can use."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from linsep.arrays import Array, Booleans, Integers
from linsep.matrix.jit.bits import eight_bytes
from linsep.matrix.jit.compiling import inline, kernel

UNKNOWN = -1
PADDING = 8  # every buffer has so many bytes to spare, as they are read eight at a time

_SIZE, _IS_FULL = range(2)
_END = ord("\n")
_ODD, _LONG = np.uint64(0x9E3779B97F4A7C15), np.uint64(1 << 63)
_ONE, _HALF = np.uint64(1), np.uint64(32)


class Lexicon:
    def __init__(self, n_terms: int = 2**10, n_bytes: int = 2**13) -> None:
        """With room for so many. It grows as needed."""
        n_slots = 2 << n_terms.bit_length()
        self._slots = np.zeros((n_slots, 2), np.uint64)  # a key or 0, and a term's number
        self._bytes = np.empty(n_bytes + PADDING, np.uint8)  # each term, and a newline after it
        self._starts = np.zeros(n_slots // 2 + 1, np.int64)
        self._state = np.zeros(2, np.int64)

    @classmethod
    def of(cls, terms: Sequence[str]) -> Self:
        """Of distinct terms, in their order."""
        source = np.frombuffer(bytearray("\n".join([*terms, " " * PADDING]).encode()), np.uint8)
        starts = np.append(0, np.flatnonzero(source == _END) + 1)
        (lexicon := cls(len(terms), len(source)))._find(source, starts, len(terms), True)
        return lexicon

    def __len__(self) -> int:
        return int(self._state[_SIZE])

    @property
    def arrays(self) -> tuple[Array, ...]:
        """As `find` takes it."""
        return self._slots, self._bytes, self._starts, self._state

    def terms(self, numbers: Integers) -> list[str]:
        """Strings are made for these alone."""
        chosen = np.empty((self._starts[numbers + 1] - self._starts[numbers]).sum(), np.uint8)
        _copy_terms(self._bytes, self._starts, numbers, chosen)
        return chosen.tobytes().decode().split("\n")[:-1]

    def in_order(self, numbers: Integers) -> Integers:
        """Sorted by their terms: eight bytes at a time, for as long as any are equal."""
        starts, lengths = self._starts[numbers], np.diff(self._starts)[numbers] - 1
        eights = np.ndarray(len(self._bytes) - 7, ">u8", self._bytes, strides=1)
        order, groups = np.arange(len(numbers)), np.zeros(len(numbers), np.int64)
        unsettled, done = order.copy(), 0
        while len(unsettled):
            own = order[unsettled]
            n_past = np.uint64(8) * (8 - (lengths[own] - done).clip(0, 8)).astype(np.uint64)
            keys = eights[starts[own] + done] >> n_past << n_past
            ranks = np.lexsort((keys, groups)) if done else np.argsort(keys)
            order[unsettled], keys = own[ranks], keys[ranks]
            is_first = np.append(True, (keys[1:] != keys[:-1]) | (groups[1:] != groups[:-1]))
            is_tied = ~(is_first & np.append(is_first[1:], True))
            unsettled, groups, done = unsettled[is_tied], np.cumsum(is_first)[is_tied], done + 8
        return numbers[order]

    def contain(self, character: str) -> Booleans:
        """Which terms have this ASCII character among others."""
        starts = self._starts[: len(self) + 1]
        is_found = np.append(0, np.cumsum(self._bytes[: starts[-1]] == ord(character)))
        return (np.diff(is_found[starts]) > 0) & (np.diff(starts) > 2)

    def numbers_of(self, other: "Lexicon", may_grow: bool = False) -> Integers:
        """The number here of each of the other's terms."""
        return self._find(other._bytes, other._starts, len(other), may_grow)

    def make_room(self) -> None:
        """After `is_full`."""
        bigger = Lexicon(2 * len(self), 4 * len(self._bytes))
        bigger.numbers_of(self, may_grow=True)
        vars(self).update(vars(bigger))

    def _find(self, source: Array, starts: Integers, count: int, may_grow: bool) -> Integers:
        numbers = np.empty(count, np.int32)
        while not _find_each(self.arrays, source, starts, may_grow, numbers):
            self.make_room()
        return numbers


@inline
def is_full(lexicon: Any) -> Any:
    """Whether `find` has had no room for a term."""
    return lexicon[3][_IS_FULL] != 0


@inline
def _piece(source: Array, start: int, length: int) -> Any:
    """Up to eight bytes, as one number."""
    piece = eight_bytes(source, start)
    return piece if length >= 8 else piece & (_ONE << np.uint64(8 * length)) - _ONE


@inline
def _mixed(bits: Any) -> Any:
    bits = (bits ^ bits >> _HALF) * _ODD
    return bits ^ bits >> _HALF


@inline
def find(lexicon: Any, source: Array, start: int, stop: int, may_grow: bool) -> int:
    """The number of the term `source[start:stop]`. A short one is its own key."""
    slots, spellings, starts, state = lexicon
    key, length = _piece(source, start, stop - start), stop - start
    if length >= 8:
        for at in range(8, length, 8):
            key = _mixed(key) + _piece(source, start + at, length - at)
        key |= _LONG
    mask = np.uint64(len(slots) - 1)
    slot = _mixed(key) & mask
    while slots[slot, 0]:
        if slots[slot, 0] == key:
            number = slots[slot, 1]
            if length < 8 or _spells(spellings, starts, number, source, start, length):
                return np.int64(number)  # type: ignore[return-value]
        slot = slot + _ONE & mask
    if not may_grow:
        return UNKNOWN
    size = state[_SIZE]
    end = starts[size] + length
    if size + 1 == len(starts) or end + PADDING >= len(spellings):
        state[_IS_FULL] = True
        return UNKNOWN
    for at in range(length):
        spellings[starts[size] + at] = source[start + at]
    spellings[end], starts[size + 1] = _END, end + 1
    slots[slot, 0], slots[slot, 1], state[_SIZE] = key, size, size + 1
    return size


@inline
def _spells(
    spellings: Array, starts: Integers, number: Any, source: Array, start: int, length: int
) -> bool:
    own = starts[number]
    if starts[number + _ONE] - own - 1 != length:
        return False
    differences = eight_bytes(spellings, own + length - 8) ^ eight_bytes(source, start + length - 8)
    for at in range(0, length - 8, 8):
        differences |= eight_bytes(spellings, own + at) ^ eight_bytes(source, start + at)
    return not differences


@kernel
def _find_each(
    lexicon: Any, source: Array, starts: Integers, may_grow: bool, numbers: Integers
) -> bool:
    for at in range(len(numbers)):
        numbers[at] = find(lexicon, source, starts[at], starts[at + 1] - 1, may_grow)
    return not is_full(lexicon)


@kernel
def _copy_terms(spellings: Array, starts: Integers, numbers: Integers, chosen: Array) -> None:
    end = 0
    for number in numbers:
        for at in range(starts[number], starts[number + 1]):
            chosen[end] = spellings[at]
            end += 1
