"""Vowpal Wabbit's: label importance 'tag|namespace feature feature:value |namespace ..."""

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.text.streams import InputFile
from linsep.model.source import Source
from linsep.schema.cells import Cells

_START = re.compile(rb"\s*((([-+.\d][-+.\d:,e]*|shared)\s+)+('\S*\s*|[^\s|]*)|'\S*\s*)?\|")
# What a table with bars between its columns would not have.
_SIGNS = re.compile(
    rb"(^|\s)\|[^\s|]+ +[^\s|]"  # a namespace
    rb"|\|.*[\s|][^\s|]*[^\s|\d]\d*:[-+.\d]|\| *\d+:\S+ \d+:"  # values
    rb"|^[-+]?\d\d? \| [^\s|]+ [^|]+$"  # a class, and then words
)


def recognises(file: InputFile) -> bool:
    lines = file.first_lines
    is_like = all(map(_START.match, lines)) and any(map(_SIGNS.search, lines))
    return file.suffix == ".vw" or (is_like and file.suffix != ".psv")


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    if unknown := [name for name in options.keep if name != "tag"]:
        raise file.error("`keep` {!r} is not a column. This format has only 'tag'.", unknown[0])
    for numbered in file.lines(options.batch_size):
        rows = []
        for line, text in numbered:
            try:
                start, *namespaces = text.split("|")
                if not namespaces:
                    raise ValueError("a bar must stand between the label and the features")
                label, weight, tag = _start(start)
                if label is None and options.needs_labels:
                    file.remarks.skip("with a tag but no label" if tag else "without a label", 1)
                else:
                    rows.append((_features(namespaces), label, weight, tag, line))
            except _SeveralLabels:
                raise file.error(
                    "this row has several labels, which this format's reader does not take.",
                    line=line,
                ) from None
            except ValueError as error:
                raise file.error("{}.", error, line=line) from None
        if rows:
            X, labels, weights, tags, lines = map(list, zip(*rows, strict=True))
            yield Batch(
                X,
                Cells.of(labels) if any(labels) else None,
                Source(),
                np.array(lines),
                None if set(weights) == {1} else np.array(weights),
                [pl.Series("tag", tags, pl.String) for _ in options.keep],
            )


class _SeveralLabels(Exception):
    pass


def _start(text: str) -> tuple[str | None, float, str | None]:
    """The label, the importance and the tag, which touches the bar or starts with a quote."""
    words, tag = text.split(), None
    if words and (words[-1].startswith("'") or not text[-1].isspace()):
        tag = words.pop().removeprefix("'")
    if any(":" in word for word in words) or words[:1] in (["shared"], ["ccb"], ["slates"], ["ca"]):
        raise ValueError(
            "this label is for cost-sensitive or bandit learning. Only a class is read, perhaps "
            "with its importance"
        )
    if words and "," in words[0]:
        raise _SeveralLabels
    weight, *base = map(_number, words[1:] or ["1"])
    if weight < 0 or any(base):
        raise ValueError("the importance must be at least 0, and a base prediction is not read")
    return next(iter(words), None), weight, tag


def _features(namespaces: list[str]) -> dict[str, float]:
    """A feature is named namespace^feature. One that has only a value is named by its position."""
    features: dict[str, float] = {}
    for text in namespaces:
        words, prefix, scale, n_nameless = text.split(), "", 1.0, 0
        if words and not text[0].isspace():
            name, sign, value = words.pop(0).partition(":")
            prefix, scale = f"{name}^", _number(value) if sign else 1.0
        for word in words:
            name, sign, value = word.partition(":")
            if not name:
                name, n_nameless = str(n_nameless), n_nameless + 1
            key = prefix + name
            features[key] = features.get(key, 0.0) + scale * (_number(value) if sign else 1.0)
    return features


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{text[:80]!r} stands where a finite number belongs")
    return number
