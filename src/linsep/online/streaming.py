"""Visits rows that lie on disk in any order, while reading and writing only in sequence."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linsep.arrays import Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.layouts.converting import stacked
from linsep.matrix.layouts.layout import Layout, all_rows

_FEWEST_BLOCKS_AT_ONCE = 4


class Labelled(NamedTuple):
    layout: Layout
    labels: Integers


# Some rows, and the order in which to visit them.
Window = tuple[Layout, Integers, Integers]


class Shuffled:
    """The rows of all blocks in one order, a window at a time.

    Each block is written again with its rows in that order. A window is then one run of rows from
    each block.
    """

    def __init__(self, blocks: Blocks[Labelled], order: Integers | None) -> None:
        """Without `order`, the rows come as they are."""
        self._blocks, self._order = blocks, order
        self._sorted: Blocks[tuple[Labelled, Integers]] | None = None
        if order is not None and len(blocks) > 1:
            turns = np.empty_like(order)
            turns[order] = np.arange(len(order), dtype=order.dtype)
            ends = np.cumsum(blocks.gather(lambda block: len(block.labels)))
            self._sorted = blocks.map(_in_turn, Blocks(np.split(turns, ends[:-1])))

    def __iter__(self) -> Iterator[Window]:
        if self._sorted is None or self._order is None:
            for layout, labels in self._blocks.items:
                yield layout, labels, all_rows(layout) if self._order is None else self._order
            return
        n_rows = len(self._order)
        at_once = max(_FEWEST_BLOCKS_AT_ONCE, math.isqrt(len(self._sorted)))
        length = math.ceil(n_rows * at_once / len(self._sorted))
        for first in range(0, n_rows, length):
            runs = self._sorted.gather(_run, first, min(first + length, n_rows))
            layouts, pieces, turns = zip(*(run for run in runs if len(run[1])), strict=True)
            order = np.argsort(np.concatenate(turns)).astype(np.uint32)
            yield stacked(layouts), np.concatenate(pieces), order


def _in_turn(block: Labelled, turns: Integers) -> tuple[Labelled, Integers]:
    rows = np.argsort(turns).astype(np.uint32)
    return Labelled(block.layout.subset(rows), block.labels[rows]), turns[rows]


def _run(block: tuple[Labelled, Integers], first: int, end: int) -> Window:
    (layout, labels), turns = block
    start, stop = np.searchsorted(turns, np.array([first, end], turns.dtype))
    return layout.section(start, stop), labels[start:stop], turns[start:stop]
