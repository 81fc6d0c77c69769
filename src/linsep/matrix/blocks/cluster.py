"""Blocks that lie on the workers of a Dask cluster.

Each worker thread has one share of the blocks, and a pass is one task for each share. Nothing is
scattered, so Dask can work out again whatever a lost worker held.
"""

import copy
import itertools
import threading
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from linsep.matrix.blocks.memory import Blocks, fold_share, map_share, merge_folds

Item = TypeVar("Item")
Result = TypeVar("Result")
Total = TypeVar("Total")

_FAN = 4  # how many results one task, or the client, adds up
_SENDS_PER_RELEASE, _IDLE_SECONDS = 5, 1.0


class _Tasks:
    """Sends tasks in as few messages as it can, as Dask's client pauses for 10 ms after each."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._lock = threading.RLock()  # several fits can use the same data at once
        self._tidying: threading.Timer | None = None
        self._n_sent = 0
        self._unsent: dict[str, Any] = {}
        self._futures: dict[Any, Any] = {}
        self._handles: weakref.WeakValueDictionary[Any, _Handle] = weakref.WeakValueDictionary()

    def add(self, function: Callable[..., Any], *args: Any) -> "_Handle":
        """Arguments that are handles stand for their tasks' results."""
        from dask.task_spec import Task, TaskRef

        key = f"linsep-{uuid.uuid4().hex}"
        values = (TaskRef(each.key) if isinstance(each, _Handle) else each for each in args)
        with self._lock:
            self._unsent[key] = Task(key, function, *values)
            return self._handles.setdefault(key, _Handle(key))

    def adopt(self, future: Any) -> "_Handle":
        self._futures[future.key] = future
        return self._handles.setdefault(future.key, _Handle(future.key))

    def results(self, handles: list["_Handle"]) -> list[Any]:
        with self._lock:
            if self._unsent:
                self._send()
            futures = [self._futures[each.key] for each in handles]
        results = self._client.gather(futures)
        with self._lock:  # if no more tasks follow, what the last ones left must still be released
            if self._tidying is not None:
                self._tidying.cancel()
            self._tidying = threading.Timer(_IDLE_SECONDS, _tidy, [weakref.ref(self)])
            self._tidying.daemon = True
            self._tidying.start()
        return results

    def release(self) -> None:
        with self._lock:
            if not any(key in self._handles for key in self._unsent):
                self._unsent = {}
                self._futures = {
                    key: each for key, each in self._futures.items() if key in self._handles
                }

    def _send(self) -> None:
        graph, self._unsent = self._unsent, {}
        keys = [key for key in graph if key in self._handles]
        # Weights are part of the graph on purpose: scattered, they could be lost with a worker.
        futures = self._client.get(graph, keys, sync=False)
        # A release is a message too, so it comes after the tasks, and not each time.
        self._futures.update(zip(keys, futures, strict=True))
        self._n_sent += 1
        if self._n_sent % _SENDS_PER_RELEASE == 0:
            self.release()


def _tidy(reference: "weakref.ref[_Tasks]") -> None:
    if (tasks := reference()) is not None:
        tasks.release()


@dataclass(eq=False)
class _Handle:
    """The cluster keeps a task's result for as long as this lives."""

    key: Any


