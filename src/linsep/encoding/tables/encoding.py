"""The encoding of tables whose columns have different roles."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linsep.arrays import Integers
from linsep.encoding.base import FEWEST_TO_JUDGE, Encoded, Feature, Options
from linsep.encoding.entries import Entries, side_by_side
from linsep.encoding.tables.column_kinds import fit_columns
from linsep.encoding.tables.columns import ColumnEncoding
from linsep.encoding.tables.numbers import NumberEncoding
from linsep.encoding.tables.parted_table import AnyTable
from linsep.encoding.tables.roles import decide_columns
from linsep.encoding.tables.table import Columns, Table
from linsep.encoding.text.column import TextColumn
from linsep.messages import Message
from linsep.schema.cells import ColumnData
from linsep.schema.columns import UNUSED_ROLES, Column, Schema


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
    parts = fit_columns(table.total, columns, options, threads, table.allows_gaps)
    return TableEncoding(schema, table.columns, parts)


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

    def texts(self) -> list[tuple[TextColumn, Integers]]:
        return [
            (part, np.arange(end - part.n_features, end))
            for part, end in zip(self.parts.values(), np.cumsum(self._widths), strict=True)
            if isinstance(part, TextColumn)
        ]

    def text_data(self, X: Any) -> list[ColumnData]:
        return [data for part, data in self._with_data(Table(X)) if isinstance(part, TextColumn)]

    def encode(self, X: Any, threads: int) -> Encoded:
        table = X if isinstance(X, Table) else Table(X)
        pieces = [part.encode(data, threads) for part, data in self._with_data(table)]
        is_judged = X is not table and table.n_rows >= FEWEST_TO_JUDGE
        notes = tuple(self._notes(pieces, table.n_rows)) if is_judged else ()
        layout = side_by_side(pieces, self._widths, table.n_rows)
        return Encoded(layout, None, sum(each.n_unseen for each in pieces), notes)

    def grown(self, X: Any, options: Options) -> "TableEncoding":
        table = Table(X)
        grown = [part.grown(data, options) for part, data in self._with_data(table)]
        parts = dict(zip(self.parts, grown, strict=True)) | self._once_empty(table, options)
        if all(part is self.parts.get(at) for at, part in parts.items()):
            return self
        columns = self.schema.by_name | {part.column.name: part.column for part in parts.values()}
        return TableEncoding(
            Schema(tuple(columns.values())), self.columns, dict(sorted(parts.items()))
        )

    @cached_property
    def _widths(self) -> list[int]:
        return [part.n_features for part in self.parts.values()]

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
        parts = fit_columns(table.total, used, options, threads=1, has_others=True)
        return {places[at]: part for at, part in parts.items()}

    def _notes(self, pieces: list[Entries], n_rows: int) -> Iterator[Message]:
        for part, piece in zip(self.parts.values(), pieces, strict=True):
            if piece.n_empty == n_rows:
                yield Message("Column {!r} is empty, but training used it.", part.column.name)
            elif 2 * piece.n_strange > n_rows:
                template = "In most rows, column {!r} holds nothing that training had."
                yield Message(template, part.column.name)
