"""The files that one or several paths or patterns stand for."""

import glob
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

Paths = str | Path | Sequence[str | Path]


def expand(paths: Paths) -> list[str]:
    """A file that exists is taken as it is, even if its name looks like a pattern."""
    names: list[str] = []
    for name in map(str, [paths] if isinstance(paths, str | Path) else paths):
        if glob.escape(name) == name or Path(name).exists():
            names.append(name)
            continue
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
        if not (files := sorted(each for each in matches if not Path(each).is_dir())):
            raise ValueError(f"No file matches {name}.")
        names += files
    if not names:
        raise ValueError("No file was given.")
    uses = Counter(Path(name).resolve() for name in names)
    for name in [name for name in names if uses[Path(name).resolve()] > 1][:1]:
        raise ValueError(f"{name} is given twice, so its rows would count twice.")
    return names


def describe(names: Sequence[str]) -> str:
    more = len(names) - 1
    return f"{names[0]} and {more:,} more {'file' if more == 1 else 'files'}" if more else names[0]
