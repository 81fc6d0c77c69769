"""Weka's ARFF, dense or sparse. The types that it declares are believed."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.formats.arff_header import Attribute, read_header, tokens, unquoted
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import table_batch
from linsep.io.tables.heading import Declared, Heading, arrange, default_label
from linsep.io.text.streams import InputFile
from linsep.schema.cells import Cells

_SPECIAL = re.compile(r"""['"{%?\s]""")
_WIDEST_TABLE = 2000  # sparse rows with more attributes are named features


class _Row(NamedTuple):
    cells: Any  # a list, or by their positions if it is sparse
    weight: float
    line: int


def recognises(file: InputFile) -> bool:
    start = file.head.decode(file.encoding, "replace").removeprefix("\ufeff")
    return file.suffix == ".arff" or bool(re.match(r"(\s*+%.*+)*+\s*@relation\s", start, re.I))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    attributes, rest = read_header(batches := file.lines(options.batch_size), file)
    width, like, heading = len(attributes), options.like, None
    for numbered in itertools.chain([rest], batches):
        data = ((line, text) for line, text in numbered if not text.lstrip().startswith("%"))
        if not (rows := [_row(text, width, file, line) for line, text in data]):
            continue
        if heading is None:
            is_wide = width > _WIDEST_TABLE and isinstance(rows[0].cells, dict)
            has_keys = like.schema.has_keys if like else is_wide
            heading = _heading(attributes, has_keys, file, options)
        weights = np.array([row.weight for row in rows])
        batch = (_as_records if has_keys else _as_table)(rows, attributes, heading, file)
        batch = replace(batch, weights=None if (weights == 1).all() else weights)
        yield batch.with_labels(file.remarks) if options.needs_labels else batch


def _heading(
    attributes: list[Attribute], has_keys: bool, file: InputFile, options: ReadOptions
) -> Heading:
    def of_kind(kind: str) -> set[int]:
        return {at for at, each in enumerate(attributes) if each.kind == kind}

    if has_keys:  # only the label's place matters
        earlier = options.earlier
        options = ReadOptions(label=options.label or (earlier.label if earlier else None))
    names = [each.name for each in attributes]
    named = default_label([names[at] for at in of_kind("nominal")])
    label = len(names) - 1 if named is None else names.index(named)
    declared = Declared(label, categories=of_kind("nominal"), strings=of_kind("string"))
    return arrange(names, len(attributes), file, options, declared)


def _row(text: str, width: int, file: InputFile, line: int) -> _Row:
    words, weight = text.split(","), "1"
    cells: Any = words
    if _SPECIAL.search(text):
        if (words := tokens(text))[-3::2] == ["{", "}"] and len(words) > 3:
            words, weight = words[:-3], words[-2]
        cells = [None if word == "?" else unquoted(word) for word in words]
    if words[:1] != ["{"] and len(words) != width:
        raise file.error("found {} values for {} attributes.", len(words), width, line=line)
    try:
        if words[0] == "{":
            cells = dict(zip(map(int, words[1:-1:2]), cells[2:-1:2], strict=True))
            if words[-1] != "}" or not all(0 <= at < width for at in cells):
                raise ValueError
        return _Row(cells, float(weight), line)
    except ValueError:
        template = "braces must hold a weight, or pairs of an index from 0 to {} and a value."
        raise file.error(template, width - 1, line=line) from None


def _as_table(
    rows: list[_Row], attributes: list[Attribute], heading: Heading, file: InputFile
) -> Batch:
    zeros, lines = [each.zero for each in attributes], np.array([row.line for row in rows])
    full = (
        cells if isinstance(cells, list) else map(cells.get, range(len(zeros)), zeros)
        for cells, _, _ in rows
    )
    columns = []
    for (name, kind, details), cells in zip(attributes, zip(*full, strict=True), strict=True):
        typed = texts = pl.Series(name, cells, pl.String)
        if kind == "date":
            moments = Attribute(name, kind, details).moments(set(cells) - {None})
            typed = pl.Series(name, list(map(moments.get, cells)), pl.Datetime("us"))
        elif kind != "string":
            dtype = pl.Float64() if kind == "numeric" else pl.Enum(list(dict.fromkeys(details)))
            typed = texts.cast(dtype, strict=False)
        for row in (typed.is_null() & texts.is_not_null()).arg_true()[:1]:
            template = "{!r} is not a value of the {} attribute {!r}."
            raise file.error(template, texts[row], kind, name, line=lines[row])
        columns.append(typed)
    return table_batch(columns, lines, heading, file, ReadOptions(needs_labels=False))


def _as_records(
    rows: list[_Row], attributes: list[Attribute], heading: Heading, file: InputFile
) -> Batch:
    """What a row leaves out is absent, so a nominal's first value has no feature."""
    X, labels, label = [], [], heading.label or 0
    for cells, _, line in rows:
        cells, features = cells if isinstance(cells, dict) else dict(enumerate(cells)), {}
        labels.append(cells.pop(label, attributes[label].zero))
        for at, cell in cells.items():
            if cell is not None and cell != (each := attributes[at]).zero:
                try:
                    features[each.name] = float(cell) if each.kind == "numeric" else cell
                except ValueError:
                    raise file.error("{!r} is not a number.", cell, line=line) from None
        X.append(features)
    lines = np.array([row.line for row in rows])
    return Batch(X, Cells.of(labels), replace(heading.source, columns=[]), lines)
