"""Lets a front end watch long work without the work knowing about front ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Listener(Protocol):
    def compiling(self) -> None:
        """A kernel is not in the cache and is about to be compiled."""

    def advanced(self, task: str, fraction: float | None, detail: str) -> None:
        """`task` has come `fraction` of the way, or an unknown part of it."""


# Shared by all threads, because kernels compile on whichever thread first needs them.
_listeners: list[Listener] = []
_is_muted = ContextVar("is_muted", default=False)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def muted() -> Iterator[None]:
    """For work inside other work, on this thread: only the outer task is shown."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def report_compiling() -> None:
    for listener in _listeners:
        listener.compiling()


def report(task: str, fraction: float | None, detail: str = "") -> None:
    if not _is_muted.get():
        for listener in _listeners:
            listener.advanced(task, fraction, detail)
