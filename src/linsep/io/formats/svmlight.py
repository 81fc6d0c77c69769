"""The format of SVMlight and LIBSVM: a label, and then `index:value` for each non-zero."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from linsep.encoding.indices import IndexedFromOne, IndexedFromZero
from linsep.io.batch import Batch, label_lists
from linsep.io.options import ReadOptions
from linsep.io.text.streams import InputFile, Lines
from linsep.model.source import Source
from linsep.schema.cells import Cells

_LARGEST_INDEX = 2**32 - 2
_LINE = re.compile(
    rb"\s*([^\s:,]+\s+|\d+(,\d+)+\s+)?(qid:\d+\s+)?\d+:[-+.\d][^\s:,;|]*(\s+\d+:\S*)*\s*(#.*)?"
)


def recognises(file: InputFile) -> bool:
    lines = [
        line for line in file.first_lines if not line.startswith(b"#") and len(line.split()) > 1
    ]
    return 2 * sum(bool(_LINE.fullmatch(line)) for line in lines) > len(lines)


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    for numbered in file.lines(options.batch_size):
        yield _parse(numbered, file, options)


def _parse(numbered: Lines, file: InputFile, options: ReadOptions) -> Batch:
    lines, texts = zip(*numbered, strict=True)
    tokens = pl.Series(texts, dtype=pl.String).str.replace("#.*", "").str.extract_all(r"\S+")
    rows = pl.DataFrame({"tokens": tokens, "line": lines})
    rows = rows.filter(pl.col("tokens").list.len() > 0).with_row_index("row")
    file.remarks.skip("empty or a comment", len(tokens) - len(rows))
    firsts = rows["tokens"].list.first()
    has_label = ~firsts.str.contains(":", literal=True)
    has_several = options.between_labels or firsts.str.contains(",", literal=True).any()
    for index in (~has_label).arg_true()[: int(options.needs_labels and not has_several)]:
        raise file.error("the label is missing.", line=rows["line"][index])

    entries = rows.with_columns(
        pl.col("tokens").list.slice(pl.lit(has_label.cast(pl.Int64)))
    ).explode("tokens")
    entries = entries.filter(~pl.col("tokens").str.starts_with("qid:"))
    parts = entries["tokens"].str.splitn(":", 2).struct.unnest()
    indices, values = (
        parts[:, 0].cast(pl.Int64, strict=False),
        parts[:, 1].cast(pl.Float64, strict=False),
    )
    is_sound = (indices.is_between(0, _LARGEST_INDEX) & values.is_finite()).fill_null(False)
    for index in (~is_sound).arg_true()[:1]:
        raise file.error(
            "{!r} is not index:value, with an index from 0 to {:,} and a finite value. For named "
            "features, use `format='events'`.",
            entries["tokens"][index],
            _LARGEST_INDEX,
            line=entries["line"][index],
        )

    columns, owners = indices.to_numpy(), entries["row"].to_numpy()
    order = (
        np.lexsort((columns, owners))
        if (np.diff(columns) <= 0)[np.diff(owners) == 0].any()
        else slice(None)
    )
    columns = columns[order]
    for index in np.flatnonzero((np.diff(columns) == 0) & (np.diff(owners) == 0))[:1]:
        raise file.error(
            "the index {} occurs twice.", columns[index], line=entries["line"][int(index)]
        )
    known = (
        options.like.indices if options.like and options.like.indices is not None else columns[:0]
    )
    kind = IndexedFromOne if min(columns.min(initial=1), known.min(initial=1)) else IndexedFromZero
    width = max(columns.max(initial=1), known.max(initial=1)) + 1 - kind.first_index
    index_type = np.int32 if max(width, len(columns)) < 2**31 else np.int64
    starts = np.searchsorted(owners, np.arange(len(rows) + 1)).astype(index_type)
    columns = (columns - kind.first_index).astype(index_type)
    X = kind(
        (values.to_numpy(writable=True)[order], columns, starts), shape=(len(rows), int(width))
    )
    labels = Cells.of_polars(firsts.set(~has_label, None)) if has_label.any() else None
    if labels and has_several:
        labels = label_lists(labels, ",")
    return Batch(
        X, labels if has_several or has_label.all() else None, Source(), rows["line"].to_numpy()
    )
