"""fastText's: a text on each line, in which a word that starts with __label__ names its class."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import table_batch
from linsep.io.tables.heading import Declared, arrange
from linsep.io.text.streams import InputFile

_LABEL = r"(?:^|\s)__label__\S+"


def recognises(file: InputFile) -> bool:
    """A table can spell its labels in this way too, but then has a header."""
    labels = [bool(re.search(_LABEL.encode(), line)) for line in file.first_lines]
    return 2 * sum(labels) > len(labels) and (labels[0] or file.suffix not in (".csv", ".tsv"))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    pattern = _LABEL.replace(r"\S", r"[^\s,]") if file.suffix == ".csv" else _LABEL
    for numbered in file.lines(options.batch_size):
        lines, texts = zip(*numbered, strict=True)
        whole = pl.Series(texts, dtype=pl.String).str
        labels = whole.extract_all(pattern).list.eval(pl.element().str.strip_chars()).list.unique()
        columns = [whole.replace_all(pattern, "").str.strip_chars()]
        if options.needs_labels or (labels.list.len() > 0).any():
            own = labels.list.eval(pl.element().str.strip_prefix("__label__")).list.sort()
            columns.append(own if (labels.list.len() > 1).any() else own.list.first())
        names = ["text", "label"][: len(columns)]
        heading = arrange(names, len(names), file, options, Declared(strings=[0]))
        yield table_batch(columns, np.array(lines), heading, file, options)
