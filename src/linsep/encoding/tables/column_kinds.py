"""Fits each column's encoding by its role, for tables and for the texts among named features."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from linsep import alerts
from linsep.encoding.base import Options
from linsep.encoding.tables.columns import CategoryColumn, ColumnEncoding, NumberColumn
from linsep.encoding.text.column import TextColumn, measure_texts
from linsep.encoding.text.recipe import choose_recipe
from linsep.messages import Message
from linsep.schema.columns import Column
from linsep.schema.tallies import Tally

Key = TypeVar("Key")

COLUMN_KINDS: dict[str, Any] = {
    "number": NumberColumn,
    "date": NumberColumn,
    "category": CategoryColumn,
    "text": TextColumn,
}


def fit_columns(
    total: Callable[..., Any],
    columns: Mapping[Key, Column],
    options: Options,
    threads: int,
    allows_gaps: bool = True,
    has_others: bool = False,
) -> dict[Key, Any]:
    """`total(compute, *args)` adds up `compute(table, *args)` over the parts. Such a table has a
    `column` for each key, and `row_weights`. `has_others` is for features besides these columns.
    """
    texts = [key for key, column in columns.items() if column.role == "text"]
    measures = total(_measure, texts) if texts else {}
    filled = sum(each["rows"] / max(each["all rows"], 1) for each in measures.values())
    n_shares = max(filled + (has_others or len(columns) > len(texts)), 1)
    drafts = {
        key: TextColumn(column, choose_recipe(measures[key], options, n_shares))
        if key in measures
        else COLUMN_KINDS[column.role].draft(column, options, allows_gaps)
        for key, column in columns.items()
    }
    learners = {
        key: drafts[key] for key in drafts if key not in measures or options.terms != "none"
    }
    tallies = total(_tally, learners, threads) if learners else {}
    parts = drafts | {key: drafts[key].fitted(tallies[key], options) for key in learners}
    for key in texts if options.terms != "none" else ():
        if not parts[key].terms and options.terms == "final":
            template = "The texts of {!r} give no features, as no term occurs in enough rows."
            alerts.warn(UserWarning(Message(template, columns[key].name)))
    return {key: part for key, part in parts.items() if part is not None}


def _measure(table: Any, keys: list[Any]) -> Tally:
    return Tally({key: measure_texts(table.column(key), table.row_weights) for key in keys})


def _tally(table: Any, drafts: dict[Any, ColumnEncoding], threads: int) -> Tally:
    weights = table.row_weights
    return Tally(
        {at: part.tally(table.column(at), weights, threads) for at, part in drafts.items()}
    )
