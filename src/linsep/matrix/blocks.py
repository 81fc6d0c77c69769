"""Row blocks, and the one way of summing over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.layout import Layout
from linsep.matrix.sparse import Sparse
from linsep.matrix.threads import run_all, run_each, split_evenly
from linsep.matrix.vectors import aligned_zeros

Block = TypeVar("Block")
Result = TypeVar("Result")

# A block that is read twice in a row should still be in the cache the second time.
_BLOCK_BYTES = 4 << 20
_FEWEST_BLOCK_ROWS = 256
# Handing work to a thread costs about as much as this many values.
_VALUES_PER_THREAD = 100_000


def useful_threads(n_values: int, threads: int) -> int:
    return max(1, min(threads, n_values // _VALUES_PER_THREAD))


def for_row_ranges(
    work: Callable[..., Result], layout: Layout, threads: int, *args: Any
) -> list[Result]:
    """`work(start, stop, *args)` on each thread's share of the rows."""
    if (threads := useful_threads(layout.values.size, threads)) == 1:
        return [work(0, layout.shape[0], *args)]
    shares = split_evenly(layout.shape[0], threads)
    return run_each(lambda share: work(share.start, share.stop, *args), shares)


def _even_cuts(layout: Layout, rows: Integers, parts: int) -> Integers:
    """Where to cut rows into parts of equal work. Sparse rows can differ a lot in length."""
    cuts = np.arange(1, parts) * len(rows) // parts
    if parts > 1 and isinstance(layout, Sparse):
        stride = 1 + len(rows) // (1000 * parts)
        sample = rows[::stride]
        work = np.cumsum(layout.starts[sample + 1] - layout.starts[sample] + 8, dtype=np.int64)
        cuts = stride * np.searchsorted(work, np.arange(1, parts) * work[-1] // parts)
    return np.unique(cuts[cuts > 0])


@dataclass(frozen=True)
class Blocks(Generic[Block]):
    """Something for each block of rows. Threads take fixed shares, so sums are repeatable."""

    items: Sequence[Block]
    threads: int

    @staticmethod
    def of_rows(layout: Layout, rows: Integers, width: int, threads: int) -> "Blocks[Integers]":
        """`rows` in blocks of a size that suits products with weights of this width."""
        n_values = layout.values.size
        # Each thread clears and hands in a whole set of weights, which its rows must pay for.
        threads = min(threads, max(2, n_values // (4 * layout.shape[1] + 4)))
        threads = useful_threads(n_values * (1 + width // 4) // 2, threads)
        size = layout.values.nbytes + 8 * width * len(rows)
        per_thread = min(size // _BLOCK_BYTES, len(rows) // _FEWEST_BLOCK_ROWS) // threads + 1
        return Blocks(np.split(rows, _even_cuts(layout, rows, per_thread * threads)), threads)

    def map(self, compute: Callable[[Block], Result], in_parallel: bool = True) -> "Blocks[Result]":
        return Blocks(
            run_all(compute, self.items, self.threads if in_parallel else 1), self.threads
        )

    def sum(
        self,
        add: Callable[[Block, Floats], object],
        shape: tuple[int, int],
        dtype: Any = np.float64,
    ) -> Floats:
        """The total that `add(block, total)` leaves after every block."""
        return self.sum_and_map(add, shape, dtype)[0]

    def sum_and_map(
        self,
        add: Callable[[Block, Floats], Result],
        shape: tuple[int, int],
        dtype: Any = np.float64,
    ) -> "tuple[Floats, Blocks[Result]]":
        """`sum`, keeping what `add` returns for each block."""

        def work(share: range) -> tuple[Floats, list[Result]]:
            total = aligned_zeros(shape, dtype)
            return total, [add(self.items[index], total) for index in share]

        (total, results), *others = run_each(work, split_evenly(len(self.items), self.threads))

        def add_others(share: range) -> None:
            for other, _ in others:
                total[share.start : share.stop] += other[share.start : share.stop]

        if others:
            run_each(
                add_others, split_evenly(len(total), useful_threads(total.size // 4, self.threads))
            )
        results += [result for _, more in others for result in more]
        return total, Blocks(results, self.threads)
