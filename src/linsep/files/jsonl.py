"""Reads JSON Lines: an object on each line, which is a table's row or holds named features."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from linsep.files.arranging import Heading, arrange, find_label, position_of
from linsep.files.frames import read_grid
from linsep.files.grids import Grid
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile, Lines
from linsep.model.source import Source

Objects = list[dict[str, Any]]


def recognises(file: InputFile) -> bool:
    start = b"".join(file.first_lines()[:1])
    return file.suffix in (".jsonl", ".ndjson", ".json") or bool(re.match(rb'\s*\{\s*["}]', start))


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    heading, names, known = None, list[str](), request.first
    for chunk in file.lines(request.batch_size):
        objects, lines = _parse(chunk, request, file)
        if not objects:
            continue
        keys = _keys_of(objects)
        if request.like:
            is_records = request.like.is_records
        else:
            is_records = (
                _holds_named_features(objects, keys) if known is None else not known.columns
            )
        if is_records:
            yield _as_records(objects, keys, lines, known, request, file)
        elif request.like is None and known is not None:  # later rows may bring new keys
            names = list(dict.fromkeys([*known.columns, *keys]))
            later = replace(request, first=replace(known, columns=names))
            yield _as_table(
                objects, names, lines, arrange(names, len(names), later, file), request, file
            )
        else:
            if heading is None:
                # A key that some training rows lacked may be absent from all of these.
                optional = sorted(request.like.optional) if request.like else []
                names = [*(key for key in optional if position_of(key, keys) is None), *keys]
                heading = arrange(names, len(names), request, file)
            yield _as_table(objects, names, lines, heading, request, file)
        known = request.source


def _parse(chunk: Lines, request: Request, file: InputFile) -> tuple[Objects, Any]:
    objects, lines = [], []
    for line, text in enumerate(chunk.texts, chunk.first):
        if not text.strip():
            request.skip("empty", 1)
            continue
        try:
            parsed = json.loads(text)
            if "\\ud" in text.lower():
                json.dumps(parsed, ensure_ascii=False).encode()  # refuses half a character
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", type(error).__name__)
            raise _not_an_object(text, f" ({cause})", file, line) from None
        if not isinstance(parsed, dict):
            raise _not_an_object(text, "", file, line)
        objects.append(parsed)
        lines.append(line)
    return objects, np.array(lines)


def _not_an_object(text: str, cause: str, file: InputFile, line: int) -> ValueError:
    advice = " For one JSON array, jq -c '.[]' writes such lines." * text.lstrip().startswith("[")
    return file.error(f"each line must be one JSON object, and this is not{cause}.{advice}", line)


def _keys_of(objects: Objects) -> list[str]:
    """In the order of first use, but ending as most objects do: that key may be the label."""
    endings = Counter(next(reversed(each)) for each in objects if each).most_common(1)
    keys = dict.fromkeys(key for each in objects for key in each)
    return sorted(keys, key=lambda key: key == endings[0][0])


def _holds_named_features(objects: Objects, keys: list[str]) -> bool:
    """In a table an absent key is a gap. Among named features it is a 0, and most are absent."""
    is_nested = any(isinstance(value, dict | list) for each in objects for value in each.values())
    return is_nested or 2 * sum(len(each) - 1 for each in objects) <= len(objects) * (len(keys) - 1)


def _texts(objects: Objects, key: str) -> pl.Series:
    values = (each.get(key) for each in objects)
    texts = [
        each.strip() if isinstance(each, str) else "" if each is None else json.dumps(each)
        for each in values
    ]
    return pl.Series(texts, dtype=pl.String)


def _labels(texts: pl.Series, objects: Objects, key: str) -> pl.Series:
    is_boolean = all(isinstance(each.get(key), bool | None) for each in objects)
    return texts == "true" if is_boolean else texts


def _as_table(
    objects: Objects,
    names: list[str],
    lines: Any,
    heading: Heading,
    request: Request,
    file: InputFile,
) -> Batch:
    batch = read_grid(
        Grid([_texts(objects, name) for name in names], lines), heading, request, file
    )
    if batch.labels is None or heading.label is None:
        return batch
    return replace(batch, labels=_labels(batch.labels, objects, names[heading.label]))


def _as_records(
    objects: Objects,
    keys: list[str],
    lines: Any,
    known: Source | None,
    request: Request,
    file: InputFile,
) -> Batch:
    known = request.like.source if request.like else known
    wanted = request.label or (known and known.label) or None
    label = None
    if keys and (request.needs_labels or position_of(wanted or "label", keys) is not None):
        label = keys[find_label(keys, len(keys), wanted, file)]
    elif request.needs_labels:
        raise file.error("every object is empty.")
    request.source.label, request.source.has_header = label, True
    if request.needs_labels and label is not None:
        has_label = np.array([each.get(label) not in (None, "") for each in objects])
        request.skip("without a label", int((~has_label).sum()))
        objects, lines = (
            [each for each, has in zip(objects, has_label, strict=True) if has],
            lines[has_label],
        )
    if absent := [name for name in request.keep if name not in keys]:
        raise file.error(f"--keep {absent[0]!r} is not a key.")
    X = [
        dict(_flattened({key: value for key, value in each.items() if key != label}, ""))
        for each in objects
    ]
    labels = None if label is None else _labels(_texts(objects, label), objects, label)
    return Batch(X, labels, lines, [_texts(objects, name).alias(name) for name in request.keep])


def _flattened(features: dict[Any, Any], prefix: str) -> Iterator[Any]:
    for key, value in features.items():
        inner = "" if not prefix and key in ("features", "tokens") else f"{prefix}{key}."
        if isinstance(value, dict):
            yield from _flattened(value, inner)
        elif isinstance(value, list) and all(isinstance(each, str) for each in value):
            yield from ((inner + token, 1) for token in value)
        elif isinstance(value, list):
            yield from _flattened(dict(enumerate(value)), inner)
        else:
            yield f"{prefix}{key}", value
