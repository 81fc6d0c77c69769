"""The thread pool. Kernels release the GIL, so plain threads use every core."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _usable_cores() -> int:
    return int(cpu_count())  # respects affinity masks and container quotas


def thread_count(n_jobs: int | None) -> int:
    """How many threads `n_jobs` asks for: None is every core, and -2 is all but one."""
    if n_jobs is None:
        return _usable_cores()
    return n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)


def split_evenly(count: int, parts: int) -> list[range]:
    """`range(count)` as at most `parts` consecutive ranges, and at least one."""
    parts = max(1, min(parts, count))
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


@functools.cache
def _pool() -> ThreadPoolExecutor:
    # Threads start only as they are needed, so the limit is only a ceiling.
    return ThreadPoolExecutor(max_workers=512, thread_name_prefix="linsep")


def run_each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work(item)` for every item at once, the first on the calling thread."""
    if len(items) == 1:
        return [work(items[0])]
    futures = [_pool().submit(work, item) for item in items[1:]]
    try:
        return [work(items[0]), *(future.result() for future in futures)]
    except BaseException:
        wait(futures)  # they may still be writing to the caller's arrays
        raise


def run_all(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`work(item)` for every item, in order, with each thread taking a consecutive share."""
    shares = run_each(
        lambda share: [work(items[index]) for index in share], split_evenly(len(items), threads)
    )
    return [result for share in shares for result in share]


class _BlasLimit:
    """Counts the fits that need BLAS held to one thread, as the setting is process-wide."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.restore = ExitStack()
        # threadpoolctl lets only the thread that set a limit lift it.
        self.keeper = ThreadPoolExecutor(1, thread_name_prefix="linsep-blas")


_blas_limit = _BlasLimit()
_controller = functools.cache(ThreadpoolController)


def _hold_blas(restore: ExitStack) -> None:
    restore.enter_context(_controller().limit(limits=1, user_api="blas"))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS on its caller's thread. Its own idle threads would spin against ours."""
    limit = _blas_limit
    with limit.lock:
        if limit.holders == 0:
            limit.keeper.submit(_hold_blas, limit.restore).result()
        limit.holders += 1
    try:
        yield
    finally:
        with limit.lock:
            limit.holders -= 1
            if limit.holders == 0:
                limit.keeper.submit(limit.restore.close).result()


def _forget_parent_threads() -> None:
    global _blas_limit
    _pool.cache_clear()
    _blas_limit = _BlasLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent_threads)
