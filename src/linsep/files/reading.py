"""`read`: from a path to X and y, in any format."""

import dataclasses
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.checks import RowError
from linsep.estimators.base import SOURCE_KEY
from linsep.files import samples
from linsep.files.formats import reader_for
from linsep.files.labels import later_labels, training_labels
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile, open_input
from linsep.files.template import Source, Template


@dataclass(frozen=True)
class Dataset:
    """X and y, with all that a report should say about how they were read."""

    name: str
    X: Any
    y: Any
    lines: Integers | None
    source: Source
    notes: list[str]
    skipped: dict[str, int]
    kept: Sequence[Any] = ()

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Errors about a row of X name its line in the file."""
        try:
            yield
        except RowError as error:
            line = "" if self.lines is None else f", line {self.lines[error.row]}"
            raise ValueError(f"{self.name}{line}: {error.without_row()}") from None


def read(
    path: str | Path,
    label: str | None = None,
    format: str | None = None,
    like: Any = None,
    *,
    encoding: str = "utf-8",
    rows: int | None = None,
    positive: object = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    label_case: str | None = None,
    verbatim: Sequence[str] | str = (),
) -> tuple[Any, Array | None]:
    """Read a file as `X, y`. Rows that had to be skipped give a warning.

    X is a Polars frame for a table, a NumPy array for IDX or bare numbers, a SciPy array for
    svmlight, and a list for named features.

    Parameters
    ----------
    path : str
        A file, which may be compressed; "-" for standard input; or a sample, such as "sample:iris".
    label : str, optional
        A column's name, "first" or "last". By default, the one called label, class, target or y,
        else the last.
    format : {"table", "svmlight", "idx", "events", "jsonl"}, optional
        By default it is recognised. Workbooks and Parquet files are tables.
    like : fitted model, optional
        Read the file as that model's training file was read. Without labels, y is None.
    encoding : str, default "utf-8"
    rows : int, optional
        Only the first so many.
    positive : label, optional
        This label against all the others, which become "(rest)".
    header, separator, decimal, sheet : optional
        For a table, where the defaults are wrong or the file is ambiguous.
    values : {":", "="}, optional
        For events: what stands between a feature's name and its value.
    label_case : {"merge", "keep"}, optional
        For labels such as Yes and yes.
    verbatim : list of columns or "all", optional
        Columns in which numbers may mix with words, and letter case matters.

    Examples
    --------
    >>> X, y = read("sample:iris")
    >>> X.shape, y[0]
    ((150, 4), 'setosa')
    """
    template = None if like is None else Template.of(like.encoder_, like.classes_, like.source_)
    dataset = read_dataset(
        path,
        Request(
            label=label,
            format=format,
            like=template,
            needs_labels=like is None,
            encoding=encoding,
            rows=rows,
            positive=positive,
            header=header,
            separator=separator,
            decimal=decimal,
            sheet=sheet,
            values=values,
            label_case=label_case,
            verbatim=verbatim,
        ),
    )
    lost = {reason: count for reason, count in dataset.skipped.items() if "empty" not in reason}
    for note in [*dataset.notes, *[describe_skipped(dataset.name, lost)] * bool(lost)]:
        warnings.warn(note, stacklevel=2)
    return dataset.X, dataset.y


def describe_skipped(name: str, skipped: dict[str, int]) -> str:
    count = sum(skipped.values())
    reasons = ", ".join(f"{each:,} {reason}" for reason, each in skipped.items())
    return f"{name}: skipped {count:,} {'row' if count == 1 else 'rows'} ({reasons})."


def read_dataset(path: str | Path, request: Request) -> Dataset:
    (dataset,) = read_in_parts(path, request)
    return dataset


def read_in_parts(path: str | Path, request: Request) -> Iterator[Dataset]:
    """Parts of about `request.batch_size`. Each one's notes cover the file so far."""
    with _opened(path, request.encoding) as file:
        reader = samples.read if file.name.startswith(samples.PREFIX) else reader_for(file, request)
        n_rows = 0
        for batch in reader(file, request):
            batch = batch if request.rows is None else batch.head(request.rows - n_rows)
            if len(batch):
                n_rows += len(batch)
                yield _dataset(batch, request, file)
            if n_rows == request.rows:
                break
        if n_rows == 0:
            raise file.error("the file has no rows.")


def _dataset(batch: Batch, request: Request, file: InputFile) -> Dataset:
    def complain(text: str, index: int | None) -> ValueError:
        return file.error(
            text, None if index is None or batch.lines is None else batch.lines[index]
        )

    y = None
    if batch.labels is not None and request.like is not None:
        y = later_labels(batch.labels, request, request.like) if request.reads_labels else None
    elif batch.labels is not None:
        y = training_labels(batch.labels, request, complain)
        # The labels carry how they were read, so that a model fitted on them can remember it.
        y = y.astype(np.dtype(y.dtype, metadata={SOURCE_KEY: dataclasses.asdict(request.source)}))
    about = request.source, request.notes, dict(request.skipped)
    return Dataset(file.name, batch.X, y, batch.lines, *about, batch.kept)


@contextmanager
def _opened(path: str | Path, encoding: str) -> Iterator[InputFile]:
    if str(path).startswith(samples.PREFIX):
        yield InputFile(str(path), io.BytesIO(), encoding)
    else:
        with open_input(path, encoding) as file:
            yield file
