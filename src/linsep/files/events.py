"""Reads events, as OpenNLP and Zhang Le's toolkit write them: a label, and then named features."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile

_NAMED = re.compile(rb"[^,=]+=[^,]*|[^\d,:][^,:]*:[-+.\d]+")


def recognises(file: InputFile) -> bool:
    """Only events whose features mostly look like `name=value` or `name:1`."""
    if file.suffix in (".csv", ".tsv"):
        return False
    tokens = [token for line in file.first_lines() for token in line.split()[1:]]
    return 2 * sum(bool(_NAMED.fullmatch(token)) for token in tokens) > len(tokens)


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    mark = request.source.values = (
        request.values or (request.like and request.like.source.values) or None
    )
    classes = set(map(str, request.like.labels.tolist())) if request.like else set()
    keys = request.like.keys if request.like else ()
    is_labelled: bool | None = request.needs_labels or None
    for first, texts in file.lines(request.batch_size):
        if is_labelled is None and (starts := [each.split()[0] for each in texts if each.strip()]):
            # Where labels are optional, nothing but their values tells them from features.
            is_labelled = 2 * sum(each in classes for each in starts) >= len(starts)
        X: list[Any] = []
        labels, lines = [], []
        for line, text in enumerate(texts, first):
            if not (tokens := text.split()):
                request.skip("empty", 1)
                continue
            is_feature = tokens[0] in keys or (mark and tokens[0].rpartition(mark)[0] in keys)
            if is_labelled and (request.needs_labels or tokens[0] in classes or not is_feature):
                labels.append(tokens.pop(0))
            X.append(tokens if mark is None else _with_values(tokens, mark, file, line))
            lines.append(line)
        if (
            mark is None
            and not request.like
            and X
            and all(re.search(r":[-+.\d]+$", token) for token in X[0] or [""])
        ):
            request.note(
                "Each feature counts as present or absent. --values : would read name:1 as a value."
            )
        has_labels = len(labels) == len(X)
        yield Batch(X, pl.Series(labels, dtype=pl.String) if has_labels else None, np.array(lines))


def _with_values(tokens: list[str], mark: str, file: InputFile, line: int) -> dict[str, float]:
    features: dict[str, float] = {}
    for token in tokens:
        name, _, text = token.rpartition(mark)
        try:
            name, value = (name, float(text)) if name else (token, 1.0)
        except ValueError:  # as in OpenNLP, the whole token is then the name
            name, value = token, 1.0
        if not math.isfinite(value):
            name, value = token, 1.0  # a word such as "nan" or "infinity"
            if any(map(str.isdigit, text)):
                raise file.error(f"the value of {token!r} is too large.", line)
        features[name] = features.get(name, 0.0) + value
    return features
