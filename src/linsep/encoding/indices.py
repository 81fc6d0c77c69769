"""The encoding of sparse data whose features are known by index, as in svmlight files.

Only the indices in use become features, so a huge index costs nothing, and later data may be
narrower or wider.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Integers
from linsep.encoding.base import Encoded, Feature, Options, as_list
from linsep.encoding.parts import Parts
from linsep.encoding.tables.table import Table
from linsep.matrix.layouts.sparse import Sparse
from linsep.messages import Message, listed
from linsep.schema.columns import Schema


class IndexedFromZero(scipy.sparse.csr_array):
    """A sparse array from a file. Its class, which survives slicing, says how the file counts."""

    first_index = 0


class IndexedFromOne(IndexedFromZero):
    first_index = 1


@dataclass(frozen=True)
class IndexEncoding:
    indices: Integers  # ascending
    first_index: int  # that of column 0 in a plain array
    binarize: float | None
    schema: Schema = Schema()  # noqa: RUF009 (it is immutable)

    @classmethod
    def fit(cls, X: Any, options: Options) -> "IndexEncoding":
        has_roles = options.categorical or options.text or options.date_order
        if has_roles or (options.binarize or 0) < 0:
            raise ValueError(
                Message(
                    "Features known by index are numbers that are mostly 0, so `categorical`, "
                    "`text`, `date_order` and a negative `binarize` do not apply."
                )
            )
        named = [*as_list(options.ignore), *as_list(options.numeric)]
        if names := [each for each in named if not str(each).isdecimal()]:
            raise ValueError(f"These features are known by index, so none is {listed(names)}.")
        draft = cls(np.empty(0, np.int64), 0, options.binarize)
        indices, counts, first_index = (
            X.total(_count, draft) if isinstance(X, Parts) else _count(X, draft)
        )
        ignored = np.isin(indices.astype(str), list(map(str, as_list(options.ignore))))
        return cls(indices[(counts >= options.min_count) & ~ignored], first_index, options.binarize)

    def features(self) -> list[Feature]:
        return [(index,) for index in self.indices.tolist()]

    def roles(self) -> dict[Hashable, str]:
        return dict.fromkeys(self.indices.tolist(), "number")

    def texts(self) -> list[Any]:
        return []

    def encode(self, X: Any, threads: int) -> Encoded:
        matrix, indices = self._entries(X)
        places = np.searchsorted(self.indices, indices)
        is_known = np.append(self.indices, -1)[places] == indices
        values = matrix.values[is_known]
        if self.binarize is not None:
            values = (values > np.float64(self.binarize)).view(np.uint8)
        starts = np.append(0, np.cumsum(is_known))[matrix.starts]
        layout = Sparse.of(values, places[is_known].astype(np.uint32), starts, len(self.indices))
        return Encoded(layout, None, len(indices) - len(values))

    def grown(self, X: Any, options: Options) -> "IndexEncoding":
        indices = np.union1d(self.indices, self._entries(X)[1])
        return replace(self, indices=indices) if len(indices) > len(self.indices) else self

    def _entries(self, X: Any) -> tuple[Any, Integers]:
        table = Table(scipy.sparse.csr_array(X))
        matrix: Any = table.numbers(range(table.columns.count), threads=1)
        return matrix, matrix.columns.astype(np.int64) + getattr(X, "first_index", self.first_index)


class _Counts(NamedTuple):
    indices: Integers
    counts: Array
    first_index: int

    def __add__(self, other: Any) -> "_Counts":
        indices, places = np.unique(np.append(self.indices, other.indices), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts))
        return _Counts(indices, counts, min(self.first_index, other.first_index))


def _count(X: Any, draft: IndexEncoding) -> _Counts:
    indices, counts = np.unique(draft._entries(X)[1], return_counts=True)
    return _Counts(indices, counts, getattr(X, "first_index", 0))
