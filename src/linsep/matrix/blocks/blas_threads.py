"""Holds BLAS to one thread during a fit."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

from linsep.matrix.blocks.threads import Helper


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
