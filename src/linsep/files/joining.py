"""Joins the features of batches that fit in memory."""

from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from linsep.encoding.indices import IndexedFromOne, IndexedFromZero


def joined(parts: list[Any]) -> Any:
    """The rows of several batches' features, one after another."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], list):
        return [row for part in parts for row in part]
    if isinstance(parts[0], pl.DataFrame):
        return pl.concat(parts, how="vertical_relaxed")
    if not scipy.sparse.issparse(parts[0]):
        if len({part.shape[1] for part in parts}) > 1:
            raise ValueError("The files' images are not all of one size.")
        return np.concatenate(parts)
    kind = IndexedFromOne if all(part.first_index for part in parts) else IndexedFromZero
    width = max(part.shape[1] + part.first_index for part in parts) - kind.first_index
    renumbered = [
        scipy.sparse.csr_array(
            (
                part.data,
                part.indices.astype(np.int64) + part.first_index - kind.first_index,
                part.indptr,
            ),
            shape=(part.shape[0], width),
        )
        for part in parts
    ]
    return kind(scipy.sparse.vstack(renumbered, format="csr"))
