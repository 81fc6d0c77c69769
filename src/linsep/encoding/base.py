"""What the encodings of all kinds of input have in common."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Protocol

from linsep.checks import listed
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.layout import Layout

# A column or key alone is a quantity, and with a value it is 1 where the column has that value.
# Three parts are a name in pieces, such as ("age", " is ", "missing").
Feature = tuple[Hashable, ...]

COLUMN_OPTIONS = ("categorical", "text", "numeric", "ignore")  # those that name columns or keys


class Encoded(NamedTuple):
    """The features are the layout's columns, unless `columns` maps those to them."""

    layout: Layout
    columns: ColumnMap | None = None
    n_unseen: int = 0  # occurrences of features that training did not have

    def expanded(self) -> Layout:
        return self.layout if self.columns is None else self.columns.expand(self.layout)


class Encoding(Protocol):
    def features(self) -> Sequence[Feature]: ...

    def roles(self) -> dict[Hashable, str]: ...

    def encode(self, X: Any, threads: int) -> Encoded: ...

    def grown(self, X: Any) -> "Encoding":
        """An encoding that also has the new features of X; this one if there are none."""


@dataclass(frozen=True)
class Options:
    binarize: float | None = None
    categorical: Any = None
    text: Any = None
    numeric: Any = None
    ignore: Any = None
    ngrams: int = 2
    min_count: int = 1
    date_order: str | None = None
    has_gaps: bool = False  # whether a missing number is filled in, as in a frame

    def is_all(self, option: str) -> bool:
        given = getattr(self, option)
        return option == "categorical" and isinstance(given, str) and given == "all"

    def named(self, option: str) -> list[Any]:
        """The columns or keys that an option lists one by one."""
        return [] if self.is_all(option) else as_list(getattr(self, option))

    def all_named(self) -> set[Any]:
        return {each for option in COLUMN_OPTIONS for each in self.named(option)}

    def chosen(self, option: str, names: Sequence[Hashable]) -> set[int]:
        """The positions of the columns that an option names, by name or by position."""
        given = getattr(self, option)
        if self.is_all(option):
            return set(range(len(names)))
        if not (given := as_list(given)):
            return set()
        positions = {name: position for position, name in enumerate(names)}
        folded = {str(name).casefold(): position for name, position in positions.items()}
        found = set()
        for column in given:
            if column in positions:
                found.add(positions[column])
            elif isinstance(column, str) and column.casefold() in folded:
                found.add(folded[column.casefold()])
            elif isinstance(column, Integral) and 0 <= int(column) < len(names):
                found.add(int(column))
            else:
                raise ValueError(f"{option} names {column!r}, but the columns are {listed(names)}.")
        return found


def as_list(columns: Any) -> list[Any]:
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | Integral) else list(columns)


def feature_names(features: Sequence[Feature]) -> list[str]:
    """`column` or `column=value`. Features that would share a name have their parts quoted."""
    names = [("=" if len(each) == 2 else "").join(map(str, each)) for each in features]
    if len(set(names)) == len(names):
        return names
    uses = Counter(names)
    return [
        name if uses[name] == 1 else "=".join(map(repr, feature))
        for name, feature in zip(names, features, strict=True)
    ]
