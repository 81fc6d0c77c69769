"""Events, as OpenNLP and Zhang Le's toolkit write them: a label, and then named features."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from linsep.encoding.inputs import Tokens
from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.text.streams import InputFile
from linsep.model.source import Source
from linsep.schema.cells import Cells

_NAMED = re.compile(rb"[^,=]+=[^,]*|[^\d,:][^,:]*:[-+.\d]+")


def recognises(file: InputFile) -> bool:
    """Only events whose features mostly look like `name=value` or `name:1`."""
    if file.suffix in (".csv", ".tsv"):
        return False
    tokens = [token for line in file.first_lines for token in line.split()[1:]]
    return 2 * sum(bool(_NAMED.fullmatch(token)) for token in tokens) > len(tokens)


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    like = options.like
    mark = options.values or (like.source.values if like else None)
    classes, keys = (set(map(str, like.labels.tolist())), like.keys) if like else (set(), ())
    is_labelled: bool | None = options.needs_labels or None
    for numbered in file.lines(options.batch_size):
        rows = [Tokens(text.split()) for _, text in numbered]
        if is_labelled is None:
            # Where labels are optional, nothing but their values tells them from features.
            is_labelled = 2 * sum(row[0] in classes for row in rows) >= len(rows)
        labels = []
        for row in rows if is_labelled else ():
            is_feature = row[0] in keys or row[0].rpartition(mark or "=")[0] in keys
            if options.needs_labels or row[0] in classes or not is_feature:
                labels.append(row.pop(0))
        lines, X = [line for line, _ in numbered], list[Any](rows)
        if mark is not None:
            X = [_with_values(row, mark, file, line) for row, line in zip(rows, lines, strict=True)]
        elif not like and all(re.search(r":[-+.\d]+$", token) for token in X[0] or [""]):
            file.remarks.note(
                "Each feature counts as present or absent. `values=':'` reads name:1 as a value."
            )
        y = Cells.of(labels) if len(labels) == len(X) else None
        yield Batch(X, y, Source(values=mark), np.array(lines))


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
                raise file.error("the value of {!r} is too large.", token, line=line)
        features[name] = features.get(name, 0.0) + value
    return features
