"""Counts held-out rows that also occur in training, where they flatter a score."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Array
from linsep.encoding.encoder import Encoder
from linsep.encoding.inputs import as_records
from linsep.encoding.parts import Parts
from linsep.encoding.tabular import Table

_ODD = np.uint64(0x9E3779B97F4A7C15)


class KnownRows:
    """Eight bytes for each training row. They are compared as given, in the columns in use."""

    def __init__(self, encoder: Encoder, batches: Iterable[Any]) -> None:
        self._encoder = encoder
        pieces = [
            piece
            for X in batches
            for piece in (X.gather(self._of) if isinstance(X, Parts) else [self._of(X)])
        ]
        self._known = np.concatenate(pieces)
        self._known.sort()

    def count_in(self, X: Any) -> int:
        wanted = self._of(X)
        places = np.searchsorted(self._known, wanted).clip(max=len(self._known) - 1)
        return int((self._known[places] == wanted).sum())

    def _of(self, X: Any) -> Array:
        return np.fromiter(_fingerprints(self._encoder, X), np.int64)


def _fingerprints(encoder: Encoder, X: Any) -> Iterator[int]:
    if (records := as_records(X)) is not None:
        return (
            hash(frozenset(row.items() if isinstance(row, Mapping) else row)) for row in records
        )
    if scipy.sparse.issparse(X):
        first, X = (
            getattr(X, "first_index", 0),
            scipy.sparse.csr_array(X, dtype=np.float64, copy=True),
        )
        X.sum_duplicates()
        X.eliminate_zeros()
        parts = (
            np.split(each, X.indptr[1:-1]) for each in (X.indices.astype(np.int64) + first, X.data)
        )
        return (
            hash(columns.tobytes() + values.tobytes())
            for columns, values in zip(*parts, strict=True)
        )

    table, roles = Table(X), list(encoder.roles_.values())
    used = [at for at, role in enumerate(roles) if role not in ("ignored", "identifier")]
    positions = encoder.encoding_.columns.positions_in(table.columns, used)
    # A running mix of the columns, so that memory stays at a few numbers for each row.
    mixed = np.zeros(table.n_rows, np.uint64)
    for position in positions:
        mixed = (mixed ^ _bits(table.column(position))) * _ODD
        mixed ^= mixed >> np.uint64(32)
    return iter(mixed.view(np.int64).tolist())


def _bits(cells: Array) -> Array:
    """64 bits for each cell, equal for equal values whatever their type."""
    if cells.dtype.kind in "biuf":
        return (cells.astype(np.float64) + 0.0).view(np.uint64)  # adding turns -0.0 into 0.0
    hashes = (hash(repr(None if cell != cell else cell)) for cell in cells.tolist())
    return np.fromiter(hashes, np.int64, len(cells)).view(np.uint64)
