"""Finds the columns that are multiples of each other, so that they can be stored once.

In text, all the words that occur in just one row are multiples of each other, and they can be most
of the vocabulary.
"""

import functools
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.randomness import scramble
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.sparse import Sparse


def distinct_columns(blocks: Blocks[Any], n_columns: int) -> tuple[Integers, ColumnMap]:
    """The columns of some sparse `WeightedRows` to keep, and the map from those to all."""
    zeros = functools.partial(np.zeros, n_columns)
    sizes, _ = blocks.fold(_note_sizes, zeros, _keep_larger)
    numbers = Blocks(range(len(blocks)))
    fingerprints, _ = blocks.sum(_add_fingerprints, (n_columns, 1), np.uint64, sizes, numbers)

    table = np.full(2 << n_columns.bit_length(), -1, np.int32)
    originals = np.empty(n_columns, np.int32)
    _find_first_equal(fingerprints.view(np.uint64).reshape(-1), table, originals)
    is_used = sizes != 0
    is_kept = is_used & (originals == np.arange(n_columns))
    n_kept = int(is_kept.sum())
    renumbered = np.where(is_kept, np.cumsum(is_kept) - 1, n_kept)
    gains = np.divide(sizes, sizes[originals], out=zeros(), where=is_used)
    return np.flatnonzero(is_kept), ColumnMap(renumbered[originals], gains, zeros(), n_kept)


def _note_sizes(block: Any, sizes: Floats) -> None:
    _raise_sizes(block.layout, sizes)


def _keep_larger(sizes: Floats, others: Floats) -> None:
    np.maximum(sizes, others, out=sizes)


def _add_fingerprints(block: Any, fingerprints: Integers, sizes: Floats, number: int) -> None:
    _fingerprint(block.layout, number << 32, sizes, fingerprints.reshape(-1), np.empty(1))


@kernel
def _raise_sizes(matrix: Sparse, sizes: Floats) -> None:
    for position, column in enumerate(matrix.columns):
        sizes[column] = max(sizes[column], abs(matrix.values[position] * matrix.unit))


@kernel
def _fingerprint(
    matrix: Sparse, first_row: int, sizes: Floats, fingerprints: Integers, ratio: Floats
) -> None:
    """Hash each column, divided by its size. Unequal ones collide once in 2**64."""
    ratio_bits = ratio.view(np.uint64)
    for row in range(len(matrix.starts) - 1):
        row_bits = scramble(np.uint64(first_row + row + 1))
        for position in range(matrix.starts[row], matrix.starts[row + 1]):
            column, value = matrix.columns[position], matrix.values[position] * matrix.unit
            if value != 0:
                ratio[0] = value / sizes[column]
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
