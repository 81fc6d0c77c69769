"""CoNLL's columns: a token on each line, its word first, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.io.text.sentence_lines import Sentence, batch_of, first_sentences, sentence_batches
from linsep.io.text.streams import InputFile
from linsep.model.source import Source
from linsep.schema.numerals import parse_numeral

_SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes")
# A document's start, a header, or a comment. But # can be a word.
_REMARK = re.compile(
    r"-DOCSTART-|#\s*[\w.]+ = "
    r"|(?i:word|token|form)s?\s(.*\s)?([Tt]ag|[Ll]abel|ner|pos|chunk)s?\s*$"
)
_HEADER = re.compile(
    r"(word|token|form)s?\s(.*\s)?(tag|label|ner|pos|chunk)s?\s*", re.I
)  # at the top
_PROSE = re.compile(r"#\s+\S+(\s+\S+){4}")
_CELL = re.compile(r'".*"|.+[,;].*|\|')
_WORD, _LABEL, _UNUSED = "word", "label", ""


def recognises(file: InputFile) -> bool:
    """A table can have blank lines too. But it has a header, quotes, separators or numbers."""
    if file.suffix in _SUFFIXES:
        return True
    sentences = [list(map(_fields, each)) for each in first_sentences(file, _is_remark)]
    rows = [row for each in sentences for row in each]
    if file.suffix == ".csv" or len(set(map(len, sentences))) < 2:
        return False
    first, even = int(_are_numbered(sentences)), [row for row in rows if len(row) == len(rows[0])]
    if len(even) < 0.9 * len(rows) or len(rows) > 60 * len(sentences) or len(even[0]) < first + 2:
        return False
    columns, tag = list(zip(*even, strict=True))[first:], even[0][-1]
    is_header = columns[-1].count(tag) == 1 and not (tag.isupper() or tag[:2] in ("B-", "I-"))
    return not is_header and all(2 * sum(map(_is_cell, each)) < len(even) for each in columns)


def _is_cell(field: str) -> bool:
    return bool(_CELL.fullmatch(field)) or parse_numeral(field) is not None


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    columns = None
    if earlier := options.earlier:
        columns = earlier.columns if earlier.format == "conll" else [_WORD, _LABEL]
    head = first_sentences(file, _is_remark)
    n_fields = _usual_length([list(map(_fields, each)) for each in head]) if head else 0
    header = head[0][0] if head and _HEADER.fullmatch(head[0][0]) else None
    for sentences in sentence_batches(
        file, options, partial(_is_remark, n_fields=n_fields, header=header)
    ):
        rows = [list(map(_fields, each.tokens)) for each in sentences]
        n_fields = n_fields or _usual_length(rows)
        _check_lengths(rows, sentences, n_fields, file)
        columns = columns or _columns(rows, n_fields, file, options)
        if columns[0] == _UNUSED and not _are_numbered(rows):
            columns = columns[1:]
        used = [at for at, name in enumerate(columns) if name not in (_LABEL, _UNUSED)]
        label = columns.index(_LABEL)
        if n_fields <= (label if options.needs_labels else used[-1]):
            template = "the lines have {} columns, but training's had the label in column {}."
            raise file.error(template, n_fields, label + 1, line=sentences[0].lines[0])
        if options.like and not options.needs_labels:
            _check_unlabelled(rows, len(columns), options.like, file)
        X: list[Any] = [
            [row[used[0]] for row in own]
            if len(used) == 1
            else [tuple(row[used[0] : used[-1] + 1]) for row in own]
            for own in rows
        ]
        y = [[row[label] for row in own] for own in rows] if label < n_fields else None
        name = "last" if label == len(columns) - 1 else str(label + 1)
        gap = "\t" if "\t" in sentences[0].tokens[0] else " "
        yield batch_of(sentences, X, y, Source(columns=columns, label=name), gap)


def _fields(line: str) -> list[str]:
    """Only between tabs can a word hold blanks. Other kinds of space are always a word's own."""
    if "\t" in line:
        return [each.strip(" ") for each in line.strip(" \t").split("\t") if each]
    return line.split() if line.isascii() else [each for each in line.split(" ") if each]


def _is_remark(line: str, n_fields: int = 0, header: str | None = None) -> bool:
    if line == header:
        return True
    return bool(
        _REMARK.match(line)
        or (line[0] == "#" and _PROSE.match(line) and len(_fields(line)) != n_fields)
    )


def _are_numbered(sentences: list[list[list[str]]]) -> bool:
    return all(row[0] == str(at) for own in sentences[:20] for at, row in enumerate(own, 1))


def _usual_length(sentences: list[list[list[str]]]) -> int:
    lengths = [len(row) for own in sentences[:20] for row in own]
    return max(dict.fromkeys(lengths), key=lengths.count)


def _check_lengths(
    rows: list[Any], sentences: list[Sentence], n_fields: int, file: InputFile
) -> None:
    for own, sentence in zip(rows, sentences, strict=True):
        if set(map(len, own)) != {n_fields}:
            at = next(at for at, row in enumerate(own) if len(row) != n_fields)
            template = "the line has {} columns, but the others have {}."
            raise file.error(template, len(own[at]), n_fields, line=sentence.lines[at])


def _check_unlabelled(rows: list[Any], n_trained: int, like: Template, file: InputFile) -> None:
    """With no labels to hold them against, wrong columns would go unnoticed."""
    labels, tokens = set(map(str, like.classes)), [row for own in rows[:20] for row in own]
    shares = [np.mean([each in labels for each in column]) for column in zip(*tokens, strict=True)]
    if len(shares) > n_trained and max(shares[1:]) < 0.5:
        raise file.error("the lines have more columns than training's. Put each token on its own.")
    if 1 < len(shares) < n_trained and shares[-1] > 0.9 and len(tokens) > 5:
        template = "the last column holds labels, so it lacks one of training's {} columns."
        raise file.error(template, n_trained)


def _columns(rows: list[Any], n_fields: int, file: InputFile, options: ReadOptions) -> list[str]:
    """A column after the label was usually made from it, so it is no feature."""
    word, asked = int(n_fields > 2 and _are_numbered(rows)), options.label or "last"
    label = n_fields - 1 if asked == "last" else int(asked) - 1 if asked.isdecimal() else -1
    if n_fields < 2:
        raise file.error("each line needs a word and then its label, with a blank or tab between.")
    if not word < label < n_fields:
        template = "`label` must be 'last' or a column from {} to {}; got {!r}."
        raise file.error(template, word + 2, n_fields, asked)
    words, labels = ({row[at] for own in rows for row in own} for at in (word, label))
    if len(labels) > max(2 * len(words), 100):
        template = (
            "the label column has {:,} different values and the words only {:,}. Put the word "
            "first, and its label after it."
        )
        raise file.error(template, len(labels), len(words))
    others = (f"column{number}" for number in range(2, label - word + 1))
    return [*[_UNUSED] * word, _WORD, *others, _LABEL, *[_UNUSED] * (n_fields - label - 1)]
