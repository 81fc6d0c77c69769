"""A table of numbers without a header is given as an array, unless it needs what a frame allows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.tables.batches import as_frame
from linsep.matrix.blocks.memory import Blocks
from linsep.schema.identifiers import FIRST_ROWS, is_identifier, may_be_numbering
from linsep.schema.summary import Summary
from linsep.schema.tallies import Tally


def is_matrix(X: Any) -> bool:
    return isinstance(X, np.ndarray) or all(
        each.is_numeric() or each == pl.Boolean for each in X.dtypes
    )


def refuse_nan(batch: Batch) -> None:
    """In a bare matrix it is likelier a failed calculation than a gap."""
    for column in batch.X if isinstance(batch.X, pl.DataFrame) else ():
        if column.dtype.is_float() and math.isnan(column.sum()):
            for row in column.is_nan().arg_true()[:1]:
                template = "column {!r} contains NaN. Write NA if it is a gap."
                raise batch.origin.place(row).error(template, column.name)


def can_be_arrays(batches: Blocks[Batch]) -> bool:
    """An array is taken as it is, so it can have neither gaps nor a column to leave out."""
    if batches.total(_is_full) < len(batches):
        return False
    doubtful = batches.total(_doubtful, batches.total(len))
    summaries = batches.total(_summaries, set(doubtful))
    return not any(is_identifier(f"x{at}", each, is_number=True) for at, each in summaries.items())


def with_array(batch: Batch) -> Batch:
    if isinstance(batch.X, np.ndarray):
        return batch
    return replace(batch, X=batch.X.to_numpy(order="c", writable=True))


def with_frame(batch: Batch, names: list[str]) -> Batch:
    return replace(batch, X=as_frame(batch.X, names)) if isinstance(batch.X, np.ndarray) else batch


def _is_full(batch: Batch) -> bool:
    X = batch.X
    return is_matrix(X) and (isinstance(X, np.ndarray) or not any(each.has_nulls() for each in X))


def _doubtful(batch: Batch, n_rows: int) -> list[int]:
    return np.flatnonzero(may_be_numbering(np.asarray(batch.X[:FIRST_ROWS]), n_rows)).tolist()


def _summaries(batch: Batch, positions: set[int]) -> Tally:
    return Tally({at: Summary.of(np.asarray(batch.X[:, at])) for at in positions})
