"""`Schema`: what each column is for, and how its cells are to be read."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from linsep.schema.dates import USUAL_FIRST_YEAR

UNUSED_ROLES = ("identifier", "ignored", "empty")


class Column(NamedTuple):
    name: Hashable
    role: str = "number"  # or "date", "category", "text", or one of the unused roles
    decimal: str | None = None  # the mark for 1,500 and 1.500, if numbers came as text
    date_order: str | None = None
    first_year: int = USUAL_FIRST_YEAR  # of the hundred that two digits can mean
    is_verbatim: bool = False  # a category that was asked for, whose spellings stay apart
    is_shared: bool = False  # an identifier that several rows have, which then belong together


@dataclass(frozen=True)
class Schema:
    """Columns that it leaves out are numbers. Under such a key, each value's type decides."""

    columns: tuple[Column, ...] = ()
    has_keys: bool = False  # whether rows are named features, and not a table's

    def __getitem__(self, name: Hashable) -> Column:
        return self.by_name.get(name) or Column(name)

    @cached_property
    def by_name(self) -> dict[Hashable, Column]:
        return {column.name: column for column in self.columns}

    def named(self, *roles: str) -> list[Hashable]:
        return [column.name for column in self.columns if column.role in roles]
