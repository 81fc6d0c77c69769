"""The files that one or several paths, patterns or folders stand for."""

import glob
import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

Paths = str | Path | Sequence[str | Path]
SAMPLE_PREFIX = "sample:"
# What Spark, Dask and Windows leave beside data.
_MARKER = re.compile(
    r"\.|_(SUCCESS|(common_)?metadata|started|committed|temporary|_MACOSX)|Thumbs\.db|desktop\.ini"
)
_TABLE_SUFFIXES = {".parquet", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx", ".arff"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Location(NamedTuple):
    name: str  # of a file or a folder of texts
    partitions: dict[str, str | None]  # the columns that folders such as town=Oslo stand for

    @property
    def is_file(self) -> bool:
        return self.name != "-" and not self.name.startswith(SAMPLE_PREFIX)


def expand(paths: Paths, has_texts: bool = False, is_training: bool = True) -> list[Location]:
    names = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    found = [each for name in names for each in _expand(os.fsdecode(name), has_texts)]
    if not found:
        raise ValueError("No file was given.")
    uses = Counter(Path(name).resolve() for name, _ in found)
    for name in [name for name, _ in found if uses[Path(name).resolve()] > 1][:1]:
        raise ValueError(f"{name} is given twice, so its rows would count twice.")
    # A shell expands a pattern before we see it. A folder that all files share tells nothing.
    above = [_partitions(Path(name)) for name, _ in found]
    keys = [key for key in above[0] if all(key in each for each in above)]
    keys = [key for key in keys if not is_training or len({each[key] for each in above}) > 1]
    return [
        each._replace(partitions={key: own[key] for key in keys} | each.partitions)
        for each, own in zip(found, above, strict=True)
    ]


def _expand(name: str, has_texts: bool) -> list[Location]:
    """A file that exists is taken as it is, even if its name looks like a pattern."""
    if (root := Path(name)).is_dir():
        if not (files := files_under(root)):
            raise ValueError(f"The folder {name} has no files.")
        if _are_texts([each.relative_to(root) for each in files], has_texts):
            return [Location(name, {})]
        labels = {
            each.with_name(f"y{each.name[1:]}")
            for each in files
            if re.fullmatch(r"[xX].*\.npy", each.name)
        }
        files = [each for each in files if each not in labels]
    elif glob.escape(name) == name or root.exists():
        return [Location(name, {})]
    else:
        matches = map(Path, sorted(glob.glob(name, recursive=True)))  # noqa: PTH207 (it may be absolute)
        if not (
            files := [each for each in matches if each.is_file() and _may_hold_data(each.name)]
        ):
            raise ValueError(f"No file matches {name}.")
        root = Path(*itertools.takewhile(lambda part: glob.escape(part) == part, root.parts))
    return [Location(str(each), _partitions(each.relative_to(root))) for each in files]


def files_under(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = filter(_may_hold_data, folders)
        found += (Path(parent, name) for name in names if _may_hold_data(name))
    return sorted(found, key=str)


def _may_hold_data(name: str) -> bool:
    return not _MARKER.match(name)


def _are_texts(files: list[Path], has_texts: bool) -> bool:
    """Otherwise they are parts of a table."""
    inner = [each for each in files if len(each.parts) > 1 or has_texts]
    suffixes = {suffix.lower() for each in inner for suffix in each.suffixes}
    return bool(inner) and not (suffixes & _TABLE_SUFFIXES or any(map(_is_part, inner)))


def _is_part(path: Path) -> bool:
    return bool(_partitions(path) or re.match(r"part-\d", path.name))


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
