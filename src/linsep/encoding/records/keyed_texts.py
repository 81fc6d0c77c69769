"""The texts among named features, seen as the columns of a table."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.schema.cells import Cells


class KeyedTexts(NamedTuple):
    records: Sequence[Any]
    respelled: Callable[[Any], Any]  # gives a row the keys that training had
    weights: Any = None

    @property
    def row_weights(self) -> Floats:
        """Whoever gave weights that do not fit will be told later."""
        is_fit = self.weights is not None and len(self.weights) == len(self.records)
        return self.weights if is_fit else np.ones(len(self.records))

    def column(self, key: Hashable) -> Cells:
        rows = (row if isinstance(row, dict | Mapping) else {} for row in self.records)
        cells = (row[key] if key in row else self.respelled(row).get(key) for row in rows)
        return Cells.of([None if cell is None or cell != cell else str(cell) for cell in cells])
