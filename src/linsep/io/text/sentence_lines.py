"""Files with a line for each token, and blank lines between the sentences."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.text.streams import InputFile
from linsep.model.source import Source
from linsep.schema.cells import Cells

LABEL_MARK = "\0"  # where a predicted label goes. No text file holds it
Test = Callable[[str], bool]


class Sentence(NamedTuple):
    tokens: list[str]
    lines: list[int]  # their numbers
    # If they are to be written back: the other lines before each token, and after the last.
    others: dict[int, list[str]] | None


def _never(line: str) -> bool:
    return False


def first_sentences(file: InputFile, is_remark: Test = _never) -> list[list[str]]:
    """The tokens' lines in the head of a file, to recognise it by."""
    text, sentences = (
        file.head.decode(file.encoding, "replace").removeprefix("\ufeff"),
        [list[str]()],
    )
    for line in text.splitlines()[: -1 if len(text) > 2000 else None][:2000]:
        if not line.strip():
            sentences.append([])
        elif not is_remark(line):
            sentences[-1].append(line)
    return list(filter(None, sentences))


def sentence_batches(
    file: InputFile, options: ReadOptions, is_remark: Test = _never
) -> Iterator[list[Sentence]]:
    """No batch splits a sentence. Remarks are lines that hold no token."""

    def new() -> Sentence:
        return Sentence([], [], None if options.reads_labels else {})

    done, (tokens, lines, others), has_ended = list[Sentence](), new(), False
    for block in file.blocks(options.batch_size):
        text = file.decode(block).replace("\r\n", "\n").replace("\r", "\n")
        for number, line in enumerate(
            text.removesuffix("\n").split("\n") if text else (), block.first
        ):
            if (is_blank := not line.strip()) or is_remark(line):
                has_ended |= is_blank and bool(tokens)
                if others is not None:
                    others.setdefault(len(tokens), []).append(line)
                continue
            if has_ended:
                done.append(Sentence(tokens, lines, others))
                (tokens, lines, others), has_ended = new(), False
            tokens.append(line)
            lines.append(number)
        if block.is_last and tokens:
            done.append(Sentence(tokens, lines, others))
        if done:
            yield done
            done = []


def batch_of(
    sentences: list[Sentence],
    X: list[Any],
    y: list[list[str]] | None,
    source: Source,
    gap: str,
    has_columns: Test = _never,
) -> Batch:
    """Written back, a token gets `gap` and its label, and a remark that `has_columns` a _."""
    labels = None if y is None else Cells.of([tuple(map(_composed, own)) for own in y])
    texts = [_with_marks(each, gap, has_columns) for each in sentences if each.others is not None]
    lines = np.array([each.lines[0] for each in sentences])
    source = replace(source, has_sentences=True)
    return Batch(X, labels, source, lines, kept=[pl.Series("text", texts)] if texts else ())


def _composed(label: str) -> str:
    return unicodedata.normalize("NFC", label)


def _with_marks(sentence: Sentence, gap: str, has_columns: Test) -> str:
    lines = [line.rstrip(" \t") + gap + LABEL_MARK for line in sentence.tokens]
    for at, own in sorted((sentence.others or {}).items(), reverse=True):
        lines[at:at] = [line + f"{gap}_" * bool(line.strip() and has_columns(line)) for line in own]
    return "\n".join([*lines, ""])
