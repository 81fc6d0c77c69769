"""Chooses rows: ranges for threads, blocks that fit the cache, and an even sample."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse

Result = TypeVar("Result")

GOLDEN_RATIO = (5**0.5 - 1) / 2
# A block that is read twice in a row should still be in the cache the second time.
_BLOCK_BYTES = 4 << 20
_FEWEST_BLOCK_ROWS = 256


class WeightedRows(Protocol):
    @property
    def layout(self) -> Layout: ...

    @property
    def rows(self) -> Integers: ...

    @property
    def weights(self) -> Floats:
        """One for each of `rows`."""


class Rows(NamedTuple):
    layout: Layout
    rows: Integers
    weights: Floats


def for_row_ranges(
    work: Callable[..., Result], layout: Layout, threads: int, *args: Any
) -> list[Result]:
    """`work(start, stop, *args)` on each thread's share of the rows."""
    if (threads := useful_threads(layout.values.size, threads)) == 1:
        return [work(0, layout.shape[0], *args)]
    shares = split_evenly(layout.shape[0], threads)
    return run_each(lambda share: work(share.start, share.stop, *args), shares)


def weighted_rows(layout: Layout, weights: Floats | None = None, threads: int = 1) -> Blocks[Rows]:
    """All rows of positive weight, in blocks. By default every weight is 1."""
    weights = np.ones(layout.shape[0]) if weights is None else weights
    cuts = cut_rows(layout, np.flatnonzero(weights).astype(np.uint32), 1, threads)
    return Blocks([Rows(layout, rows, weights[rows]) for rows in cuts.items], cuts.threads)


@singledispatch
def cut_rows(layout: Layout, rows: Integers, width: int, threads: int) -> Blocks[Integers]:
    """`rows` in blocks of a size that suits products with weights of this width."""
    n_values = layout.values.size
    # Each thread clears and hands in a whole set of weights, which its rows must pay for.
    threads = min(threads, max(2, n_values // (4 * layout.shape[1] + 4)))
    threads = useful_threads(n_values * (1 + width // 4) // 2, threads)
    size = layout.values.nbytes + 8 * width * len(rows)
    per_thread = min(size // _BLOCK_BYTES, len(rows) // _FEWEST_BLOCK_ROWS) // threads + 1
    if per_thread * threads == 1:
        return Blocks([rows] if len(rows) else [])
    return Blocks(np.split(rows, _even_cuts(layout, rows, per_thread * threads)), threads)


def _even_cuts(layout: Layout, rows: Integers, parts: int) -> Integers:
    """Where to cut rows into parts of equal work. Sparse rows can differ a lot in length."""
    cuts = np.arange(1, parts) * len(rows) // parts
    if isinstance(layout, Sparse):
        stride = 1 + len(rows) // (1000 * parts)
        sample = rows[::stride]
        work = np.cumsum(layout.starts[sample + 1] - layout.starts[sample] + 8, dtype=np.int64)
        cuts = stride * np.searchsorted(work, np.arange(1, parts) * work[-1] // parts)
    return np.unique(cuts[cuts > 0])


def spread_rows(n_rows: int, count: int) -> Integers:
    """Up to `count` rows from all over the data, at a stride that no period of the data shares."""
    if n_rows <= count:
        return np.arange(n_rows, dtype=np.uint32)
    rows = np.sort(np.arange(count) * GOLDEN_RATIO % 1 * n_rows)
    return rows.astype(np.uint32 if n_rows < 2**32 else np.int64)
