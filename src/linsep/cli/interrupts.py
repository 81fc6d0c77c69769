"""Ends the process promptly and quietly after Ctrl-C or SIGTERM, whatever it is busy with.

Usually `KeyboardInterrupt` does that. But a library can be in one long call, or can swallow the
exception or turn it into another, as the compiler does.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from linsep.cli.display import StatusDisplay
from linsep.output import remove_partial_files

INTERRUPTED = 130
_GRACE_SECONDS = 0.25  # for the work to unwind by itself


@contextmanager
def ending_on_signals() -> Iterator[None]:
    pressed = threading.Event()
    # Python writes each signal here at once, even while the main thread cannot run its handler.
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def watch() -> None:
        while received := reader.recv(1):
            if received[0] == signal.SIGTERM:
                _end(128 + signal.SIGTERM)
            if received[0] == signal.SIGINT:
                pressed.set()
                time.sleep(_GRACE_SECONDS)
                _end()

    usual_hook = sys.unraisablehook
    sys.unraisablehook = lambda event: (
        _end() if event.exc_type is KeyboardInterrupt else usual_hook(event)
    )
    signal.set_wakeup_fd(writer.fileno())
    usual_handler = signal.signal(signal.SIGTERM, lambda *_: None)  # so that the watcher hears it
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual_handler)
        signal.set_wakeup_fd(-1)
        writer.close()
        while watcher.is_alive() and not pressed.is_set():  # it may not have read the signal yet
            watcher.join(0.01)
        if pressed.is_set():
            _end()
        reader.close()


def _end(status: int = INTERRUPTED) -> NoReturn:
    StatusDisplay.clear()
    remove_partial_files()
    os._exit(status)  # Python's own exit would wait for the work
