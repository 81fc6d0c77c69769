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
    classes = set(map(str, request.like.classes.tolist())) if request.like else set()
    for first, texts in file.lines(request.batch_size):
        X: list[Any] = []
        labels, lines = [], []
        for line, text in enumerate(texts, first):
            if not (tokens := text.split()):
                request.skip("empty", 1)
                continue
            # Where labels are optional, nothing but its value tells one from a feature.
            if request.needs_labels or tokens[0] in classes:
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
