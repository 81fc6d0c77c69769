"""Whether JSON objects are a table's rows or hold named features, and their flat form."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from linsep.encoding.roles import find_role, is_prose, may_identify
from linsep.encoding.survey import Survey

Objects = list[dict[str, Any]]

_SAMPLE = 2000
_MOST_COLUMNS = 2000


def holds_named_features(objects: Objects) -> bool:
    """In a table an absent key is a gap. Among named features it is a 0, and most are absent."""
    n_keys = len(keys_of(objects))
    is_sparse = 2 * sum(len(each) - 1 for each in objects) <= len(objects) * (n_keys - 1)
    if not (is_sparse or _is_nested(objects)):
        return False
    # As a named feature, each whole text or date would be a category of its own.
    needs_roles = any(
        "O" in survey.kinds and (is_prose(key, survey) or find_role(key, survey, 1) == "date")
        for key, survey in _surveys(objects)
    )
    return not needs_roles or len(keys_of(as_rows(objects[:_SAMPLE]))) > _MOST_COLUMNS


def identifier_keys(objects: Objects) -> list[str]:
    """Only those that are named like one: a word, too, can differ in every row."""
    return [
        key
        for key, survey in _surveys(objects)
        if may_identify(key, 1) and find_role(key, survey, 1) == "identifier"
    ]


def keys_of(objects: Objects) -> list[str]:
    return list(dict.fromkeys(key for each in objects for key in each))


def as_rows(objects: Objects) -> Objects:
    """With a column for each inner key. A list of strings is one cell."""
    if not _is_nested(objects):
        return objects
    return [dict(_flattened(each, "", joins_tokens=True)) for each in objects]


def as_features(features: dict[str, Any]) -> dict[str, Any]:
    """With a feature for each inner key, and for each string in a list."""
    return dict(_flattened(features, "", joins_tokens=False))


def _is_nested(objects: Objects) -> bool:
    return any(isinstance(value, dict | list) for each in objects for value in each.values())


def _surveys(objects: Objects) -> Iterator[tuple[str, Survey]]:
    """Of the keys under which most objects have a string, or most a whole number."""
    sample = objects[:_SAMPLE]
    for key in keys_of(sample[:10]):
        for kind, dtype in ((str, object), (int, np.float64)):
            values = [each[key] for each in sample if type(each.get(key)) is kind]
            if 2 * len(values) > len(sample) and (kind is str or max(map(abs, values)) < 2**1000):
                yield key, Survey.of(np.array(values, dtype))


def _flattened(values: dict[Any, Any], prefix: str, joins_tokens: bool) -> Iterator[Any]:
    for key, value in values.items():
        is_wrapper = not (prefix or joins_tokens) and key in ("features", "tokens")
        inner = "" if is_wrapper else f"{prefix}{key}."
        if isinstance(value, dict):
            yield from _flattened(value, inner, joins_tokens)
        elif not isinstance(value, list):
            yield f"{prefix}{key}", value
        elif not all(isinstance(each, str) for each in value):
            yield from _flattened(dict(enumerate(value)), inner, joins_tokens)
        elif not joins_tokens:
            yield from ((inner + token, 1) for token in value)
        elif value:
            yield f"{prefix}{key}", " ".join(value)
