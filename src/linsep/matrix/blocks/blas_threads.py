"""Holds BLAS to one thread during a fit."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from linsep.matrix.blocks.threads import Helper, job_setting


class _BlasLimit:
    """Counts the fits that need BLAS held to one thread, as OpenBLAS has one setting for all."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.restore = ExitStack()

    @functools.cached_property
    def keeper(self) -> Helper:
        """threadpoolctl lets only the thread that set a limit lift it."""
        return Helper()


_blas_limit = _BlasLimit()
_controller = functools.cache(ThreadpoolController)


@functools.cache
def _limited_by_thread() -> Any:
    """The builds on OpenMP, in which a limit holds only for the thread that sets it."""
    return _controller().select(user_api="blas").select(threading_layer=["openmp", "intel", "gnu"])


def _with_own_limit(work: Callable[[], Any]) -> Any:
    with _limited_by_thread().limit(limits=1):
        return work()


def _hold_blas(restore: ExitStack) -> None:
    restore.enter_context(_controller().limit(limits=1, user_api="blas"))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS on its caller's thread. Its own idle threads would spin against ours."""
    limit = _blas_limit
    with limit.lock:
        if limit.holders == 0:
            limit.keeper.call(_hold_blas, limit.restore)
        limit.holders += 1
    try:
        with ExitStack() as stack:
            if len(_limited_by_thread()):
                stack.enter_context(_limited_by_thread().limit(limits=1))
                stack.callback(job_setting.reset, job_setting.set(_with_own_limit))
            yield
    finally:
        with limit.lock:
            limit.holders -= 1
            if limit.holders == 0:
                limit.keeper.call(ExitStack.close, limit.restore)


def _forget_parent_threads() -> None:
    global _blas_limit
    _blas_limit = _BlasLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent_threads)
