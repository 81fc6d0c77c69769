"""Products with one score for rows that hold only ones: sums of entries looked up in a table."""

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import kernel

_ONE, _TWO, _THREE, _FOUR = (np.uint64(count) for count in range(1, 5))


@kernel
def gather(
    places: Integers, starts: Integers, rows: Integers, table: Floats, first: float, sums: Floats
) -> None:
    """For each row, `first` plus the table's entries at its places."""
    for index, row in enumerate(rows):
        total, at, stop = first, starts[row], starts[row + 1]
        while at + _THREE < stop:  # in pairs, so that additions need not wait for each other
            early = table[places[at]] + table[places[at + _ONE]]
            total += early + (table[places[at + _TWO]] + table[places[at + _THREE]])
            at += _FOUR
        while at < stop:
            total, at = total + table[places[at]], at + _ONE
        sums[index] = total


@kernel
def scatter(
    places: Integers, starts: Integers, rows: Integers, factors: Floats, table: Floats
) -> float:
    """Add each row's factor to the table at its places, and return the sum of the factors."""
    total = 0.0
    for index, row in enumerate(rows):
        factor = factors[index]
        total += factor
        for at in range(starts[row], starts[row + 1]):
            table[places[at]] += factor
    return total
