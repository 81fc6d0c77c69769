"""Stores columns that are multiples of each other once, and empty columns not at all.

In text, all the words that occur in just one row are multiples of each other, and they can be most
of the vocabulary.
"""

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.columns import ColumnMap
from linsep.matrix.compiling import kernel
from linsep.matrix.randomness import scramble
from linsep.matrix.sparse import Sparse


def merge_columns(matrix: Sparse) -> tuple[Sparse, ColumnMap]:
    n_columns = matrix.n_columns
    leading = np.zeros(n_columns)
    fingerprints = np.zeros(n_columns, np.uint64)
    _fingerprint(matrix, leading, fingerprints, np.empty(1))

    table = np.full(2 << n_columns.bit_length(), -1, np.int32)
    originals = np.empty(n_columns, np.int32)
    _find_first_equal(fingerprints, table, originals)
    is_used = leading != 0
    is_kept = is_used & (originals == np.arange(n_columns))
    n_kept = int(is_kept.sum())
    renumbered = np.where(is_kept, np.cumsum(is_kept) - 1, n_kept)
    gains = np.divide(leading, leading[originals], out=np.zeros(n_columns), where=is_used)

    merged = matrix.with_columns(np.flatnonzero(is_kept))
    return merged, ColumnMap(renumbered[originals], gains, np.zeros(n_columns), n_kept)


@kernel
def _fingerprint(matrix: Sparse, leading: Floats, fingerprints: Integers, ratio: Floats) -> None:
    """Hash each column, divided by its first non-zero. Unequal ones collide once in 2**64."""
    ratio_bits = ratio.view(np.uint64)
    for row in range(len(matrix.starts) - 1):
        row_bits = scramble(np.uint64(row + 1))
        for position in range(matrix.starts[row], matrix.starts[row + 1]):
            column, value = matrix.columns[position], np.float64(matrix.values[position])
            if value != 0:
                first = leading[column] if leading[column] != 0 else value
                leading[column] = first
                ratio[0] = value / first
                fingerprints[column] += scramble(row_bits ^ ratio_bits[0])


@kernel
def _find_first_equal(keys: Integers, table: Integers, originals: Integers) -> None:
    mask = len(table) - 1
    for index, key in enumerate(keys):
        slot = np.int64(key) & mask
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = (slot + 1) & mask
        if table[slot] < 0:
            table[slot] = index
        originals[index] = table[slot]
