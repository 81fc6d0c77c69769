"""The encoding of tables whose columns have different roles."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Array
from linsep.encoding.base import Encoded, Feature, Options
from linsep.encoding.columns import CategoryColumn, ColumnEncoding, DateColumn, NumberColumn
from linsep.encoding.dates import shown_calendar
from linsep.encoding.parted_table import AnyTable
from linsep.encoding.tabular import Columns, Table
from linsep.encoding.tallies import Tally
from linsep.encoding.words import TextColumn
from linsep.matrix.layouts.sparse import Sparse

COLUMN_KINDS: dict[str, Any] = {
    kind.role: kind for kind in (NumberColumn, DateColumn, CategoryColumn, TextColumn)
}


@dataclass(frozen=True)
class TableEncoding:
    columns: Columns
    parts: dict[int, ColumnEncoding]  # by the column's position

    @classmethod
    def fit(cls, table: AnyTable, roles: dict[int, str], options: Options) -> "TableEncoding":
        labels, calendars = table.columns.labels, Tally()
        if "date" in roles.values():
            calendars = table.total(_calendars, [at for at in roles if roles[at] == "date"])
        drafts = {at: COLUMN_KINDS[role].draft(labels[at], options) for at, role in roles.items()}
        drafts |= {at: drafts[at].with_calendar(shown) for at, shown in calendars.items()}
        tallies = table.total(_tally, drafts)
        parts = {at: drafts[at].fitted(tallies[at], options) for at in drafts}
        return cls(table.columns, {at: part for at, part in parts.items() if part is not None})

    def features(self) -> list[Feature]:
        features = [feature for part in self.parts.values() for feature in part.features()]
        if [part.role for part in self.parts.values()] == ["text"]:
            return [feature[-1:] for feature in features]  # a lone text needs no column name
        return features

    def roles(self) -> dict[Hashable, str]:
        return {
            label: self.parts[position].role if position in self.parts else "ignored"
            for position, label in enumerate(self.columns.labels)
        }

    def encode(self, X: Any, threads: int) -> Encoded:
        return self._encode(X if isinstance(X, Table) else Table(X))

    def grown(self, X: Any) -> "TableEncoding":
        grown = [part.grown(cells) for part, cells in self._with_cells(Table(X))]
        if all(new is old for new, old in zip(grown, self.parts.values(), strict=True)):
            return self
        return replace(self, parts=dict(zip(self.parts, grown, strict=True)))

    def _with_cells(self, table: Table) -> Any:
        positions = self.columns.positions_in(table.columns, list(self.parts))
        pairs = zip(self.parts.values(), positions, strict=True)
        return ((part, _cells_for(part, table, at)) for part, at in pairs)

    def _encode(self, table: Table) -> Encoded:
        encoded = [part.encode(cells) for part, cells in self._with_cells(table)]
        pieces, unseen = zip(
            *encoded or [(scipy.sparse.csr_array((table.n_rows, 0)), 0)], strict=True
        )
        return Encoded(
            Sparse.from_scipy(scipy.sparse.hstack(pieces, "csr", np.float64)), None, sum(unseen)
        )


def _cells_for(part: ColumnEncoding, table: Table, position: int) -> Array:
    return table.column(
        position, is_exact=isinstance(part, CategoryColumn) and part.binarize is None
    )


def _calendars(table: Table, positions: list[int]) -> Tally:
    return Tally({at: shown_calendar(table.column(at)) for at in positions})


def _tally(table: Table, drafts: dict[int, ColumnEncoding]) -> Tally:
    weights = table.row_weights
    return Tally(
        {at: part.tally(_cells_for(part, table, at), weights) for at, part in drafts.items()}
    )
