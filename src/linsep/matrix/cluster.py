"""Blocks that lie on the workers of a Dask cluster.

Each worker thread has one share of the blocks, and a pass is one task for each share. Nothing is
scattered, so Dask can work out again whatever a lost worker held.
"""

import copy
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from linsep.matrix.blocks import Blocks, fold_share

Item = TypeVar("Item")
Result = TypeVar("Result")
Total = TypeVar("Total")

_FAN = 4  # how many results one task, or the client, adds up


class ClusterBlocks(Blocks[Item]):
    is_local = False

    def __init__(
        self, client: Any, shares: list[Any], places: list[Sequence[int]], threads: int = 1
    ) -> None:
        """`shares` are futures of lists of items, and `places` has those items' numbers."""
        self.client, self.shares, self.places = client, shares, places
        self.threads = threads  # for the client's own work on weights

    @classmethod
    def of(
        cls, client: Any, futures: list[Any], places: list[Sequence[int]]
    ) -> "ClusterBlocks[Any]":
        """From a future for each item."""
        lists = [[futures[at] for at in each] for each in places]
        return cls(client, client.map(list, lists, pure=False), places)

    def __len__(self) -> int:
        return sum(map(len, self.places))

    def using(self, threads: int) -> "ClusterBlocks[Item]":
        return ClusterBlocks(self.client, self.shares, self.places, threads)

    def flat_map(self, compute: Callable[..., Iterable[Result]], *args: Any) -> Blocks[Result]:
        shares = self._submit(_flat_map_share, (compute,), args)
        counts = self.client.gather(self.client.map(len, shares, pure=False))
        ends = itertools.pairwise([0, *itertools.accumulate(counts)])
        return ClusterBlocks(self.client, shares, [range(*each) for each in ends], self.threads)

    def map(self, compute: Callable[..., Result], *args: Any) -> Blocks[Result]:
        shares = self._submit(_map_share, (compute,), args)
        return ClusterBlocks(self.client, shares, self.places, self.threads)

    def gather(self, compute: Callable[..., Result], *args: Any) -> list[Result]:
        shares = self.client.gather(self._submit(_map_share, (compute,), args))
        return self._in_order(itertools.chain(*shares))

    def fold(
        self,
        add: Callable[..., Result],
        start: Callable[[], Total],
        merge: Callable[[Total, Total], object],
        *args: Any,
    ) -> tuple[Total, list[Result]]:
        folds = self._submit(fold_share, (add, start), args)
        while len(folds) > _FAN:
            groups = [folds[at : at + _FAN] for at in range(0, len(folds), _FAN)]
            folds = self.client.map(_merged, groups, merge=merge, pure=False)
        total, results = _merged(self.client.gather(folds), merge)
        return total, self._in_order(results)

    def _in_order(self, results: Iterable[Result]) -> list[Result]:
        by_place = dict(zip(itertools.chain(*self.places), results, strict=True))
        return [by_place[place] for place in range(len(by_place))]

    def _submit(
        self, work: Callable[..., Any], functions: tuple[Any, ...], args: Sequence[Any]
    ) -> list[Any]:
        import dask

        aligned = {
            at: self._shares_of(each) for at, each in enumerate(args) if isinstance(each, Blocks)
        }
        common = [None if at in aligned else each for at, each in enumerate(args)]
        job: Any = _Job(work, functions, common, list(aligned))
        # Weights are part of the graph on purpose: scattered, they could be lost with a worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            if len(self.shares) > _FAN:  # sent once, for the workers to pass on
                job = self.client.submit(copy.copy, job, pure=False)
            columns = [job] * len(self.shares), self.shares, *aligned.values()
            return self.client.map(_run, *columns, pure=False, key="linsep")

    def _shares_of(self, other: Blocks[Any]) -> list[Any]:
        if isinstance(other, ClusterBlocks):
            return other.shares
        return [_Sealed([other.items[at] for at in each]) for each in self.places]


class _Sealed:
    """A list that Dask does not search for tasks."""

    def __init__(self, items: list[Any]) -> None:
        self._items = items

    def __iter__(self) -> Any:
        return iter(self._items)


@dataclass(eq=False)
class _Job:
    work: Callable[..., Any]
    functions: tuple[Any, ...]
    args: list[Any]
    aligned: list[int]  # the places in `args` that take a value for each block


def _run(job: _Job, *shares: Iterable[Any]) -> Any:
    def call(item: Any, *own: Any) -> list[Any]:
        values = dict(zip(job.aligned, own, strict=True))
        return [item, *(values.get(at, arg) for at, arg in enumerate(job.args))]

    return job.work(*job.functions, map(call, *shares))


def _map_share(compute: Callable[..., Result], calls: Iterable[Sequence[Any]]) -> list[Result]:
    return [compute(*each) for each in calls]


def _flat_map_share(compute: Callable[..., Any], calls: Iterable[Sequence[Any]]) -> list[Any]:
    return [result for each in calls for result in compute(*each)]


def _merged(folds: list[tuple[Any, list[Any]]], merge: Callable[..., object]) -> tuple[Any, Any]:
    # Dask may run a task twice, so its inputs must not change.
    total, *others = copy.deepcopy([total for total, _ in folds])
    for other in others:
        merge(total, other)
    return total, [result for _, results in folds for result in results]


def worker_threads(client: Any) -> list[str]:
    """A worker's address for each of its threads. It waits until there is a worker."""
    client.wait_for_workers(1)
    return [address for address, count in sorted(client.nthreads().items()) for _ in range(count)]
