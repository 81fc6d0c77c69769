"""Weka's ARFF, dense or sparse. The types that it declares are believed."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.heading import Declared, Heading, arrange
from linsep.io.options import ReadOptions
from linsep.io.tables import table_batch
from linsep.io.text.streams import InputFile
from linsep.schema.cells import Cells

_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}%'"][^\s,{}%]*"""
_TOKEN = re.compile(rf"{_WORD}|%.*|[^\s,]")
_SPECIAL = re.compile(r"""['"{%\s]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
# Java's letters for the parts of a date.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "EEE": "%a"}
_DATE_PARTS |= {"M": "%m", "d": "%d", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "a": "%p"}
_DATE_PARTS |= {"S": "%f", "Z": "%z", "X": "%z", "y": "%Y", "E": "%a"}
_WIDEST_TABLE = 2000  # sparse rows with more attributes are named features


class Attribute(NamedTuple):
    name: str
    kind: str  # "numeric", "nominal", "string" or "date"
    details: list[str]  # a nominal's values, or a date's pattern

    @property
    def zero(self) -> str:
        """What a sparse row leaves out."""
        return self.details[0] if self.kind == "nominal" else "0" if self.kind == "numeric" else ""


def recognises(file: InputFile) -> bool:
    start = file.head.decode(file.encoding, "replace").removeprefix("\ufeff")
    return file.suffix == ".arff" or bool(re.match(r"(\s*+%.*+)*+\s*@relation\s", start, re.I))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    batches = file.lines(options.batch_size)
    attributes, rest = _header(batches, file)
    by_kind = (
        {at for at, each in enumerate(attributes) if each.kind == kind}
        for kind in ("nominal", "string")
    )
    declared, width = Declared(None, None, (), *by_kind), len(attributes)
    names, has_keys = (
        [each.name for each in attributes],
        options.like and options.like.schema.has_keys,
    )
    as_training = (
        replace(options, like=None, label=options.label or options.like.source.label)
        if options.like and has_keys
        else options
    )
    heading = arrange(names, width, file, as_training, declared)
    for numbered in itertools.chain([rest], batches):
        if not (numbered := [each for each in numbered if not each[1].lstrip().startswith("%")]):
            continue
        lines = np.array([line for line, _ in numbered])
        rows, weights = zip(
            *(_row(text, width, file, line) for line, text in numbered), strict=True
        )
        if has_keys is None and not options.like:
            has_keys = width > _WIDEST_TABLE and isinstance(rows[0], dict)
        own = None if set(weights) == {1} else np.array(weights)
        if has_keys:
            yield _as_records(rows, attributes, heading, lines, own, file, options)
            continue
        zeros = [each.zero for each in attributes]
        full = (
            [row.get(at, zero) for at, zero in enumerate(zeros)] if isinstance(row, dict) else row
            for row in rows
        )
        columns = [
            _typed(*each, lines, file)
            for each in zip(zip(*full, strict=True), attributes, strict=True)
        ]
        if own is not None:
            columns.append(pl.Series(own))
        weighted = replace(
            heading, declared=declared._replace(weight=None if own is None else width)
        )
        yield table_batch(columns, lines, weighted, file, options)


def _header(batches: Iterator[list[Any]], file: InputFile) -> tuple[list[Attribute], list[Any]]:
    attributes: list[Attribute] = []
    for numbered in batches:
        for at, (line, text) in enumerate(numbered):
            words = [*_tokens(text), "", ""]
            keyword = words.pop(0).lower()
            if keyword == "@data" and attributes:
                return attributes, numbered[at + 1 :]
            if keyword == "@attribute" and len(words) > 3:
                name, kind, details = (
                    _text(words[0]),
                    words[1].lower(),
                    list(map(_text, words[2:-2])),
                )
                if kind == "{":  # in a list of values, only commas separate
                    kind, details = (
                        "nominal",
                        _values(text[text.index("{", text.index(words[0]) + len(words[0])) + 1 :]),
                    )
                if kind not in (*_NUMERIC, "nominal", "string", "date") or (
                    kind == "nominal" and not details
                ):
                    raise file.error(
                        "attributes of the type {!r} are not read.", words[1], line=line
                    )
                attributes.append(Attribute(name, "numeric" if kind in _NUMERIC else kind, details))
            elif keyword not in ("", "@relation"):
                raise file.error(
                    "this is neither an @attribute with its type, nor @data.", line=line
                )
    raise file.error("there is no @data after the attributes.")


def _values(text: str) -> list[str]:
    return [_text(word) for word in itertools.takewhile(lambda word: word != "}", _tokens(text))]


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith("%")]


def _text(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"":
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _row(text: str, width: int, file: InputFile, line: int) -> tuple[Any, float]:
    """Its cells, by their positions if it is sparse, and its weight."""
    words, weight = _tokens(text) if (is_special := _SPECIAL.search(text)) else text.split(","), 1.0
    try:
        if len(words) > 3 and words[-3::2] == ["{", "}"]:
            words, weight = words[:-3], float(words[-2])
        cells = (
            [None if word == "?" else _text(word) for word in words]
            if is_special or "?" in text
            else words
        )
        if words[0] != "{":
            if len(cells) == width:
                return cells, weight
            raise file.error(
                "found {} values, but there are {} attributes.", len(cells), width, line=line
            )
        row = dict(zip(map(int, words[1:-1:2]), cells[2:-1:2], strict=True))
        if words[-1] == "}" and 0 <= min(row, default=0) <= max(row, default=0) < width:
            return row, weight
    except ValueError as error:
        if hasattr(error, "place"):
            raise
    template = "braces must hold a weight, or pairs of an index from 0 to {} and a value."
    raise file.error(template, width - 1, line=line)


def _typed(cells: Any, attribute: Attribute, lines: Any, file: InputFile) -> pl.Series:
    name, kind, details = attribute
    typed = texts = pl.Series(name, cells, pl.String)
    if kind == "numeric":
        typed = texts.cast(pl.Float64, strict=False)
    elif kind == "nominal":
        typed = texts.cast(pl.Enum(list(dict.fromkeys(details))), strict=False)
    elif kind == "date":
        pattern = re.sub(
            r"'([^']*)'|([A-Za-z])\2*|%", _date_part, next(iter(details), "yyyy-MM-dd'T'HH:mm:ss")
        )
        moments = {text: _moment(text, pattern) for text in set(cells)}
        typed = pl.Series(name, list(map(moments.get, cells)), pl.Datetime("us"))
    for row in (typed.is_null() & texts.is_not_null()).arg_true()[:1]:
        template = "{!r} is not a value of the {} attribute {!r}."
        raise file.error(template, texts[row], kind, name, line=lines[row])
    return typed


def _moment(text: str | None, pattern: str) -> datetime | None:
    try:
        moment = datetime.strptime(text or "", pattern)
    except (ValueError, re.error):
        return None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _date_part(match: re.Match[str]) -> str:
    if match[2] is None:
        return "%%" if match[0] == "%" else match[1].replace("%", "%%") or "'"
    return _DATE_PARTS.get(match[0]) or _DATE_PARTS.get(match[2], match[0])


def _as_records(
    rows: Any,
    attributes: list[Attribute],
    heading: Heading,
    lines: Any,
    weights: Any,
    file: InputFile,
    options: ReadOptions,
) -> Batch:
    """What a row leaves out is absent, so a nominal's first value has no feature."""
    X, labels, label = [], [], heading.label or 0
    for row, line in zip(rows, lines, strict=True):
        cells = row if isinstance(row, dict) else dict(enumerate(row))
        labels.append(cells.pop(label, attributes[label].zero))
        own = (
            (attributes[at], cell)
            for at, cell in cells.items()
            if cell not in (None, attributes[at].zero)
        )
        try:
            X.append(
                {each.name: float(cell) if each.kind == "numeric" else cell for each, cell in own}
            )
        except ValueError as error:
            raise file.error(
                "a numeric attribute has another value ({}).", error, line=line
            ) from None
    batch = Batch(X, Cells.of(labels), replace(heading.source, columns=[]), lines, weights)
    return batch.with_labels(file.remarks) if options.needs_labels else batch
