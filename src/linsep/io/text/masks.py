"""Questions about a text's bytes, answered for 64 at a time.

A mask has a bit for each byte, as in Langdale and Lemire's "Parsing gigabytes of JSON per second".
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from linsep.arrays import Array, Booleans, Integers
from linsep.matrix.blocks.threads import run_all, thread_count

Mask = Array
_CACHED_BYTES = 2**19
_ONE, _LAST = np.uint64(1), np.uint64(63)


def _in_pieces(work: Callable[[int], Any], length: int, piece: int) -> list[Any]:
    """`work(start)` on all cores, for pieces whose intermediate results stay in the cache."""
    starts = range(0, length, piece)
    return run_all(work, starts, min(thread_count(None), len(starts) // 2 + 1))


def masks_of(data: Any, *tests: Callable[[Array], Booleans]) -> list[Mask]:
    """Where each test holds. They reach at least one place past the end."""
    values = np.frombuffer(data, np.uint8)
    masks = [np.zeros(8 * (len(data) // 64 + 1), np.uint8) for _ in tests]

    def fill(start: int) -> None:
        for test, mask in zip(tests, masks, strict=True):
            bits = np.packbits(test(values[start : start + _CACHED_BYTES]), bitorder="little")
            mask[start // 8 : start // 8 + len(bits)] = bits

    _in_pieces(fill, len(data), _CACHED_BYTES)
    return [mask.view("<u8") for mask in masks]


def anywhere(find: Callable[..., Array], *arrays: Array) -> bool:
    """Whether `find(*arrays)` has anything but 0. It may look at two entries before each."""
    piece = _CACHED_BYTES // 2 // arrays[0].itemsize

    def has_any(start: int) -> bool:
        n_before = min(start, 2)
        found = find(*(each[start - n_before : start + piece] for each in arrays))
        return bool(
            found[len(found) - len(arrays[0][start : start + piece]) if start else 0 :].any()
        )

    return any(_in_pieces(has_any, len(arrays[0]), piece))


def equals(character: str) -> Callable[[Array], Booleans]:
    return lambda values: values == ord(character)


def after(mask: Mask) -> Mask:
    """The bytes that follow these."""
    following = mask << _ONE
    following[1:] |= mask[:-1] >> _LAST
    return following


def between(quotes: Mask) -> Mask:
    """From each opening quote up to the closing one, without that."""
    inside = np.empty_like(quotes)
    is_open = np.bitwise_xor.accumulate(np.append(np.uint8(0), np.bitwise_count(quotes[:-1]))) & 1

    def fill(start: int) -> None:
        own = slice(start, start + _CACHED_BYTES // 16)
        bits = quotes[own] ^ is_open[own]
        for shift in (1, 2, 4, 8, 16, 32):
            bits ^= bits << np.uint64(shift)
        inside[own] = bits

    _in_pieces(fill, len(quotes), _CACHED_BYTES // 16)
    return inside


def since(mask: Mask, start: int) -> Mask:
    rest = mask.copy()
    rest[: start // 64] = 0
    rest[start // 64] &= ~np.uint64(0) << np.uint64(start % 64)
    return rest


def count(mask: Mask) -> int:
    return int(np.bitwise_count(mask).sum())


def places(mask: Mask) -> Integers:
    words = np.flatnonzero(mask)
    bits = np.flatnonzero(np.unpackbits(mask[words].view(np.uint8), bitorder="little").view(bool))
    return words[bits >> 6] << 6 | bits & 63
