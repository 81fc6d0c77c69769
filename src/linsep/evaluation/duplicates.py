"""Counts held-out rows that also occur in training, where they flatter a score."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Array
from linsep.encoding.expansion import plain_encoding
from linsep.encoding.features import Features
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.inputs import materialised
from linsep.encoding.parts import Parts
from linsep.encoding.records.encoding import records_of
from linsep.encoding.tables.table import Table
from linsep.schema.cells import ColumnData, as_cells
from linsep.schema.columns import UNUSED_ROLES

_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class KnownRows:
    """Eight bytes for each training row. They are compared as given, in the columns in use."""

    def __init__(self, features: Features, batches: Iterable[Any]) -> None:
        self._of = functools.partial(_fingerprints, features)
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


def _fingerprints(features: Features, X: Any) -> Array:
    if (schema := features.encoding.schema).has_keys:
        unused = set(schema.named(*UNUSED_ROLES))
        rows = (row.items() if isinstance(row, Mapping) else zip(row) for row in records_of(X))
        sets = (frozenset(item for item in row if item[0] not in unused) for row in rows)
        return np.fromiter(map(hash, sets), np.int64)
    encoding = plain_encoding(features.encoding)
    if isinstance(encoding, IndexEncoding):
        return _of_sparse(X, getattr(X, "first_index", encoding.first_index))
    table, roles = Table(materialised(X)), list(features.roles.values())
    used = [at for at, role in enumerate(roles) if role not in ("ignored", "identifier")]
    positions = encoding.columns.positions_in(table.columns, used)
    if scipy.sparse.issparse(X):
        return _of_sparse(scipy.sparse.csr_array(X)[:, list(positions)], 0)
    # A running sum over the columns, so that memory stays at a few numbers for each row.
    sums = np.zeros(table.n_rows, np.uint64)
    for place, position in enumerate(positions):
        sums += _terms(np.array([place]), _bits(table.column(position)))
    return sums.view(np.int64)


def _of_sparse(X: Any, first_index: int) -> Array:
    X = scipy.sparse.csr_array(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    terms = _terms(X.indices.astype(np.int64) + first_index, _bits(X.data))
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[X.indptr]).view(np.int64)


def _terms(places: Array, bits: Array) -> Array:
    """What cells add to their rows' fingerprints. A zero adds nothing, so it need not be stored."""
    odd_keys = _mixed((places.astype(np.uint64) + np.uint64(1)) * _ODD) | np.uint64(1)
    return _mixed(_mixed(bits) * odd_keys)


def _mixed(bits: Array) -> Array:
    bits = (bits ^ (bits >> _HALF)) * _ODD
    return bits ^ (bits >> _HALF)


def _bits(data: ColumnData) -> Array:
    """64 bits for each cell, equal for equal values whatever their type."""
    if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
        return (data.astype(np.float64) + 0.0).view(np.uint64)  # adding turns -0.0 into 0.0
    cells = as_cells(data)
    hashes = [hash(each if type(each) is str else (repr(each),)) for each in cells.values]
    return cells.spread(hashes, np.int64).view(np.uint64)
