"""The formats, each a module with `recognises` and `read`, and which of them a file is in."""

import importlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the command line reads the names, and must not load the readers for that
    from linsep.files.request import Batch, Request
    from linsep.files.streams import InputFile

# In the order in which they are tried: each module with its format, and the options that apply.
_FORMATS: list[tuple[str, str, set[str]]] = [
    ("idx", "idx", {"label"}),
    ("parquet", "table", {"label", "keep"}),
    ("workbook", "table", {"label", "keep", "header", "decimal", "sheet"}),
    ("jsonl", "jsonl", {"label", "keep", "decimal"}),
    ("svmlight", "svmlight", set()),
    ("events", "events", {"values"}),
    ("table", "table", {"label", "keep", "header", "decimal", "separator"}),
]
FORMAT_NAMES = sorted({name for _, name, _ in _FORMATS})


def _module(name: str) -> Any:
    return importlib.import_module(f"linsep.files.{name}")


def reader_for(
    file: "InputFile", request: "Request"
) -> Callable[["InputFile", "Request"], Iterator["Batch"]]:
    wanted = request.format or ("events" if request.values else None)
    known = request.like.source if request.like else request.first
    if wanted is None and known and known.format == "events":
        wanted = None if _module("jsonl").recognises(file) else "events"
    candidates = [each for each in _FORMATS if wanted in (None, each[1])]
    kind, name, options = next(
        (each for each in candidates if _module(each[0]).recognises(file)), candidates[-1]
    )
    for option in sorted(set().union(*(each[2] for each in _FORMATS)) - options):
        is_label_first = option == "label" and request.label == "first"  # as it is anyway
        if (
            getattr(request, option) not in (None, ())
            and not is_label_first
            and not request.is_second_file
        ):
            raise file.error(f"--{option} does not apply to this file, which is read as {kind}.")
    if request.like and request.like.is_records and name not in ("events", "jsonl"):
        raise file.error("the model takes named features, so give it events or JSON Lines.")
    if request.like and not request.like.is_records and name == "events":
        raise file.error("the model takes columns, not named features.")
    if request.first and not request.like and name != request.first.format:
        raise file.error(f"its format is {name}, but the first file's is {request.first.format}.")
    request.source.format = name
    return _module(kind).read
