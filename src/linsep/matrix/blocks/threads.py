"""The thread pool. Kernels release the GIL, so plain threads use every core."""

import contextvars
import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# Handing work to a thread costs about as much as this many values.
_VALUES_PER_THREAD = 100_000


# What a helper calls its job through, for settings that each thread has for itself.
job_setting = contextvars.ContextVar[Callable[[Any], Any] | None]("job_setting", default=None)


@functools.cache
def _usable_cores() -> int:
    return int(cpu_count())  # respects affinity masks and container quotas


def thread_count(n_jobs: int | None) -> int:
    """How many threads `n_jobs` asks for: None is every core, and -2 is all but one."""
    if n_jobs is None:
        return _usable_cores()
    return n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)


def useful_threads(n_values: int, threads: int) -> int:
    return max(1, min(threads, n_values // _VALUES_PER_THREAD))


def split_evenly(count: int, parts: int) -> list[range]:
    """`range(count)` as at most `parts` consecutive ranges, and at least one."""
    parts = max(1, min(parts, count))
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


class Helper:
    """A thread that takes one job at a time.

    An executor's future would cost as much as a small job does, and none can be made once the main
    thread has ended.
    """

    def __init__(self, pool: "list[Helper] | None" = None) -> None:
        """After each job it joins `pool`."""
        self.jobs: SimpleQueue[_Job] = SimpleQueue()
        self._pool = pool
        threading.Thread(target=self._serve, name="linsep", daemon=True).start()

    def call(self, work: Callable[[Item], object], item: Item) -> None:
        (job := _Job(work, item, self)).wait()
        if job.error is not None:
            raise job.error

    def _serve(self) -> None:
        while True:
            self.jobs.get().run(self._rest)

    def _rest(self) -> None:
        if self._pool is not None:
            self._pool.append(self)


_idle_helpers: list[Helper] = []


def _idle_helper() -> Helper:
    try:
        return _idle_helpers.pop()
    except IndexError:
        return Helper(_idle_helpers)


class _Job:
    result: Any = None
    error: BaseException | None = None

    def __init__(self, work: Callable[[Item], Any], item: Item, helper: Helper) -> None:
        self._call = functools.partial(work, item)
        if (setting := job_setting.get()) is not None:
            self._call = functools.partial(setting, self._call)
        self._context = contextvars.copy_context()  # it has NumPy's settings for errors
        self._is_done, self._running = False, threading.Lock()
        self._running.acquire()
        helper.jobs.put(self)

    def run(self, then: Callable[[], None]) -> None:
        try:
            self.result = self._context.run(self._call)
        except BaseException as error:
            self.error = error
        then()
        self._is_done = True
        self._running.release()

    def wait(self) -> None:
        # In short waits, as a lock keeps Ctrl-C out on Windows.
        while not (self._is_done or self._running.acquire(timeout=0.1)):
            pass


def run_each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    errors: list[type[BaseException]] | None = None,
) -> list[Result]:
    """`work(item)` for every item at once, the first on the calling thread.

    An error or Ctrl-C is noted in `errors`, which tells long work on the other threads to stop.
    """
    if len(items) == 1:
        return [work(items[0])]
    jobs = [_Job(work, item, _idle_helper()) for item in items[1:]]
    try:
        first = work(items[0])
        for job in jobs:
            job.wait()
            if job.error is not None:
                raise job.error
    except BaseException as error:
        if errors is not None:
            errors.append(type(error))
        for job in jobs:
            job.wait()  # it may still be writing to the caller's arrays
        raise
    return [first, *(job.result for job in jobs)]


def run_all(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`work(item)` for every item, in order, with each thread taking a consecutive share."""
    shares = run_each(
        lambda share: [work(items[index]) for index in share], split_evenly(len(items), threads)
    )
    return [result for share in shares for result in share]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_helpers.clear)
