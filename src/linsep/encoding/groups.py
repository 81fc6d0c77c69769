"""The rows that share an identifier, which a split must keep together."""

from typing import Any

import numpy as np

from linsep import alerts
from linsep.arrays import Integers
from linsep.encoding.parts import Parts
from linsep.encoding.record_schema import values_under
from linsep.encoding.records import records_of
from linsep.encoding.tabular import Table
from linsep.schema.cells import Cells, as_cells
from linsep.schema.columns import Schema
from linsep.schema.spelling import is_blank


def groups_of(schema: Schema, X: Any) -> Integers | None:
    """Each row's group. A row without the identifier is alone in its own."""
    if schema.grouping is None:
        return None
    alerts.warn(UserWarning(f"Splits keep the rows of each {schema.grouping.name!r} together."))
    pieces = X.gather(_cells, schema) if isinstance(X, Parts) else [_cells(X, schema)]
    numbers: dict[Any, int] = {}
    groups = np.concatenate(
        [
            cells.spread(
                [
                    -1 if is_blank(each) else numbers.setdefault(each, len(numbers))
                    for each in cells.values
                ]
            )
            for cells in pieces
        ]
    )
    # Numbered by their first rows, so that the splits are the same however the rows are held.
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    return np.where(groups < 0, np.arange(len(groups)), firsts[places])


def _cells(X: Any, schema: Schema) -> Cells:
    assert schema.grouping is not None
    if schema.has_keys:
        return values_under(schema.grouping.name, records_of(X))
    return as_cells((table := Table(X)).column(table.columns.labels.index(schema.grouping.name)))
