"""Dask's arrays, frames and bags as `Parts`, and results as Dask collections."""

import contextlib
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from linsep.encoding.inputs import materialised
from linsep.encoding.parts import Parts, count_rows
from linsep.matrix.blocks.cluster import ClusterBlocks, worker_threads
from linsep.matrix.blocks.disk import new_shelf
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.threads import split_evenly


def is_dask(X: Any) -> bool:
    return type(X).__module__.startswith("dask") and (hasattr(type(X), "ndim") or _is_bag(X))


def _is_bag(X: Any) -> bool:
    return type(X).__module__.startswith("dask.bag") and hasattr(X, "npartitions")


def from_dask(X: Any, *columns: Any) -> list[Any]:
    """X as `Parts`, and then each of `columns`: in the same parts where Dask has them alike.

    With a Dask client the parts stay on its workers. Without one they go to temporary files.
    """
    results = [_chunked_like(X, each) for each in columns]
    joint = [at for at, each in enumerate(results) if _is_partitioned_like(X, each)]
    collections = [X, *(results[at] for at in joint)]
    client, partitions = _client_for(X), _zipped_partitions(collections)
    blocks = _on_disk(partitions) if client is None else _on_cluster(client, partitions, X)
    if all(map(_has_known_chunks, collections)):
        sizes = [list(each.chunks[0]) for each in collections]
    else:
        sizes = np.transpose(blocks.gather(lambda block: list(map(count_rows, block)))).tolist()
    if not sum(sizes[0]):
        raise ValueError("X has no rows.")
    for place, at in enumerate(joint, 1):
        results[at] = Parts(blocks.map(operator.itemgetter(place)), sizes[place])
    others = (np.asarray(from_dask(each)[0]) if is_dask(each) else each for each in results)
    return [Parts(blocks, sizes[0], finish=lambda block: _plain(block[0])), *others]


def in_memory(X: Any, *columns: Any) -> list[Any]:
    """X and its columns, for a job that needs all rows at hand. Dask computes them together."""
    if not is_dask(X):
        return [materialised(X), *columns]
    parts, *others = from_dask(X, *columns)
    pieces = parts.gather(lambda part: part)
    if _is_bag(X):
        X = list(itertools.chain.from_iterable(pieces))
    elif _is_frame(X):
        X = sys.modules["pandas"].concat(pieces)
    else:
        X = (
            scipy.sparse.vstack(pieces)
            if scipy.sparse.issparse(pieces[0])
            else np.concatenate(pieces)
        )
    return [X, *(np.asarray(each) if isinstance(each, Parts) else each for each in others)]


def map_partitions(X: Any, compute: Callable[[Any], Any], empty: Any, names: Any) -> Any:
    """`compute(partition)`, lazily and in X's kind of collection.

    `empty` is the result for no rows, and `names` are for its columns, if it has any.
    """
    import dask
    import dask.array

    def on_array(partition: Any) -> Any:
        return compute(_plain(partition)) if count_rows(partition) else empty

    def on_frame(partition: Any) -> Any:
        import pandas as pd

        if empty.ndim == 1:
            return pd.Series(
                on_array(partition),
                partition.index,
                empty.dtype if empty.dtype.kind in "biuf" else object,
            )
        return pd.DataFrame(on_array(partition), partition.index, names)

    if _is_bag(X):
        return X.map_partitions(lambda rows: on_array(list(rows)).tolist())
    if _is_frame(X):
        return X.map_partitions(on_frame, meta=on_frame(X._meta))
    job = dask.delayed(on_array)
    pieces = [
        dask.array.from_delayed(job(partition), (size, *empty.shape[1:]), meta=empty)
        for partition, size in zip(_partitions(X), X.chunks[0], strict=True)
    ]
    return dask.array.concatenate(pieces)


def _is_frame(collection: Any) -> bool:
    """Or a series, or a bag. The class is asked, as a frame's columns are attributes too."""
    return hasattr(type(collection), "map_partitions")


def _has_known_chunks(values: Any) -> bool:
    return is_dask(values) and not _is_frame(values) and not np.isnan(values.shape[0])


