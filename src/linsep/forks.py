"""Runs work in a fresh interpreter, for a forked process.

A fork has none of its parent's threads, so Polars would wait for them for ever.
"""

import contextlib
import os
import pickle
import sys
import threading
from collections.abc import Callable
from typing import Any


class _Deputy:
    """It starts on first use, and ends with its process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: Any = None

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        with self._lock:
            # An interrupted call leaves no connection, as its answer would go to the next one.
            connection, self._connection = self._connection or self._start(), None
            connection.send((os.getcwd(), pickle.dumps((function, args))))  # noqa: PTH109
            result, error = connection.recv()
            self._connection = connection
        if error is not None:
            raise error
        return result

    def _start(self) -> Any:
        import subprocess
        from multiprocessing import Pipe

        ours, theirs = Pipe()
        code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import _serve; "
        code += f"_serve({theirs.fileno()})"
        self._process = subprocess.Popen([sys.executable, "-c", code], pass_fds=[theirs.fileno()])
        theirs.close()
        return ours


def _serve(descriptor: int) -> None:
    from multiprocessing.connection import Connection

    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            folder, job = connection.recv()
            try:
                os.chdir(folder)
                function, args = pickle.loads(job)
                answer: Any = function(*args), None
            except Exception as error:
                answer = None, error
            connection.send(answer)


deputy: _Deputy | None = None  # only where one is needed


def _after_fork() -> None:
    global deputy
    deputy = _Deputy() if "polars" in sys.modules else None


# A worker of multiprocessing may import this only after its fork.
if "multiprocessing.popen_fork" in sys.modules and sys.modules["multiprocessing"].parent_process():
    _after_fork()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
