"""The rows that share an identifier, which a split must keep together."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from linsep import alerts
from linsep.arrays import Integers
from linsep.encoding.parts import Parts
from linsep.encoding.records.encoding import records_of
from linsep.encoding.records.roles import values_under
from linsep.encoding.tables.columns import meaning_of
from linsep.encoding.tables.table import Table
from linsep.messages import listed
from linsep.schema.cells import Cells, as_cells
from linsep.schema.columns import Schema
from linsep.schema.spelling import Names, is_blank

_LARGEST_SHARE = 0.1  # of the rows, for a group that several identifiers join up


def groups_of(schema: Schema, X: Any, labels: Integers) -> Integers | None:
    """Each row's group. Where identifiers cross, as customers and products do, they would join all
    rows in one. So those whose rows agree most in their labels come first.
    """
    owners = {each.name: _owners(schema, each.name, X) for each in schema.columns if each.is_shared}
    if not owners:
        return None
    first, *others = sorted(owners, key=lambda name: -_agreement(owners[name], labels))
    groups, names = owners[first], [first]
    for name in others:
        joined = _joined(groups, owners[name])
        if np.bincount(joined).max() <= max(
            _LARGEST_SHARE * len(joined), np.bincount(groups).max()
        ):
            groups, names = joined, [*names, name]
    rest = [name for name in others if name not in names]
    but = f", but cannot also do so for {listed(rest)}" if rest else ""
    alerts.warn(UserWarning(f"Splits keep the rows of each {listed(names)} together{but}."))
    return groups


def _owners(schema: Schema, name: Hashable, X: Any) -> Integers:
    """For each row, the first with its value. One without a value is alone."""
    firsts: dict[Any, int] = {}
    pieces, start = [], 0
    for cells in (
        X.gather(cells_named, schema, name)
        if isinstance(X, Parts)
        else [cells_named(X, schema, name)]
    ):
        own = np.unique(cells.codes, return_index=True)[1] + start
        found = np.full(len(own), -1)
        for at in np.argsort(own).tolist():
            if not is_blank(value := cells.values[at]):
                found[at] = firsts.setdefault(meaning_of(value), own[at])
        pieces.append(cells.spread(found))
        start += len(cells)
    return np.where((owners := np.concatenate(pieces)) < 0, np.arange(start), owners)


def cells_named(X: Any, schema: Schema, name: Hashable) -> Cells:
    """All gaps, if X lacks that column."""
    if schema.has_keys:
        return values_under(name, records_of(X))
    at = Names((table := Table(X)).columns.labels).find(name)
    return Cells.of([None] * table.n_rows) if at is None else as_cells(table.column(at))


def _agreement(owners: Integers, labels: Integers) -> float:
    """The share of later rows that have the label of their group's first."""
    is_later = owners != np.arange(len(owners))
    return float((labels == labels[owners])[is_later].sum() / max(is_later.sum(), 1))


def _joined(groups: Integers, others: Integers) -> Integers:
    """Each group, here too, goes by its first row."""
    links = scipy.sparse.coo_array((np.ones(len(groups)), (groups, others)), (len(groups),) * 2)
    components = connected_components(links, directed=False)[1][groups]
    _, firsts, places = np.unique(components, return_index=True, return_inverse=True)
    return firsts[places]
