"""Weights for only some (feature, label) pairs, as one flat vector, and their layout.

A cell is one label of one row of the scores. To a solver the layout is a matrix with a row for each
cell and a column for each weight, which is never formed.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.blocks.rows import for_row_ranges
from linsep.matrix.jit.aligned import aligned_zeros
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import padded_width
from linsep.matrix.layouts.layout import Selection, all_rows, frozen
from linsep.matrix.layouts.sparse import Sparse

_LANES_PER_MOVE = 8  # so many lanes of a vector cost as much as one scattered number


class Pairs(NamedTuple):
    """Feature i has the weights `starts[i]:starts[i + 1]`, for ascending `labels`."""

    starts: Integers
    labels: Integers
    n_labels: int

    @classmethod
    def of(cls, pattern: Any) -> "Pairs":
        """From a SciPy array of features by labels, in canonical compressed rows."""
        starts, labels = pattern.indptr.astype(np.uint32), pattern.indices.astype(np.uint32)
        return cls(starts, labels, pattern.shape[1])

    @property
    def width(self) -> int:
        return padded_width(self.n_labels)

    def as_scipy(self, weights: Floats) -> Any:
        parts = weights, self.labels.astype(np.int32), self.starts.astype(np.int32)
        return scipy.sparse.csr_array(parts, (len(self.starts) - 1, self.n_labels))


class Moves(NamedTuple):
    """A sparse matrix as a list of entries. Short rows would cost a mispredicted branch each."""

    cells: Integers
    columns: Integers
    values: Floats

    def multiply(self, weights: Floats, scores: Floats) -> None:
        _add_moved(self.columns, self.cells, self.values, weights.ravel(), scores.ravel())

    def add_transposed(self, factors: Floats, total: Floats, squared: bool = False) -> None:
        values = self.values**2 if squared else self.values
        _add_moved(self.cells, self.columns, values, factors.ravel(), total.ravel())

    def with_columns(self, chosen: Selection) -> "Moves":
        kept = np.flatnonzero(slots := chosen.slots[self.columns])
        return Moves(self.cells[kept], slots[kept] - 1, self.values[kept])


class PairRows(NamedTuple):
    """Features with many labels go through a dense table, whose rows are whole vectors."""

    common: Sparse  # those features, with a column for each row of the table
    table: Moves  # from the weights to the table
    rare: Moves  # from the other weights to the scores
    width: int
    n_columns: int

    @classmethod
    def of(cls, rows: Sparse, pairs: Pairs) -> "PairRows":
        counts = np.bincount(rows.columns, minlength=rows.n_columns)
        present, width = np.flatnonzero(counts), pairs.width
        counts, sizes = counts[present], pairs.starts[present + 1] - pairs.starts[present]
        is_common = (counts - 1) * sizes * _LANES_PER_MOVE > (counts + 1) * width
        is_common |= 2 * sizes > width  # or the list could outgrow the table
        chosen = Selection.of(present[is_common], rows.n_columns)
        one_each = np.ones(n := len(chosen.columns)), chosen.columns, np.arange(n + 1)
        table = _moves(Sparse.of(*one_each, rows.n_columns), pairs, sizes[is_common].sum())
        rare = _moves(rows, pairs, int(counts @ (sizes * ~is_common)), chosen.slots)
        return cls(rows.with_columns(chosen), table, rare, width, len(pairs.labels))

    @property
    def values(self) -> Array:
        """As many as a dense layout has whose products take as long, with those of a chain."""
        per_row = self.width * (self.width + 30) // 8
        count = self.shape[0] * per_row + len(self.common.values) * self.width // 4
        count += 4 * len(self.rare.cells)
        return np.broadcast_to(1.0, count)

    @property
    def shape(self) -> tuple[int, int]:
        return self.common.shape[0], self.n_columns

    def multiply(self, rows: Any, weights: Floats) -> Floats:
        """For all rows, as a block has no others. There is no intercept."""
        table = aligned_zeros((self.common.n_columns + 1, self.width), weights.dtype)
        self.table.multiply(weights, table)
        scores = self.common.multiply(all_rows(self.common), table)
        self.rare.multiply(weights, scores)
        return scores

    def add_transposed(
        self, rows: Any, factors: Floats, total: Floats, squared: bool = False
    ) -> None:
        table = aligned_zeros((self.common.n_columns + 1, self.width), total.dtype)
        self.common.add_transposed(all_rows(self.common), factors, table, squared)
        self.table.add_transposed(table, total)
        self.rare.add_transposed(factors, total, squared)

    def with_columns(self, chosen: Selection) -> "PairRows":
        table, rare = self.table.with_columns(chosen), self.rare.with_columns(chosen)
        return PairRows(self.common, table, rare, self.width, len(chosen.columns))

    def combined(self, factors: Any) -> Sparse:
        """A SciPy array with a column for each cell, times the matrix."""
        cells, places = np.unique(factors.indices, return_inverse=True)
        parts = factors.data, places, factors.indptr
        narrow = scipy.sparse.csr_array(parts, (factors.shape[0], len(cells)))
        return Sparse.from_scipy((narrow @ self._rows_of(cells)).sorted_indices())

    def _rows_of(self, rows: Integers) -> Any:
        n_rows, n_columns = self.shape[0] * self.width, self.n_columns
        tokens, labels = np.divmod(rows, self.width)
        table = np.full(self.common.n_columns * self.width, -1, np.int32)
        table[self.table.cells] = self.table.columns
        own = self.common.subset(tokens)
        owners = np.repeat(np.arange(len(rows)), np.diff(own.starts).astype(np.int64))
        columns = table[own.columns.astype(np.int64) * self.width + labels[owners]]
        places = Selection.of(rows, n_rows).slots[self.rare.cells]
        found, others = np.flatnonzero(columns >= 0), np.flatnonzero(places)
        entries = (
            np.append(own.values[found], self.rare.values[others]),
            (
                np.append(owners[found], places[others] - 1),
                np.append(columns[found], self.rare.columns[others]),
            ),
        )
        return scipy.sparse.csr_array(entries, (len(rows), n_columns))


def pair_scores(rows: Any, coef: Any, threads: int) -> Floats:
    """`rows @ coef.T`, where `coef` is a SciPy array in compressed columns."""
    if coef.shape[1] != rows.shape[1]:
        raise ValueError(f"coef_ has the shape {coef.shape}, which does not fit the features.")
    scores, weights = np.zeros((rows.shape[0], coef.shape[0])), coef.data.astype(float, copy=False)
    pairs = Pairs(coef.indptr, coef.indices, coef.shape[0])
    for_row_ranges(_pair_scores, rows, threads, rows, pairs, weights, scores)
    return scores


@inline
def add_pair_scores(
    pairs: Pairs, feature: int, value: float, weights: Floats, scores: Floats
) -> None:
    for place in range(np.uint64(pairs.starts[feature]), np.uint64(pairs.starts[feature + 1])):
        scores[np.uint64(pairs.labels[place])] += value * weights[place]


@kernel
def _pair_scores(
    start: int, stop: int, rows: Sparse, pairs: Pairs, weights: Floats, scores: Floats
) -> None:
    for row in range(start, stop):
        for position in range(rows.starts[row], rows.starts[row + 1]):
            add_pair_scores(
                pairs, rows.columns[position], rows.values[position], weights, scores[row]
            )


def _moves(rows: Sparse, pairs: Pairs, count: int, skipped: Integers | None = None) -> Moves:
    moves = Moves(np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count))
    skipped = np.zeros(rows.n_columns, np.uint32) if skipped is None else skipped
    _list_moves(
        rows.values,
        frozen(rows.columns, np.uint32),
        rows.starts,
        pairs,
        pairs.width,
        skipped,
        moves,
    )
    return moves


@kernel
def _list_moves(
    values: Floats,
    features: Integers,
    starts: Integers,
    pairs: Pairs,
    width: int,
    skipped: Integers,
    moves: Moves,
) -> None:
    count = 0
    for row in range(len(starts) - 1):
        for position in range(starts[row], starts[row + 1]):
            feature = features[position]
            if not skipped[feature]:
                for column in range(pairs.starts[feature], pairs.starts[feature + 1]):
                    moves.cells[count] = row * width + pairs.labels[column]
                    moves.columns[count], moves.values[count] = column, values[position]
                    count += 1


@kernel
def _add_moved(
    sources: Integers, targets: Integers, values: Floats, source: Floats, target: Floats
) -> None:
    for at in range(len(values)):
        target[targets[at]] += values[at] * source[sources[at]]
