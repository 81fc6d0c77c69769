"""The files that one or several paths, patterns or folders stand for."""

import glob
import itertools
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

Paths = str | Path | Sequence[str | Path]
SAMPLE_PREFIX = "sample:"
# What Spark, Dask and Windows leave beside data.
_MARKERS = (
    "_SUCCESS",
    "_metadata",
    "_common_metadata",
    "_started",
    "_committed",
    "_temporary",
    "__MACOSX",
    "Thumbs.db",
    "desktop.ini",
)
_TABLE_SUFFIXES = {".parquet", ".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".arff"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Location(NamedTuple):
    name: str  # of a file or a folder of texts
    partitions: dict[str, str | None]  # the columns that folders such as town=Oslo stand for

    @property
    def is_file(self) -> bool:
        return self.name != "-" and not self.name.startswith(SAMPLE_PREFIX)


def expand(paths: Paths, has_texts: bool = False) -> list[Location]:
    """A file that exists is taken as it is, even if its name looks like a pattern."""
    found: list[Location] = []
    for name in map(
        os.fsdecode, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    ):
        if (root := Path(name)).is_dir():
            files = files_under(root)
            if files and _are_texts([each.relative_to(root) for each in files], has_texts):
                files = [root]
        elif glob.escape(name) == name or root.exists():
            found.append(Location(name, {}))
            continue
        else:
            matches = map(Path, glob.glob(name, recursive=True))  # noqa: PTH207 (it may be absolute)
            files = sorted(
                (each for each in matches if each.is_file() and _may_hold_data(each.name)), key=str
            )
            root = Path(*itertools.takewhile(lambda part: glob.escape(part) == part, root.parts))
        if not files:
            raise ValueError(
                f"The folder {name} has no files."
                if Path(name).is_dir()
                else f"No file matches {name}."
            )
        found += (Location(str(each), _partitions(each.relative_to(root))) for each in files)
    if not found:
        raise ValueError("No file was given.")
    uses = Counter(Path(name).resolve() for name, _ in found)
    for name in [name for name, _ in found if uses[Path(name).resolve()] > 1][:1]:
        raise ValueError(f"{name} is given twice, so its rows would count twice.")
    return found


def files_under(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = filter(_may_hold_data, folders)
        found += (Path(parent, name) for name in names if _may_hold_data(name))
    return sorted(found, key=str)


def _may_hold_data(name: str) -> bool:
    return not name.startswith((".", *_MARKERS))


def _are_texts(files: list[Path], has_texts: bool) -> bool:
    """Otherwise they are parts of a table."""
    inner = [each for each in files if len(each.parts) > 1 or has_texts]
    are_parts = (
        _partitions(each) or _TABLE_SUFFIXES & set(map(str.lower, each.suffixes)) for each in inner
    )
    return bool(inner) and not any(are_parts)


def _partitions(path: Path) -> dict[str, str | None]:
    pairs = (part.partition("=") for part in path.parts[:-1])
    return {
        unquote(key): None if value == _HIVE_NULL else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }


def describe(locations: Sequence[Location]) -> str:
    first, more = locations[0].name, len(locations) - 1
    if more:
        return f"{first} and {more:,} more {'file' if more == 1 else 'files'}"
    return "standard input" if first == "-" else first
