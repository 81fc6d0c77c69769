"""A table whose rows lie in parts. It answers the same questions as a `Table`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from linsep.checks import listed
from linsep.encoding.parts import Parts
from linsep.encoding.tabular import Columns, Table

Result = TypeVar("Result")


class _Schema(NamedTuple):
    columns: Columns
    is_frame: bool
    is_text: bool
    non_numbers: frozenset[int]
    categories: frozenset[int]

    def __add__(self, other: Any) -> "_Schema":
        if self.columns != other.columns:
            raise ValueError(
                f"The parts of X have different columns: {listed(self.columns.labels)} in one, "
                f"and {listed(other.columns.labels)} in another."
            )
        kinds = self.non_numbers | other.non_numbers, self.categories | other.categories
        return _Schema(self.columns, self.is_frame, self.is_text or other.is_text, *kinds)


def _schema_of(table: Table) -> _Schema:
    everything = range(table.columns.count)
    mixed = () if table.holds_numbers(everything) else everything
    non_numbers = frozenset(at for at in mixed if not table.holds_numbers([at]))
    categories = frozenset(filter(table.is_declared_category, non_numbers))
    return _Schema(table.columns, table.is_frame, table.is_text, non_numbers, categories)


class PartedTable:
    def __init__(self, parts: Parts, row_weights: Parts | None) -> None:
        self._parts, self._row_weights, self.n_rows = parts, row_weights, len(parts)
        self._schema = self.total(_schema_of)
        self.columns, self.is_frame, self.is_text = self._schema[:3]

    def holds_numbers(self, positions: Sequence[int]) -> bool:
        return self._schema.non_numbers.isdisjoint(positions)

    def is_declared_category(self, position: int) -> bool:
        return position in self._schema.categories

    def has_gaps(self, positions: Sequence[int]) -> bool:
        return self.is_frame and self.total(Table.has_gaps, positions) > 0

    def total(self, compute: Callable[..., Result], *args: Any) -> Result:
        return self._parts.total(_on_table, self._row_weights, compute, *args)


def _on_table(X: Any, row_weights: Any, compute: Callable[..., Result], *args: Any) -> Result:
    return compute(Table(X, row_weights), *args)


AnyTable = Table | PartedTable
