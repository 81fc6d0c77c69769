"""Warnings that a caller can take aside on its own thread. Python's filters are process-wide."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)


def warn(warning: Warning, stacklevel: int = 1) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(warning, stacklevel=stacklevel + 1)
    else:
        collected.append(warning)


def warn_unconverged(message: str, stacklevel: int) -> None:
    from sklearn.exceptions import ConvergenceWarning  # which is slow to import

    warn(ConvergenceWarning(message), stacklevel + 1)


@contextmanager
def collecting() -> Iterator[list[Warning]]:
    """What `warn` is given inside goes to this list instead."""
    token = _collected.set(collected := list[Warning]())
    try:
        yield collected
    finally:
        _collected.reset(token)
