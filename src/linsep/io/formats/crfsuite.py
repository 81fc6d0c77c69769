"""CRFsuite's: for each token its label and then its features, between tabs, as `name:value`."""

import math
import re
from collections.abc import Iterator
from typing import Any

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.text.sentence_lines import batch_of, first_sentences, sentence_batches
from linsep.io.text.streams import InputFile
from linsep.model.source import Source

_FEATURE = re.compile(r"((?:\\.|[^:])*)(?::(.*))?")
_ESCAPE = re.compile(r"\\([:\\])")


def recognises(file: InputFile) -> bool:
    """Without the blank lines between sentences, such rows are events."""
    sentences = first_sentences(file)
    fields = [field for own in sentences for line in own for field in line.split("\t")[1:]]
    are_named = 2 * sum("=" in field[1:] for field in fields) > len(fields)
    return file.suffix == ".crfsuite" or (
        are_named and len(sentences) > 1 and max(map(len, sentences[1:])) > 1
    )


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    for sentences in sentence_batches(file, options):
        X, y = list[Any](), []
        firsts = {line.partition("\t")[0] for each in sentences for line in each.tokens}
        labels = set(map(str, options.like.classes)) if options.like else firsts
        has_labels = (
            options.needs_labels or bool(firsts & labels) or not any("=" in each for each in firsts)
        )
        for sentence in sentences:
            rows = [line.rstrip("\t").split("\t") for line in sentence.tokens]
            y += [[row.pop(0) for row in rows]] if has_labels else []
            if options.needs_labels and "" in y[-1]:
                raise file.error("the token has no label.", line=sentence.lines[y[-1].index("")])
            X.append(
                [
                    _features(row, text, file, line)
                    for row, text, line in zip(rows, sentence.tokens, sentence.lines, strict=True)
                ]
            )
        yield batch_of(sentences, X, y or None, Source(), "\t")


def _features(fields: list[str], text: str, file: InputFile, line: int) -> Any:
    if ":" not in text and "\\" not in text:
        return fields
    names, values = [], []
    for field in filter(None, fields):
        name, number = field, None
        if ":" in field or "\\" in field:
            name, number = _FEATURE.fullmatch(field).groups()  # type: ignore[union-attr]
        try:
            value = 1.0 if number is None else float(number)
        except ValueError:  # its colon was not escaped
            name, value = field, 1.0
        if not math.isfinite(value):
            raise file.error("the value in {!r} is not a finite number.", field, line=line)
        names.append(_ESCAPE.sub(r"\1", name) if "\\" in name else name)
        values.append(value)
    if set(values) <= {1}:
        return names
    features = dict.fromkeys(names, 0.0)
    for name, value in zip(names, values, strict=True):
        features[name] += value
    return features
