"""Counts the test rows that training has too, or whose person it has. Both flatter a score."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Array
from linsep.encoding.expansion import plain_encoding
from linsep.encoding.features import Features
from linsep.encoding.from_dask import in_memory
from linsep.encoding.groups import cells_named
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.parts import Parts
from linsep.encoding.records.encoding import records_of
from linsep.encoding.sentences.encoding import SentenceEncoding, sentences_of
from linsep.encoding.tables.columns import category_of, meaning_of
from linsep.encoding.tables.table import Table
from linsep.model.linear import Classifier
from linsep.schema.cells import Cells, ColumnData, as_cells
from linsep.schema.columns import UNUSED_ROLES, Column
from linsep.schema.spelling import is_blank
from linsep.schema.tallies import hashes_of
from linsep.schema.values import days_of, numbers_of


class KnownRows:
    """Eight bytes for each training row. They are compared in the columns in use."""

    def __init__(self, model: Classifier, batches: Iterable[Any]) -> None:
        self._features, self._schema = model.features, model.features.encoding.schema
        group = model.source.group if model.source else None
        names = [each.name for each in self._schema.columns if each.is_shared or each.name == group]
        self._owners, pieces = {name: set[Hashable]() for name in names}, []
        for X in batches:
            X = X if isinstance(X, Parts) else in_memory(X)[0]
            for fingerprints, owners in (
                X.gather(self._facts) if isinstance(X, Parts) else [self._facts(X)]
            ):
                pieces.append(fingerprints)
                for name, cells in owners.items():
                    self._owners[name].update(
                        meaning_of(each) for each in cells.values if not is_blank(each)
                    )
        self._known = np.sort(np.concatenate(pieces))

    def count_in(self, X: Any) -> dict[str, Any]:
        """The `duplicates` and `shared` of an evaluation. Sentences count by their tokens."""
        wanted, owners = self._facts(X)
        is_known = (
            self._known[np.searchsorted(self._known, wanted).clip(max=len(self._known) - 1)]
            == wanted
        )
        if isinstance(self._features.encoding, SentenceEncoding):
            is_known = is_known * list(map(len, X))
        shared = {
            name: int(
                cells.spread(
                    [meaning_of(each) in self._owners[name] for each in cells.values]
                ).sum()
            )
            for name, cells in owners.items()
        }
        return {"duplicates": int(is_known.sum()), "shared": +Counter(shared)}

    def _facts(self, X: Any) -> tuple[Array, dict[Hashable, Cells]]:
        owners = {name: cells_named(X, self._schema, name) for name in self._owners}
        return _fingerprints(self._features, X), owners


def _fingerprints(features: Features, X: Any) -> Array:
    if isinstance(features.encoding, SentenceEncoding):
        return np.fromiter((hash(repr(list(each))) for each in sentences_of(X)), np.int64)
    if (schema := features.encoding.schema).has_keys:
        unused = set(schema.named(*UNUSED_ROLES))
        rows = (row.items() if isinstance(row, Mapping) else zip(row) for row in records_of(X))
        texts = set(schema.named("text"))
        sets = (
            frozenset(
                (item[0], _plain(item[-1])) if item[0] in texts else item
                for item in row
                if item[0] not in unused
            )
            for row in rows
        )
        return np.fromiter(map(hash, sets), np.int64)
    encoding = plain_encoding(features.encoding)
    if isinstance(encoding, IndexEncoding):
        return _of_sparse(X, getattr(X, "first_index", encoding.first_index))
    table, roles = Table(X), list(features.roles.values())
    used = [at for at, role in enumerate(roles) if role not in ("ignored", "identifier")]
    positions = encoding.columns.positions_in(table.columns, used)
    if scipy.sparse.issparse(X):
        return _of_sparse(scipy.sparse.csr_array(X)[:, list(positions)], 0)
    # A running sum over the columns, so that memory stays at a few numbers for each row.
    sums = np.zeros(table.n_rows, np.uint64)
    for place, (at, position) in enumerate(zip(used, positions, strict=True)):
        bits = _cell_bits(table.column(position), schema[encoding.columns.labels[at]])
        sums += _terms(np.array([place]), bits)
    return sums.view(np.int64)


def _of_sparse(X: Any, first_index: int) -> Array:
    X = scipy.sparse.csr_array(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    terms = _terms(X.indices.astype(np.int64) + first_index, hashes_of(X.data))
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[X.indptr]).view(np.int64)


def _terms(places: Array, hashes: Array) -> Array:
    """What cells add to their rows' fingerprints. A zero adds nothing, so it need not be stored."""
    terms = hashes * (hashes_of(places + 1) | np.uint64(1))
    return terms ^ terms >> np.uint64(29)


def _plain(value: Any) -> Any:
    """No term shows the case of a text, or the spaces around it."""
    return value.strip().lower() if isinstance(value, str) else value


def _cell_bits(data: ColumnData, column: Column) -> Array:
    """64 bits for each cell, equal for equal values whatever their type and spelling."""
    if column.role in ("date", "number"):
        numbers = (days_of if column.role == "date" else numbers_of)(data, column)
        return hashes_of(np.where(numbers == numbers, numbers, np.nan))  # NaN has many forms
    cells = as_cells(data)
    values = map(_plain if column.role == "text" else category_of, cells.values)
    return cells.spread([hash(str(each)) for each in values], np.int64).view(np.uint64)
