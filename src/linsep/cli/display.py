"""What the terminal shows: results on standard output, progress and notes on standard error."""

import json
import math
import sys
import threading
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 0.5  # a job that ends sooner shows no bar


def printable(text: object) -> str:
    """Users' text, with control characters spelled out so that they cannot steer the terminal."""
    return "".join(
        repr(each)[1:-1] if each < " " or "\x7f" <= each <= "\x9f" else each for each in str(text)
    )


def say(note: str) -> None:
    StatusDisplay.clear()
    print(printable(note), file=sys.stderr)


def show(*lines: str) -> None:
    StatusDisplay.clear()
    print(*lines, sep="\n")


def show_json(result: dict[str, Any]) -> None:
    show(json.dumps(_plain(result)))


def _plain(value: Any) -> Any:
    """As JSON holds it: lists for arrays, and null for what is not finite."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def aligned(rows: Iterable[Sequence[object]], left: int = 1) -> list[str]:
    """Rows as lines. The first `left` columns are set to the left, and the rest to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < left else space + cell

    return ["  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in cells]


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class StatusDisplay:
    """Says once that kernels are compiling, and shows a bar for long work in a terminal."""

    _current: ClassVar["StatusDisplay | None"] = None

    def __enter__(self) -> Self:
        self._lock = threading.RLock()
        self._is_terminal = sys.stderr.isatty()  # asked now, as a bar replaces the stream
        self._has_said_compiling = False
        self._latest: tuple[str, float | None, str] | None = None
        self._bar: Progress | None = None
        self._timer: threading.Timer | None = None
        StatusDisplay._current = self
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
        StatusDisplay._current = None

    @classmethod
    def clear(cls) -> None:
        """Take the bar away until work reports again."""
        if (display := cls._current) is None:
            return
        with display._lock:
            if display._timer is not None:
                display._timer.cancel()
            if display._bar is not None:
                display._bar.stop()
            display._latest = display._bar = display._timer = None

    def compiling(self) -> None:
        if not self._has_said_compiling:
            self._has_said_compiling, latest = True, self._latest
            say("Compiling for this processor, which takes some seconds. Later runs use the cache.")
            self.advanced(*latest or ("Compiling", None, ""))

    def advanced(self, task: str, fraction: float | None, detail: str) -> None:
        if not self._is_terminal:
            return
        with self._lock:
            self._latest = task, fraction, detail
            if self._bar is not None:
                self._draw()
            elif self._timer is None:  # a timer, as one step of the work can be long
                self._timer = threading.Timer(_QUIET_SECONDS, self._draw)
                self._timer.daemon = True
                self._timer.start()

    def _draw(self) -> None:
        with self._lock:
            if self._latest is None:
                return
            task, fraction, detail = self._latest
            if self._bar is None:
                self._bar = Progress(
                    *(TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()),
                    TextColumn("{task.fields[detail]}", markup=False),
                    console=Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                )
                self._bar.start()
            shown = [(each.description, each.total is None) for each in self._bar.tasks]
            if shown != [(task, fraction is None)]:
                for earlier in self._bar.task_ids:
                    self._bar.remove_task(earlier)
                self._bar.add_task(task, total=None if fraction is None else 1, detail=detail)
            self._bar.update(self._bar.task_ids[0], completed=fraction, detail=detail)
