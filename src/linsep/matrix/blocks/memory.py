"""`Blocks`: something for each block of rows, and the few ways of working through all of them.

Here they lie in memory and are shared among threads. Subclasses keep them on disk or on a cluster.
So that any of these will do, a function that is handed to `Blocks` never changes its inputs, and
gets everything large as an argument. An argument that is itself `Blocks` stands for the item of
the block at hand.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads
from linsep.matrix.jit.aligned import aligned_zeros

Item = TypeVar("Item")
Result = TypeVar("Result")
Total = TypeVar("Total")


class Blocks(Generic[Item]):
    """Each thread takes a fixed share of the blocks, so that sums are repeatable."""

    is_local = True  # whether results can refer to the blocks' own memory

    def __init__(self, items: Sequence[Item], threads: int = 1) -> None:
        self.items = items
        self.threads = threads

    def __len__(self) -> int:
        return len(self.items)

    def using(self, threads: int) -> "Blocks[Item]":
        """The same items, to be worked on by so many threads."""
        return type(self)(self.items, threads)

    def can_use(self, other: "Blocks[Any]") -> bool:
        """Whether `other` lies where it can be an argument here."""
        return other.is_local

    def flat_map(self, compute: Callable[..., Iterable[Result]], *args: Any) -> "Blocks[Result]":
        """All that `compute(item, *args)` gives, as new blocks that lie where these do."""
        lists = self.gather(lambda *each: list(compute(*each)), *args)
        return Blocks([result for each in lists for result in each], self.threads)

    def map(self, compute: Callable[..., Result], *args: Any) -> "Blocks[Result]":
        """`compute(item, *args)` for each block, kept beside it."""
        return Blocks(self.gather(compute, *args), self.threads)

    def gather(self, compute: Callable[..., Result], *args: Any) -> list[Result]:
        """`compute(item, *args)` for each block, in order. The results should be small."""
        shares = self._each_share(functools.partial(map_share, compute), args)
        return [result for share in shares for result in share]

    def fold(
        self,
        add: Callable[..., Result],
        start: Callable[[], Total],
        merge: Callable[[Total, Total], object],
        *args: Any,
    ) -> tuple[Total, list[Result]]:
        """The total after `add(item, total, *args)` for every block, and what `add` returned.

        Each share begins with `start()`, and `merge(total, other)` adds one share to another.
        """
        return merge_folds(merge, self._each_share(functools.partial(fold_share, add, start), args))

    def sum(
        self, add: Callable[..., Result], shape: tuple[int, int], dtype: Any, *args: Any
    ) -> tuple[Floats, list[Result]]:
        """`fold`, for a total that is an array."""
        start = functools.partial(aligned_zeros, shape, dtype)
        merge = functools.partial(_add_into, threads=self.threads if self.is_local else 1)
        return self.fold(add, start, merge, *args)

    def total(self, compute: Callable[..., Result], *args: Any) -> Result:
        """The results of `compute(item, *args)` but None, joined with `+=` as they come."""
        return self.fold(functools.partial(_add_result, compute), list, _join, *args)[0][0]

    def _each_share(
        self, work: Callable[[Iterable[Sequence[Any]]], Result], args: Sequence[Any]
    ) -> list[Result]:
        """`work(calls)` for each thread, where `calls` has the arguments for each of its blocks."""
        if len(self.items) == 1:  # for a small problem, the rest would take as long as the work
            return [work([_call(0, self, args)])]
        errors: list[type[BaseException]] = []

        def run(share: range) -> Result:
            # Ctrl-C must not wait for a whole pass.
            return work(_call(index, self, args) for index in share if not errors)

        return run_each(run, split_evenly(len(self), self.threads), errors)


def _call(index: int, blocks: Blocks[Any], args: Sequence[Any]) -> list[Any]:
    return [each.items[index] if isinstance(each, Blocks) else each for each in (blocks, *args)]


def map_share(compute: Callable[..., Result], calls: Iterable[Sequence[Any]]) -> list[Result]:
    return [compute(*each) for each in calls]


def fold_share(
    add: Callable[..., Result], start: Callable[[], Total], calls: Iterable[Sequence[Any]]
) -> tuple[Total, list[Result]]:
    total = start()
    return total, [add(item, total, *args) for item, *args in calls]


def merge_folds(
    merge: Callable[[Total, Total], object], folds: Sequence[tuple[Total, list[Result]]]
) -> tuple[Total, list[Result]]:
    """Joins what `fold_share` gave for several shares, in the first one's total."""
    total = folds[0][0]
    for other, _ in folds[1:]:
        merge(total, other)
    return total, [result for _, results in folds for result in results]


def _add_into(total: Floats, other: Floats, threads: int) -> None:
    def add(share: range) -> None:
        rows = slice(share.start, share.stop)
        np.add(total[rows], other[rows], out=total[rows])

    run_each(add, split_evenly(len(total), useful_threads(total.size // 4, threads)))


def _add_result(compute: Callable[..., Any], item: Any, total: list[Any], *args: Any) -> None:
    if (result := compute(item, *args)) is not None:
        _join(total, [result])


def _join(total: list[Any], other: list[Any]) -> None:
    """Each is a list of at most one result, as a share can have no blocks."""
    if total and other:
        total[0] += other[0]
    else:
        total += other
