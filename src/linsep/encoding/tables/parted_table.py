"""A table whose rows lie in parts. It answers the same questions as a `Table`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from linsep.encoding.parts import Parts
from linsep.encoding.tables.table import Columns, Table
from linsep.messages import listed

Result = TypeVar("Result")


class _Types(NamedTuple):
    columns: Columns
    allows_gaps: bool
    is_text: bool
    non_numbers: frozenset[int]
    categories: frozenset[int]

    def __add__(self, other: Any) -> "_Types":
        if self.columns != other.columns:
            raise ValueError(
                f"The parts of X have different columns: {listed(self.columns.labels)} in one, "
                f"and {listed(other.columns.labels)} in another."
            )
        return _Types(self.columns, *(a | b for a, b in zip(self[1:], other[1:], strict=True)))


def _types_of(table: Table) -> _Types:
    everything = range(table.columns.count)
    mixed = () if table.holds_numbers(everything) else everything
    non_numbers = frozenset(at for at in mixed if not table.holds_numbers([at]))
    categories = frozenset(filter(table.is_declared_category, non_numbers))
    return _Types(table.columns, table.allows_gaps, table.is_text, non_numbers, categories)


class PartedTable:
    def __init__(self, parts: Parts, row_weights: Parts | None) -> None:
        self._parts, self._row_weights, self.n_rows = parts, row_weights, len(parts)
        self._types = self.total(_types_of)
        self.columns, self.allows_gaps, self.is_text = self._types[:3]

    def holds_numbers(self, positions: Sequence[int]) -> bool:
        return self._types.non_numbers.isdisjoint(positions)

    def is_declared_category(self, position: int) -> bool:
        return position in self._types.categories

    def has_gaps(self, positions: Sequence[int]) -> bool:
        return self.allows_gaps and self.total(Table.has_gaps, positions) > 0

    def total(self, compute: Callable[..., Result], *args: Any) -> Result:
        return self._parts.total(_on_table, self._row_weights, compute, *args)


def _on_table(X: Any, row_weights: Any, compute: Callable[..., Result], *args: Any) -> Result:
    return compute(Table(X, row_weights), *args)


AnyTable = Table | PartedTable
