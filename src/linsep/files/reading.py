"""`read`: from a path to X and y, in any format."""

import dataclasses
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.checks import check_choice, check_count
from linsep.encoding.encoder import Encoder
from linsep.estimators.base import SOURCE_KEY
from linsep.files import idx, samples, table
from linsep.files.labels import LABEL_CASES, later_labels, training_labels
from linsep.files.request import Batch, Request, Source, Template
from linsep.files.streams import InputFile, open_input

READERS: dict[str, Callable[[InputFile, Request], Iterator[Batch]]] = {
    "table": table.read,
    "idx": idx.read,
}


@dataclass(frozen=True)
class Dataset:
    """X and y, with all that a report should say about how they were read."""

    name: str
    X: Any
    y: Array
    lines: Integers | None
    source: Source
    notes: list[str]
    skipped: dict[str, int]


def read(
    path: str | Path,
    label: str | None = None,
    format: str | None = None,
    like: Any = None,
    **options: Any,
) -> tuple[Any, Array]:
    """Read labelled data from a file."""
    template = None if like is None else template_of(like.encoder_, like.classes_, like.source_)
    dataset = read_dataset(path, label=label, format=format, like=template, **options)
    return dataset.X, dataset.y


def template_of(encoder: Encoder, classes: Array, source: dict[str, Any] | None) -> Template:
    roles = {str(name): role for name, role in encoder.roles_.items()}
    is_named = hasattr(encoder, "feature_names_in_")
    known = Source(columns=list(roles), has_header=is_named) if source is None else Source(**source)
    return Template(known, roles, is_named, classes)


def read_dataset(
    path: str | Path,
    *,
    label: str | None = None,
    format: str | None = None,
    like: Template | None = None,
    encoding: str = "utf-8",
    rows: int | None = None,
    positive: object = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    label_case: str | None = None,
) -> Dataset:
    check_choice("format", format, (None, *READERS))
    check_choice("decimal", decimal, (None, ".", ","))
    check_choice("label_case", label_case, LABEL_CASES)
    if rows is not None:
        check_count("rows", rows, least=1)
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise ValueError(f"separator must be one character, 'tab' or 'space'; got {separator!r}.")
    request = Request(None if label is None else str(label), header, separator, decimal, rows, like)
    request.source.positive = None if positive is None else str(positive)

    with _opened(path, encoding) as file:
        if file.name.startswith(samples.PREFIX):
            batch = samples.read(file, request)
        else:
            request.source.format = format or ("idx" if idx.recognises(file) else "table")
            (batch,) = READERS[request.source.format](file, request)
    X, labels, lines = batch if rows is None else batch.head(rows)
    if labels is None or not len(labels):
        raise file.error("the file has no rows.")

    def complain(text: str, index: int | None) -> ValueError:
        return file.error(text, None if index is None or lines is None else lines[index])

    if like is None:
        y = training_labels(labels, request, label_case, complain)
        # The labels carry how they were read, so that a model fitted on them can remember it.
        y = y.astype(np.dtype(y.dtype, metadata={SOURCE_KEY: dataclasses.asdict(request.source)}))
    else:
        y = later_labels(labels, request, like)
    return Dataset(file.name, X, y, lines, request.source, request.notes, dict(request.skipped))


@contextmanager
def _opened(path: str | Path, encoding: str) -> Iterator[InputFile]:
    if str(path).startswith(samples.PREFIX):
        yield InputFile(str(path), io.BytesIO(), encoding)
    else:
        with open_input(path, encoding) as file:
            yield file
