"""Reads Parquet, whose columns come with their types."""

from collections.abc import Iterator

import polars as pl

from linsep.files.arranging import arrange
from linsep.files.frames import tidy_strings
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile


def recognises(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1") and (
        file.suffix == ".parquet" or not file.head[4:5].isalnum()
    )


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    try:
        yield from _batches(file, request)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise file.error(f"this is not a whole Parquet file ({cause}).") from None


def _batches(file: InputFile, request: Request) -> Iterator[Batch]:
    scan = pl.scan_parquet(
        file.path or b"".join(file.chunks()), glob=False, hive_partitioning=False
    )
    names = (schema := scan.collect_schema()).names()
    heading, n_rows = (
        arrange(names, len(names), request, file),
        scan.select(pl.len()).collect().item(),
    )
    if heading.label is not None and request.reads_labels:
        dtype = schema[name := names[heading.label]]
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
            raise file.error(
                f"the label column {name!r} holds {dtype.base_type()} values, not classes. Name "
                "the right column with --label."
            )
    length = max(
        1, n_rows if request.batch_size is None else request.batch_size // (8 * len(names))
    )
    for start in range(0, n_rows, length):
        frame = scan.slice(start, length).collect()
        labels = None if heading.label is None else frame[:, heading.label]
        if labels is not None and labels.dtype in (pl.String, pl.Categorical, pl.Enum):
            labels = labels.cast(pl.String).str.strip_chars().replace("", None)
        if labels is not None and request.needs_labels:
            has_label = (labels.fill_nan(None) if labels.dtype.is_float() else labels).is_not_null()
            request.skip("without a label", len(labels) - int(has_label.sum()))
            frame, labels = frame.filter(has_label), labels.filter(has_label)
        X = pl.DataFrame(
            [frame[:, position].alias(name) for name, position in heading.features.items()]
        )
        strings = (column.str.strip_chars() for column in X if column.dtype == pl.String)
        X = X.with_columns(tidy_strings(column, request) for column in strings)
        kept = [frame[:, position].alias(name) for name, position in heading.kept.items()]
        yield Batch(X, labels, None, kept)
