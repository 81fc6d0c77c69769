"""Dask's arrays and frames as `Parts`, and results as Dask arrays."""

import contextlib
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linsep.encoding.parts import Parts, count_rows
from linsep.matrix.blocks import Blocks
from linsep.matrix.cluster import ClusterBlocks, worker_threads
from linsep.matrix.disk import new_shelf
from linsep.matrix.threads import split_evenly


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def from_dask(X: Any, **columns: Any) -> list[Any]:
    """X as `Parts`, and then each of `columns`: those of Dask in the same parts, others as given.

    With a Dask client the parts stay on its workers. Without one they go to temporary files.
    """
    client = _client_for(X)
    placement = _Disk() if client is None else _Cluster(client, X)
    rows = _as_parts(X, placement)
    if not len(rows):
        raise ValueError("X has no rows.")
    others = []
    for name, values in columns.items():
        if is_dask(values):
            is_alike = len(_partitions(values)) == len(rows.sizes)
            parts = _as_parts(values, placement) if is_alike else None
            if parts is None or parts.sizes != rows.sizes:
                parts = _as_parts(_in_chunks(values, rows.sizes, name), placement)
            values = parts
        others.append(values)
    return [rows, *others]


def map_partitions(X: Any, compute: Callable[[Any], Any], empty: Any) -> Any:
    """A lazy Dask array of `compute(partition)`. `empty` is the result for no rows."""
    import dask
    import dask.array

    if _is_frame(X):
        return X.map_partitions(_Job(compute, empty), meta=empty, enforce_metadata=False)
    job = dask.delayed(_Job(compute, empty), traverse=False)
    pieces = [
        dask.array.from_delayed(job(partition), (size, *empty.shape[1:]), meta=empty)
        for partition, size in zip(_partitions(X), X.chunks[0], strict=True)
    ]
    return dask.array.concatenate(pieces)


class _Job:
    def __init__(self, compute: Callable[[Any], Any], empty: Any) -> None:
        self._compute, self._empty = compute, empty

    def __call__(self, partition: Any) -> Any:
        return self._compute(_plain(partition)) if count_rows(partition) else self._empty


def _client_for(X: Any) -> Any:
    """The client that holds X, or else the default one. None is ever started here."""
    if (distributed := sys.modules.get("distributed")) is None:
        return None
    for future in distributed.futures_of(X)[:1]:
        if future.client is not None:
            return future.client
    with contextlib.suppress(ValueError):
        return distributed.default_client()
    return None


def _is_frame(collection: Any) -> bool:
    """Or a series. The class is asked, as a frame's columns are attributes too."""
    return hasattr(type(collection), "map_partitions")


def _partitions(collection: Any) -> list[Any]:
    if _is_frame(collection):
        return collection.to_delayed()
    whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    return list(whole_rows.to_delayed().flat)


def _in_chunks(values: Any, sizes: list[int], name: str) -> Any:
    array = values.to_dask_array(lengths=True) if _is_frame(values) else values
    if np.isnan(array.shape[0]):
        array = array.copy().compute_chunk_sizes()
    if array.shape[0] != sum(sizes):
        raise ValueError(f"X has {sum(sizes):,} rows, but {name} has {array.shape[0]:,}.")
    return array.rechunk({0: tuple(sizes)})


def _as_parts(collection: Any, placement: "_Disk | _Cluster") -> Parts:
    blocks = placement.compute(collection)
    sizes: Any = [np.nan] if _is_frame(collection) else collection.chunks[0]
    is_known = not np.isnan(sizes).any()
    return Parts(blocks, list(sizes) if is_known else blocks.gather(count_rows), finish=_plain)


def _plain(partition: Any) -> Any:
    """The `sparse` package's arrays, which Dask prefers, as SciPy's."""
    return partition.to_scipy_sparse() if hasattr(partition, "to_scipy_sparse") else partition


class _Disk:
    def compute(self, collection: Any) -> Blocks[Any]:
        import dask

        with new_shelf() as shelf:
            tickets: dict[int, Any] = {}

            def put(partition: Any, place: int) -> None:
                tickets[place] = shelf.put(partition)

            tasks = [dask.delayed(put)(each, at) for at, each in enumerate(_partitions(collection))]
            dask.compute(*tasks, scheduler="threads")
            return shelf.blocks([tickets[at] for at in range(len(tasks))], threads=1)


class _Cluster:
    """Shares out the partitions of one collection, and then those of others alike."""

    def __init__(self, client: Any, X: Any) -> None:
        from distributed import futures_of

        self._client, self._threads = client, worker_threads(client)
        self._is_persisted = bool(futures_of(X))
        self._places: list[Sequence[int]] = []
        self._last: ClusterBlocks[Any] | None = None

    def compute(self, collection: Any) -> Blocks[Any]:
        partitions = _partitions(collection)
        if self._is_persisted:
            futures = self._client.compute(partitions)
            self._places = self._places or self._by_worker(futures)
        else:
            futures = self._in_fixed_shares(partitions)
        self._last = ClusterBlocks.of(self._client, futures, self._places, beside=self._last)
        return self._last

    def _in_fixed_shares(self, partitions: list[Any]) -> list[Any]:
        """So that a rerun adds up the same rows in the same order."""
        self._places, futures = [*split_evenly(len(partitions), len(self._threads))], []
        for share, worker in zip(self._places, self._threads, strict=False):
            own = [partitions[at] for at in share]
            futures += self._client.compute(own, workers=[worker], allow_other_workers=True)
        return futures

    def _by_worker(self, futures: list[Any]) -> list[Sequence[int]]:
        from distributed import wait

        wait(futures)
        holders, held = self._client.who_has(futures), defaultdict(list)
        for place, future in enumerate(futures):
            held[min(holders.get(future.key) or [""])].append(place)
        return [
            places[share.start : share.stop]
            for worker, places in held.items()
            for share in split_evenly(len(places), self._threads.count(worker))
        ]
