"""The encoding of tables whose columns have different roles."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from linsep.encoding.base import Encoded, Feature, Options
from linsep.encoding.columns import CategoryColumn, ColumnEncoding, Entries, NumberColumn
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.parted_table import AnyTable
from linsep.encoding.table_schema import decide_columns
from linsep.encoding.tabular import Columns, Table
from linsep.encoding.text import TextColumn
from linsep.matrix.layouts.sparse import Sparse
from linsep.messages import Message
from linsep.schema.columns import UNUSED_ROLES, Column, Schema
from linsep.schema.tallies import Tally

COLUMN_KINDS: dict[str, Any] = {
    "number": NumberColumn,
    "date": NumberColumn,
    "category": CategoryColumn,
    "text": TextColumn,
}
_FEWEST_TO_JUDGE = 5  # rows. Fewer can well be empty or new by chance


def fit_table(
    table: AnyTable, schema: Schema, options: Options, threads: int
) -> "NumberEncoding | TableEncoding":
    everything = range(table.columns.count)
    names = table.columns.labels if schema.columns else ()
    roles = {at: role for at, name in enumerate(names) if (role := schema[name].role) != "number"}
    left_out = {at for at, role in roles.items() if role in UNUSED_ROLES}
    kept: Sequence[int] = (
        [at for at in everything if at not in left_out] if left_out else everything
    )
    plain = {"identifier", "ignored", *["category"] * (options.binarize is not None)}
    if set(roles.values()) <= plain and table.holds_numbers(kept) and not table.has_gaps(kept):
        return NumberEncoding.fit(table, schema, kept, set(roles) - left_out, options, threads)
    columns = {at: schema[table.columns.labels[at]] for at in kept}
    return TableEncoding(schema, table.columns, _fit_parts(table, columns, options))


def _fit_parts(
    table: AnyTable, columns: dict[int, Column], options: Options
) -> dict[int, ColumnEncoding]:
    drafts = {
        at: COLUMN_KINDS[column.role].draft(column, options, table.allows_gaps)
        for at, column in columns.items()
    }
    tallies = table.total(_tally, drafts)
    parts = {at: drafts[at].fitted(tallies[at], options) for at in drafts}
    return {at: part for at, part in parts.items() if part is not None}


def _tally(table: Table, drafts: dict[int, ColumnEncoding]) -> Tally:
    return Tally(
        {at: part.tally(table.column(at), table.row_weights) for at, part in drafts.items()}
    )


@dataclass(frozen=True)
class TableEncoding:
    schema: Schema
    columns: Columns
    parts: dict[int, ColumnEncoding]  # by the column's position

    def features(self) -> list[Feature]:
        return [feature for part in self.parts.values() for feature in part.features()]

    def roles(self) -> dict[Hashable, str]:
        return {
            label: self.parts[position].column.role if position in self.parts else "ignored"
            for position, label in enumerate(self.columns.labels)
        }

    def encode(self, X: Any, threads: int) -> Encoded:
        table = X if isinstance(X, Table) else Table(X)
        pieces = [part.encode(data) for part, data in self._with_data(table)]
        shifted = [each.features + start for each, start in zip(pieces, self._starts, strict=False)]
        places = [
            np.concatenate([np.empty(0, np.int32), *each], dtype=np.int32)
            for each in ([piece.rows for piece in pieces], shifted)
        ]
        values = np.concatenate([np.empty(0), *(piece.values for piece in pieces)])
        matrix = scipy.sparse.csr_array((values, places), (table.n_rows, self._starts[-1]))
        notes = () if X is table else tuple(self._notes(pieces, table.n_rows))
        return Encoded(
            Sparse.from_scipy(matrix), None, sum(each.n_unseen for each in pieces), notes
        )

    def grown(self, X: Any, options: Options) -> "TableEncoding":
        table = Table(X)
        grown = [part.grown(data) for part, data in self._with_data(table)]
        parts = dict(zip(self.parts, grown, strict=True)) | self._once_empty(table, options)
        if all(part is self.parts.get(at) for at, part in parts.items()):
            return self
        columns = self.schema.by_name | {part.column.name: part.column for part in parts.values()}
        return TableEncoding(
            Schema(tuple(columns.values())), self.columns, dict(sorted(parts.items()))
        )

    @cached_property
    def _starts(self) -> list[int]:
        return np.cumsum([0, *(len(part.features()) for part in self.parts.values())]).tolist()

    def _with_data(self, table: Table) -> Iterator[Any]:
        positions = self.columns.positions_in(table.columns, list(self.parts))
        return zip(self.parts.values(), map(table.column, positions), strict=True)

    def _once_empty(self, table: Table, options: Options) -> dict[int, ColumnEncoding]:
        """The columns that were empty until now."""
        names = self.columns.labels
        own = [at for at, name in enumerate(names) if self.schema[name].role == "empty"]
        places = dict(zip(self.columns.positions_in(table.columns, own), own, strict=True))
        found = decide_columns(table, list(places), {}, options.date_order)
        columns = {at: found.get(at, Column(""))._replace(name=names[places[at]]) for at in places}
        used = {at: column for at, column in columns.items() if column.role not in UNUSED_ROLES}
        return {places[at]: part for at, part in _fit_parts(table, used, options).items()}

    def _notes(self, pieces: list[Entries], n_rows: int) -> Iterator[Message]:
        for part, piece in zip(self.parts.values(), pieces, strict=True):
            if n_rows >= _FEWEST_TO_JUDGE and piece.n_empty == n_rows:
                yield Message("Column {!r} is empty, but training used it.", part.column.name)
            elif n_rows >= _FEWEST_TO_JUDGE and 2 * piece.n_strange > n_rows:
                template = "In most rows, column {!r} holds nothing that training had."
                yield Message(template, part.column.name)