def _chunked_like(X: Any, values: Any) -> Any:
    can_rechunk = _has_known_chunks(X) and _has_known_chunks(values) and len(values) == len(X)
    return values.rechunk({0: X.chunks[0]}) if can_rechunk else values


def _is_partitioned_like(X: Any, values: Any) -> bool:
    if not is_dask(values):
        return False
    if _is_frame(X) and _is_frame(values):
        return X.npartitions == values.npartitions
    return len(_partitions(X)) == len(_partitions(values))


def _partitions(collection: Any) -> list[Any]:
    if _is_frame(collection):
        return _in_fixed_order(collection.to_delayed())
    whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    # Without optimising, shared keys stay shared.
    return _in_fixed_order(list(whole_rows.to_delayed(optimize_graph=False).flat))


def _in_fixed_order(partitions: list[Any]) -> list[Any]:
    """Dask's shuffle on disk orders rows as its tasks happen to finish, and X and y can each have a
    copy of it. Here each of those tasks waits for the one before, so that all copies agree.
    """
    from dask.delayed import Delayed

    graph = partitions[0].dask
    keys = sorted(
        key for key in graph if isinstance(key, tuple) and key[0].startswith("shuffle-partition-")
    )
    if not keys:
        return partitions
    graph = dict(graph)
    for earlier, key in itertools.pairwise(keys):
        if earlier[0] == key[0]:
            graph[key] = (_after, earlier, graph[key])
    return [Delayed(each.key, graph) for each in partitions]


def _after(_: Any, result: Any) -> Any:
    return result


def _zipped_partitions(collections: list[Any]) -> list[Any]:
    """For each partition, a delayed tuple with that of each collection."""
    import dask

    first, *others = collections
    # Frames go in one expression, which Dask then optimises as one.
    if all(_is_frame(each) and not _is_bag(each) for each in collections):
        settings = {"enforce_metadata": False, "align_dataframes": False}
        return _partitions(first.map_partitions(_packed, *others, meta=(None, object), **settings))
    return [
        dask.delayed(_packed)(*each) for each in zip(*map(_partitions, collections), strict=True)
    ]


def _packed(*partitions: Any) -> tuple[Any, ...]:
    return partitions


def _plain(partition: Any) -> Any:
    """The `sparse` package's arrays, which Dask prefers, as SciPy's."""
    return partition.to_scipy_sparse() if hasattr(type(partition), "to_scipy_sparse") else partition


def has_client(X: Any) -> bool:
    return _client_for(X) is not None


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


def _on_disk(partitions: list[Any]) -> Blocks[Any]:
    import dask

    with new_shelf() as shelf:
        tickets: dict[int, Any] = {}

        def put(partition: Any, place: int) -> None:
            tickets[place] = shelf.put(partition)

        tasks = [dask.delayed(put)(each, at) for at, each in enumerate(partitions)]
        dask.compute(*tasks, scheduler="threads")
        return shelf.blocks([tickets[at] for at in range(len(tasks))], threads=1)


def _on_cluster(client: Any, partitions: list[Any], X: Any) -> Blocks[Any]:
    from distributed import futures_of

    threads = worker_threads(client)
    if futures_of(X):  # it lies on the workers already, and stays where it is
        futures = client.compute(partitions)
        return ClusterBlocks.of(client, futures, _by_worker(client, futures, threads))
    # Fixed shares, so that a rerun adds up the same rows in the same order.
    shares, futures = split_evenly(len(partitions), len(threads)), []
    for share, worker in zip(shares, threads, strict=False):
        own = partitions[share.start : share.stop]
        futures += client.compute(own, workers=[worker], allow_other_workers=True)
    return ClusterBlocks.of(client, futures, [*shares])


def _by_worker(client: Any, futures: list[Any], threads: list[str]) -> list[Sequence[int]]:
    from distributed import wait

    wait(futures)
    holders, held = client.who_has(futures), defaultdict(list)
    for place, future in enumerate(futures):
        held[min(holders.get(future.key) or [""])].append(place)
    return [
        places[share.start : share.stop]
        for worker, places in held.items()
        for share in split_evenly(len(places), threads.count(worker))
    ]
