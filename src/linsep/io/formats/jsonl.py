"""JSON Lines: an object on each line, which is a table's row or holds named features."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from linsep.io.batch import Batch, as_text, label_lists, typed_column
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import table_batch
from linsep.io.tables.heading import arrange, default_label
from linsep.io.text.streams import InputFile
from linsep.messages import listed
from linsep.model.source import Source
from linsep.schema.cells import Cells
from linsep.schema.numerals import EXACT
from linsep.schema.spelling import Names

Objects = list[dict[str, Any]]


def recognises(file: InputFile) -> bool:
    start = b"".join(file.first_lines[:1])
    return file.suffix in (".jsonl", ".ndjson", ".json") or bool(re.match(rb'\s*\{\s*["}]', start))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    known = sorted(options.like.optional) if options.like else []  # keys that rows may lack
    for numbered in file.lines(options.batch_size):
        objects = [parse_object(text, file, line) for line, text in numbered]
        keys, lines = _keys_of(objects), np.array([line for line, _ in numbered])
        if options.like:
            has_keys = options.like.schema.has_keys
        else:
            has_keys = not options.first.columns if options.first else _has_keys(objects, keys)
        if has_keys:
            batch = _as_records(objects, keys, lines, file, options)
        else:
            if (first := options.first) and not options.like:  # later rows may bring new keys
                known = _union(first.columns, keys)
                options = replace(options, first=replace(first, columns=known))
            names = _union([*keys, *file.partitions], known)
            known = [*names[len(keys) + len(file.partitions) :], *keys]
            heading = arrange(known, len(known), file, options)
            columns = [_column(objects, name) for name in known]
            batch = table_batch(columns, lines, heading, file, options)
        yield batch
        options = replace(options, first=batch.source)


def _union(names: list[str], others: list[str]) -> list[str]:
    finder = Names(names)
    return [*names, *(name for name in others if finder.find(name) is None)]


def parse_object(text: str, file: InputFile, line: int) -> dict[str, Any]:
    try:
        parsed, cause = json.loads(text), ""
        if "\\ud" in text or "\\uD" in text:
            json.dumps(parsed, ensure_ascii=False).encode()  # refuses half a character
    except (ValueError, RecursionError) as error:
        parsed, cause = None, f" ({getattr(error, 'msg', type(error).__name__)})"
    if isinstance(parsed, dict):
        return parsed
    advice = " For one JSON array, jq -c '.[]' writes such lines." * text.lstrip().startswith("[")
    template = "each line must be one JSON object, and this is not{}.{}"
    raise file.error(template, cause, advice, line=line)


def _keys_of(objects: Objects) -> list[str]:
    """In the order of first use, but ending as most objects do: that key may be the label."""
    endings = Counter(next(reversed(each)) for each in objects if each).most_common(1)
    keys = dict.fromkeys(key for each in objects for key in each)
    return sorted(keys, key=lambda key: key == endings[0][0])


def _has_keys(objects: Objects, keys: list[str]) -> bool:
    """In a table an absent key is a gap. Among named features it is a 0, and most are absent."""
    kinds = {type(value) for each in objects for value in each.values()}
    is_nested = dict in kinds or list in kinds
    return is_nested or 2 * sum(len(each) - 1 for each in objects) <= len(objects) * (len(keys) - 1)


def _column(objects: Objects, key: str) -> pl.Series:
    values = [each.get(key) for each in objects]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str} or kinds == {bool}:
        return pl.Series(key, values, pl.Boolean if bool in kinds else pl.String)
    numbers = [
        each if type(each) is float or (type(each) is int and abs(each) < EXACT) else None
        for each in values
    ]
    if numbers == values:
        return pl.Series(key, numbers, pl.Float64 if float in kinds else pl.Int64, strict=False)
    texts = [each if isinstance(each, str | None) else json.dumps(each) for each in values]
    return typed_column(
        key, pl.Series(texts, dtype=pl.String), pl.Series(numbers, dtype=pl.Float64, strict=False)
    )


def _as_records(
    objects: Objects, keys: list[str], lines: Any, file: InputFile, options: ReadOptions
) -> Batch:
    if absent := [name for name in options.keep if name not in keys]:
        raise file.error("`keep` {!r} is not a key.", absent[0])
    kept = [as_text(_column(objects, name)) for name in options.keep]
    label, labels = _label_key(keys, file, options), None
    values = [each.pop(label, None) for each in objects] if label is not None else []
    if values and options.reads_labels:
        for row, value in enumerate(values):
            inner = value if isinstance(value, list) else [value]
            if any(isinstance(each, list | dict) for each in inner):
                raise file.error("the label must be a value or a list of values.", line=lines[row])
        cells = Cells.of([tuple(each) if isinstance(each, list) else each for each in values])
        labels = label_lists(cells, options.between_labels)
    X = [dict(_flattened(each | dict(file.partitions), "")) for each in objects]
    batch = Batch(X, labels, Source(label=label, has_header=True), lines, kept=kept)
    return batch.with_labels(file.remarks) if options.needs_labels else batch


def _label_key(keys: list[str], file: InputFile, options: ReadOptions) -> str | None:
    wanted = options.label or (options.earlier and options.earlier.label) or default_label(keys)
    if (at := Names(keys).find(wanted)) is not None:
        return keys[at]
    if not options.needs_labels:
        return None
    if keys and wanted in (None, "first", "last"):
        return keys[0 if wanted == "first" else -1]
    raise file.error("name the label's key with `label=...`. The keys are {}.", listed(keys, 12))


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
