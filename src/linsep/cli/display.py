"""What the terminal shows: results on standard output, progress and notes on standard error."""

import json
import math
import sys
import time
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

    _bar: ClassVar[Progress | None] = None

    def __enter__(self) -> Self:
        self._has_said_compiling = False
        self._task, self._task_started = "", 0.0
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    @classmethod
    def clear(cls) -> None:
        bar, cls._bar = cls._bar, None
        if bar is not None:
            bar.stop()

    def compiling(self) -> None:
        if not self._has_said_compiling:
            self._has_said_compiling = True
            say("Compiling for this processor, which takes some seconds. Later runs use the cache.")

    def advanced(self, task: str, fraction: float | None, detail: str) -> None:
        if task != self._task:
            self._task, self._task_started = task, time.monotonic()
            self.clear()
        if time.monotonic() - self._task_started < _QUIET_SECONDS or not sys.stderr.isatty():
            return
        if (bar := StatusDisplay._bar) is None:
            bar = StatusDisplay._bar = Progress(
                *(TextColumn(task), BarColumn(), TimeElapsedColumn()),
                TextColumn("{task.description}", markup=False),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            bar.add_task("", total=None if fraction is None else 1)
            bar.start()
        bar.update(bar.task_ids[0], description=detail, completed=fraction)
