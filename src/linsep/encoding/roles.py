"""How one column of a table becomes features, for each role that it can have."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Protocol

import numpy as np
import scipy.sparse

from linsep.arrays import Array
from linsep.encoding.base import Feature, Options
from linsep.encoding.inputs import not_finite


class ColumnEncoding(Protocol):
    role: ClassVar[str]

    def features(self) -> list[Feature]: ...

    def encode(self, cells: Array) -> Any:
        """A sparse matrix with a row for each cell and a column for each feature."""

    def grown(self, cells: Array) -> "ColumnEncoding": ...


def holds_categories(cells: Array) -> bool:
    if cells.dtype.kind == "O":
        return any(isinstance(cell, str | tuple) for cell in cells)
    return cells.dtype.kind in "US"


@dataclass(frozen=True)
class NumberColumn:
    role: ClassVar[str] = "number"
    name: Hashable
    binarize: float | None

    @classmethod
    def fit(cls, name: Hashable, cells: Array, options: Options) -> ColumnEncoding:
        return cls(name, options.binarize)

    def features(self) -> list[Feature]:
        return [(self.name,)]

    def encode(self, cells: Array) -> Any:
        values = cells.astype(np.float64)
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise not_finite(values[row], row, self.name)
        return scipy.sparse.csr_array(_binarized(values, self.binarize)[:, None])

    def grown(self, cells: Array) -> ColumnEncoding:
        return self


@dataclass(frozen=True)
class CategoryColumn:
    role: ClassVar[str] = "category"
    name: Hashable
    binarize: float | None
    categories: list[Hashable]

    @classmethod
    def fit(cls, name: Hashable, cells: Array, options: Options) -> ColumnEncoding:
        counts = Counter(_as_categories(cells, options.binarize))
        common = [value for value, count in counts.items() if count >= options.min_count]
        return cls(name, options.binarize, _in_order(common))

    def features(self) -> list[Feature]:
        return [(self.name, category) for category in self.categories]

    def encode(self, cells: Array) -> Any:
        places = {category: place for place, category in enumerate(self.categories)}
        codes = np.array([places.get(cell, -1) for cell in _as_categories(cells, self.binarize)])
        is_known = codes >= 0
        parts = np.ones(is_known.sum()), codes[is_known], np.append(0, np.cumsum(is_known))
        return scipy.sparse.csr_array(parts, (len(cells), len(places)))

    def grown(self, cells: Array) -> ColumnEncoding:
        values = {*self.categories, *_as_categories(cells, self.binarize)}
        return replace(self, categories=_in_order(values))


def _binarized(values: Array, threshold: float | None) -> Array:
    return values if threshold is None else (values > np.float64(threshold)).view(np.uint8)


def _as_categories(cells: Array, binarize: float | None) -> list[Hashable]:
    if cells.dtype.kind in "biuf" and np.isfinite(cells).all():
        return _binarized(cells, binarize).tolist()
    return [None if cell != cell else cell for cell in cells.tolist()]


def _in_order(categories: Any) -> list[Hashable]:
    """Numbers ascending and then the rest by name. A whole float is named as an integer."""
    plain = [
        int(each) if isinstance(each, float) and each.is_integer() else each for each in categories
    ]
    return sorted(plain, key=lambda each: (0, each) if isinstance(each, Real) else (1, str(each)))
