"""Writes files so that a failure or Ctrl-C leaves any older one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_partial_files: set[Path] = set()


def check_output(path: str | Path, inputs: list[str | Path | None]) -> None:
    """Refuse, before any work is done, a path that cannot be written or is one of the inputs."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise ValueError(f"{path} cannot be written, as there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"{path} cannot be written: permission denied.")
    if path.is_file():  # Windows would refuse to replace a file that Excel has open
        path.open("ab").close()
    for each in inputs:
        if each is not None and _is_same_file(path, each):
            raise ValueError(f"{path} is also an input or another output. Choose another name.")


def _is_same_file(path: Path, other: str | Path) -> bool:
    with suppress(OSError):  # one of them may not exist yet
        own, theirs = path.stat(), os.fstat(0) if other == "-" else Path(other).stat()
        # Some network drives give all files one number, or a file a new number each time.
        if own.st_ino and _identity(own) == _identity(theirs):
            return True
    return path.resolve() == Path(other).resolve()


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A path to write to, with the same suffix, that takes the place of `path` on success."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
        yield Path(path)
        return
    target = Path(path).resolve()  # through links, so that they stay links
    partial = target.with_name(f".{uuid.uuid4().hex[:12]}.partial{Path(path).suffix}")
    try:
        _partial_files.add(partial)
        partial.touch()
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename is None or Path(error.filename) == partial:
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
        _partial_files.discard(partial)


def remove_partial_files() -> None:
    """For a process that is about to end without unwinding."""
    for path in list(_partial_files):
        with suppress(OSError):
            path.unlink()
