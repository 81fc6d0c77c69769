"""Finds a table's schema, from summaries of those columns that need a look."""

from collections.abc import Sequence

import numpy as np

from linsep.encoding.base import Options
from linsep.encoding.tables.parted_table import AnyTable
from linsep.encoding.tables.table import Table
from linsep.messages import Message, listed
from linsep.schema.columns import UNUSED_ROLES, Column, Schema
from linsep.schema.identifiers import FIRST_ROWS, has_telling_name, may_be_numbering
from linsep.schema.rule import decide
from linsep.schema.summary import Summary
from linsep.schema.tallies import Tally


def find_schema(table: AnyTable, options: Options) -> Schema:
    if not (table.allows_gaps or options.asked() or options.is_all_categorical):
        return Schema()  # before making up names for what may be millions of columns
    names, asked = table.columns.labels, options.roles_among(table.columns.labels)
    if table.is_text:
        asked.setdefault(0, "text")
    if table.is_text or not table.allows_gaps:  # a matrix is taken as it is
        columns = {at: decide(names[at], Summary(), role) for at, role in sorted(asked.items())}
    else:
        columns = {at: Column(name) for at, name in enumerate(names)}
        columns |= decide_columns(table, range(len(names)), asked, options.date_order)
    unused = {at: each for at, each in columns.items() if each.role in UNUSED_ROLES}
    if len(unused) == len(names):
        columns |= _last_resort(table, unused)
    return Schema(tuple(columns.values()))


def decide_columns(
    table: AnyTable, positions: Sequence[int], asked: dict[int, str], date_order: str | None
) -> dict[int, Column]:
    """Those that are not plainly numbers."""
    names = table.columns.labels
    is_settled = {at for at, role in asked.items() if role in ("category", "text")}
    numeric = [at for at in positions if table.holds_numbers([at])]
    doubtful = set(positions).difference(numeric)
    doubtful |= {at for at in numeric if has_telling_name(names[at])}
    doubtful |= set(table.total(_doubtful, numeric, table.n_rows) if numeric else ())
    summaries = table.total(_summaries, sorted(doubtful - is_settled), asked)
    return {
        at: decide(
            names[at],
            summaries.get(at) or Summary(),
            asked.get(at),
            declared="category" if table.is_declared_category(at) else None,
            date_order=date_order,
        )
        for at in positions
        if at in doubtful or at in asked
    }


def _doubtful(table: Table, positions: list[int], n_rows: int) -> list[int]:
    """The columns of numbers that could be empty, or number the rows."""
    is_doubtful = may_be_numbering(table.first_rows(positions, FIRST_ROWS), n_rows)
    return np.array(positions)[is_doubtful].tolist()


def _summaries(table: Table, positions: list[int], asked: dict[int, str]) -> Tally:
    summaries = Tally()
    for at in positions:
        try:
            summaries[at] = Summary.of(table.column(at))
        except (TypeError, ValueError):
            if asked.get(at) != "ignored":  # such a column may hold anything
                raise
    return summaries


def _last_resort(table: AnyTable, unused: dict[int, Column]) -> dict[int, Column]:
    """With nothing else to learn from, identifiers must be meant as features."""
    if identifiers := {
        at: Column(column.name, "number" if table.holds_numbers([at]) else "text")
        for at, column in unused.items()
        if column.role == "identifier"
    }:
        return identifiers
    if empty := [column.name for column in unused.values() if column.role == "empty"]:
        verb = "is" if len(empty) == 1 else "are"
        raise ValueError(f"There is nothing to learn from: {listed(empty)} {verb} empty.")
    raise ValueError(Message("`ignore` leaves no columns."))
