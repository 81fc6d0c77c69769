"""The weights, groups and times that a table's own columns give its rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats
from linsep.encoding.parts import Parts
from linsep.encoding.tables.columns import meaning_of
from linsep.encoding.tables.table import Table
from linsep.io.datasets import Dataset
from linsep.messages import Option, at_row, listed
from linsep.model.source import Source, weights_of
from linsep.schema.cells import Cells, as_cells
from linsep.schema.columns import Column
from linsep.schema.spelling import Names, is_blank
from linsep.schema.times import times_of
from linsep.schema.values import numbers_of


def with_row_columns(dataset: Dataset, **asked: str | None) -> Dataset:
    """Its source then names its `weight`, `group` and `time`, so that a model remembers them."""
    source = dataset.source
    names, found = [each for each in source.columns if each != source.label], dict[str, Any]()
    for option, name in asked.items():
        if name is not None:
            if (at := Names(names).find(name)) is None:
                known = f"The columns are {listed(names, 12)}" if names else "This is no table"
                template = "{} {!r} is not a column beside the label. {}."
                raise dataset.place.error(template, Option(option), name, known)
            found[option] = names[at]
    if dataset.y is not None:
        dataset.y.source = (source := replace(source, **found))
    return replace(dataset, source=source)


def row_columns(dataset: Dataset, source: Source, date_order: str | None = None) -> dict[str, Any]:
    """The `sample_weight`, `groups` and `times` that `source` names, where the rows have them."""
    readers: dict[str, tuple[str | None, Any]] = {
        "sample_weight": (source.weight, _weights),
        "groups": (source.group, _groups),
        "times": (source.time, times_of),
    }
    kept = {each.name: Cells.of_polars(each) for each in dataset.kept}
    found, X = {"sample_weight": weights_of(dataset.y)}, dataset.X
    for key, (name, read) in readers.items():
        if name is not None:
            column = Column(name, decimal=source.decimal_of(name), date_order=date_order)
            with dataset.naming_lines():
                job = column, source, read
                if name in kept:
                    found[key] = read(kept[name], column)
                    continue
                pieces: Any = (
                    X.gather(_of_part, *job) if isinstance(X, Parts) else [_of_part(X, *job)]
                )
            if all(each is not None for each in pieces):
                found[key] = np.concatenate(pieces)
    return found


def _of_part(X: Any, column: Column, source: Source, read: Any) -> Array | None:
    table = Table(X)
    names = table.columns.names or [each for each in source.columns if each != source.label]
    return (
        read(table.column(list(names).index(column.name)), column) if column.name in names else None
    )


def _weights(data: Any, column: Column) -> Floats:
    weights = numbers_of(data, column, advice=("A weight must be a number.",) * 2)
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise at_row(row).error("its weight in {!r} must be a number of at least 0.", column.name)
    return weights


def _groups(data: Any, column: Column) -> Array:
    cells = as_cells(data)
    for row, _ in filter(None, [cells.first(map(is_blank, cells.values))]):
        raise at_row(row).error("its group in {!r} is missing.", column.name)
    return np.fromiter(map(meaning_of, cells.values), object)[cells.codes]
