"""The files that one or several paths or patterns stand for."""

import glob
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

Paths = str | Path | Sequence[str | Path]
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")  # that Spark and Dask write beside data


def expand(paths: Paths) -> list[str]:
    """A file that exists is taken as it is, even if its name looks like a pattern."""
    names: list[str] = []
    for name in map(
        os.fsdecode, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    ):
        if Path(name).is_dir():
            raise ValueError(f"{name} is a folder. For the files in it, give '{Path(name) / '*'}'.")
        if glob.escape(name) == name or Path(name).exists():
            names.append(name)
            continue
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
        if not (files := sorted(each for each in matches if _may_hold_data(Path(each)))):
            raise ValueError(f"No file matches {name}.")
        names += files
    if not names:
        raise ValueError("No file was given.")
    uses = Counter(Path(name).resolve() for name in names)
    for name in [name for name in names if uses[Path(name).resolve()] > 1][:1]:
        raise ValueError(f"{name} is given twice, so its rows would count twice.")
    return names


def _may_hold_data(path: Path) -> bool:
    return not path.is_dir() and path.name not in _MARKERS


def describe(names: Sequence[str]) -> str:
    more = len(names) - 1
    if list(names) == ["-"]:
        return "standard input"
    return f"{names[0]} and {more:,} more {'file' if more == 1 else 'files'}" if more else names[0]
