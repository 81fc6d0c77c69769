"""The encoding of input that is all numbers. Unless it binarizes, it copies nothing."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.encoding.base import Encoded, Feature, Options
from linsep.encoding.tables.parted_table import AnyTable
from linsep.encoding.tables.table import Columns, Table
from linsep.matrix.blocks.rows import weighted_rows
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse
from linsep.matrix.stats.moments import column_moments
from linsep.schema.columns import Column, Schema

QUANTITY = -1


@dataclass(frozen=True)
class NumberEncoding:
    schema: Schema
    columns: Columns
    kept: Sequence[int]
    binarize: float | None
    # Only where binarized columns are categories: each feature's place in `kept`, and its value
    # (0, 1 or QUANTITY). "Is 0" is never stored, as it is 1 minus "is 1".
    bits: Integers | None = None
    means: Floats | None = None  # of a frame's kept columns, for later frames that have gaps

    @classmethod
    def fit(
        cls,
        table: AnyTable,
        schema: Schema,
        kept: Sequence[int],
        categorical: set[int],
        options: Options,
        threads: int,
    ) -> "NumberEncoding":
        encoding = cls(schema, table.columns, kept, options.binarize)
        if categorical:
            ones = table.total(_count_rows_with, encoding, threads)
            counts = {QUANTITY: ones, 0: table.n_rows - ones, 1: ones}
            bits = [
                (place, value)
                for place, position in enumerate(kept)
                for value in ((0, 1) if position in categorical else (QUANTITY,))
                if counts[value][place] >= options.min_count
                or (value == QUANTITY and options.min_count == 1)
            ]
            encoding = replace(encoding, bits=np.array(bits, np.int64).reshape(-1, 2))
        elif options.min_count > 1:
            is_common = table.total(_count_rows_with, encoding, threads) >= options.min_count
            encoding = replace(encoding, kept=np.asarray(kept)[is_common].tolist())
        if table.allows_gaps:
            *sums, weight = table.total(_weighted_sums, encoding.kept, threads)
            encoding = replace(encoding, means=np.array(sums) / (weight or 1))
        return encoding

    def features(self) -> list[Feature]:
        labels = self.columns.labels
        if self.bits is None:
            return [(labels[position],) for position in self.kept]
        return [
            (labels[self.kept[place]],) if value == QUANTITY else (labels[self.kept[place]], value)
            for place, value in self.bits.tolist()
        ]

    def roles(self) -> dict[Hashable, str]:
        used = {feature[0]: "category" if feature[1:] else "number" for feature in self.features()}
        return {label: used.get(label, "ignored") for label in self.columns.labels}

    def texts(self) -> list[Any]:
        return []

    def encode(self, X: Any, threads: int) -> Encoded:
        table = X if isinstance(X, Table) else Table(X)
        return Encoded(self._layout(table, threads), self.column_map())

    def grown(self, X: Any, options: Options) -> "NumberEncoding":
        if self.bits is None:
            return self
        table = Table(X)
        ones = _count_rows_with(table, self, threads=1)
        known = set(map(tuple, self.bits.tolist()))
        new = [
            (place, 1 - value)
            for place, value in sorted(known)
            if value != QUANTITY
            and (place, 1 - value) not in known
            and ones[place] != value * table.n_rows
        ]
        return replace(self, bits=np.array([*self.bits.tolist(), *new], np.int64))

    def _layout(self, table: Table, threads: int) -> Layout:
        positions = self.columns.positions_in(table.columns, self.kept)
        layout = table.numbers(positions, threads, self.means, self._described)
        if self.binarize is None:
            return layout
        threshold = np.float64(self.binarize)  # so that float32 values are not compared as such
        if not isinstance(layout, Sparse):
            return Dense.of((layout.values > threshold).view(np.uint8))
        bits = layout.to_scipy()
        if threshold < 0:
            return Dense.of((bits.toarray() > threshold).view(np.uint8))
        bits.data = (bits.data > threshold).view(np.uint8)
        bits.eliminate_zeros()
        return Sparse.from_scipy(bits)

    def _described(self, place: int) -> Column:
        return self.schema[self.columns.labels[self.kept[place]]]

    def column_map(self) -> ColumnMap | None:
        if self.bits is None:
            return None
        is_complement = self.bits[:, 1] == 0
        gains, offsets = np.where(is_complement, -1.0, 1.0), is_complement.astype(np.float64)
        return ColumnMap(self.bits[:, 0], gains, offsets, len(self.kept))


def _weighted_sums(table: Table, kept: Sequence[int], threads: int) -> Floats:
    """Of each column, and then of the weights."""
    layout, weights = table.numbers(kept, threads), table.row_weights
    if not weights.any():
        return np.zeros(len(kept) + 1)
    means, _ = column_moments(weighted_rows(layout, weights, threads), len(kept))
    return np.append(means, 1) * weights.sum()


def _count_rows_with(table: Table, encoding: NumberEncoding, threads: int) -> Integers:
    """For each column, the rows in which it is not 0."""
    layout = encoding._layout(table, threads)
    if isinstance(layout, Sparse):
        return np.bincount(layout.columns[layout.values != 0], minlength=layout.n_columns)
    return np.count_nonzero(layout.values, axis=0)
