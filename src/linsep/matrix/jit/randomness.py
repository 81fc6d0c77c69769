"""A small random generator (SplitMix64) for kernels.

Its state is one number in the caller's array, so a kernel can return and later resume exactly, and
thousands of runs can each have their own at no cost.
"""

import numpy as np

from linsep.arrays import Integers
from linsep.matrix.jit.compiling import inline, kernel


@inline
def scramble(bits: np.uint64) -> np.uint64:
    """A one-to-one mix in which every output bit depends on every input bit."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(generator: Integers) -> float:
    """A draw from [0, 1). `generator` is a uint64 array that starts out holding the seed."""
    generator[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(generator[0]) >> np.uint64(11))) * 2.0**-53


@inline
def below(generator: Integers, count: int) -> int:
    return int(uniform(generator) * count)


@kernel
def shuffle(generator: Integers, items: Integers) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = np.uint64(below(generator, last + 1))
        items[last], items[other] = items[other], items[last]
