"""The encoding of tables whose columns have different roles."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from linsep.encoding.base import Encoded, Feature, Options
from linsep.encoding.inputs import Columns, Table
from linsep.encoding.roles import CategoryColumn, ColumnEncoding, NumberColumn, holds_categories
from linsep.matrix.sparse import Sparse


@dataclass(frozen=True)
class TableEncoding:
    columns: Columns
    parts: dict[int, ColumnEncoding]  # by the column's position

    @classmethod
    def fit(
        cls, table: Table, kept: Sequence[int], categorical: set[int], options: Options
    ) -> tuple["TableEncoding", Encoded]:
        labels, parts = table.columns.labels, {}
        for position in kept:
            cells = table.column(position)
            is_category = position in categorical or holds_categories(cells)
            kind = CategoryColumn if is_category else NumberColumn
            parts[position] = kind.fit(labels[position], cells, options)
        encoding = cls(table.columns, parts)
        return encoding, encoding._encode(table)

    def features(self) -> list[Feature]:
        return [feature for part in self.parts.values() for feature in part.features()]

    def roles(self) -> dict[Hashable, str]:
        return {
            label: self.parts[position].role if position in self.parts else "ignored"
            for position, label in enumerate(self.columns.labels)
        }

    def encode(self, X: Any, threads: int) -> Encoded:
        return self._encode(Table(X))

    def grown(self, X: Any) -> "TableEncoding":
        columns = self._cells(Table(X))
        grown = [
            part.grown(cells) for part, cells in zip(self.parts.values(), columns, strict=True)
        ]
        return replace(self, parts=dict(zip(self.parts, grown, strict=True)))

    def _cells(self, table: Table) -> Any:
        return map(table.column, self.columns.positions_in(table.columns, list(self.parts)))

    def _encode(self, table: Table) -> Encoded:
        columns = zip(self.parts.values(), self._cells(table), strict=True)
        pieces = [part.encode(cells) for part, cells in columns]
        return Encoded(Sparse.from_scipy(scipy.sparse.hstack(pieces, "csr", np.float64)))