class ClusterBlocks(Blocks[Item]):
    is_local = False

    def __init__(
        self, tasks: _Tasks, shares: list[_Handle], places: list[Sequence[int]], threads: int = 1
    ) -> None:
        """Each share is a list of items, and `places` has those items' numbers."""
        self._tasks, self._shares, self._places = tasks, shares, places
        self.threads = threads  # for the client's own work on weights

    @classmethod
    def of(
        cls, client: Any, futures: list[Any], places: list[Sequence[int]]
    ) -> "ClusterBlocks[Any]":
        """From a future for each item."""
        tasks = _Tasks(client)
        handles = list(map(tasks.adopt, futures))
        return cls(
            tasks, [tasks.add(_listed, *(handles[at] for at in each)) for each in places], places
        )

    def __len__(self) -> int:
        return sum(map(len, self._places))

    def using(self, threads: int) -> "ClusterBlocks[Item]":
        return ClusterBlocks(self._tasks, self._shares, self._places, threads)

    def can_use(self, other: Blocks[Any]) -> bool:
        return other.is_local or (isinstance(other, ClusterBlocks) and other._tasks is self._tasks)

    def flat_map(self, compute: Callable[..., Iterable[Result]], *args: Any) -> Blocks[Result]:
        shares = self._each(_flat_map_share, (compute,), args)
        counts = self._tasks.results([self._tasks.add(len, share) for share in shares])
        ends = itertools.pairwise([0, *itertools.accumulate(counts)])
        return ClusterBlocks(self._tasks, shares, [range(*each) for each in ends], self.threads)

    def map(self, compute: Callable[..., Result], *args: Any) -> Blocks[Result]:
        shares = self._each(map_share, (compute,), args)
        return ClusterBlocks(self._tasks, shares, self._places, self.threads)

    def gather(self, compute: Callable[..., Result], *args: Any) -> list[Result]:
        shares = self._tasks.results(self._each(map_share, (compute,), args))
        return self._in_order(itertools.chain(*shares))

    def fold(
        self,
        add: Callable[..., Result],
        start: Callable[[], Total],
        merge: Callable[[Total, Total], object],
        *args: Any,
    ) -> tuple[Total, list[Result]]:
        folds = self._each(fold_share, (add, start), args)
        while len(folds) > _FAN:
            firsts = range(0, len(folds), _FAN)
            folds = [self._tasks.add(_merged, merge, *folds[at : at + _FAN]) for at in firsts]
        total, results = _merged(merge, *self._tasks.results(folds))
        return total, self._in_order(results)

    def _in_order(self, results: Iterable[Result]) -> list[Result]:
        by_place = dict(zip(itertools.chain(*self._places), results, strict=True))
        return [by_place[place] for place in range(len(by_place))]

    def _each(
        self, work: Callable[..., Any], functions: tuple[Any, ...], args: Sequence[Any]
    ) -> list[_Handle]:
        """A task for each share, which gives `work(*functions, calls)`."""
        aligned = {
            at: self._shares_of(each) for at, each in enumerate(args) if isinstance(each, Blocks)
        }
        common = [None if at in aligned else each for at, each in enumerate(args)]
        job: Any = _Job(work, functions, common, list(aligned))
        if len(self._shares) > _FAN:  # sent once, for the workers to pass on
            job = self._tasks.add(copy.copy, job)
        rows = zip(self._shares, *aligned.values(), strict=True)
        return [self._tasks.add(_run, job, *shares) for shares in rows]

    def _shares_of(self, other: Blocks[Any]) -> list[Any]:
        if isinstance(other, ClusterBlocks):
            return other._shares
        return [[other.items[at] for at in each] for each in self._places]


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


def _flat_map_share(compute: Callable[..., Any], calls: Iterable[Sequence[Any]]) -> list[Any]:
    return [result for each in calls for result in compute(*each)]


def _listed(*items: Item) -> list[Item]:
    return list(items)


def _merged(merge: Callable[..., object], *folds: tuple[Any, list[Any]]) -> tuple[Any, Any]:
    # Dask may run a task twice, so its inputs must not change.
    return merge_folds(merge, [(copy.deepcopy(total), results) for total, results in folds])


def worker_threads(client: Any) -> list[str]:
    """A worker's address for each of its threads. It waits until there is a worker."""
    if not client.nthreads():
        warnings.warn("The cluster has no workers yet. Waiting for one.", stacklevel=2)
        client.wait_for_workers(1)
    return [address for address, count in sorted(client.nthreads().items()) for _ in range(count)]
