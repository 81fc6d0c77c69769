"""Finds the columns that are combinations of others, to the precision of their values.

The Gram matrix shows only half of the digits, so it just names suspects. What the other columns
leave of each is then computed from the data, and measured against what rounding could leave.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse

from linsep.arrays import Booleans, Floats, Integers
from linsep.losses.likelihood import Block, Likelihood
from linsep.matrix.blocks.rows import Rows, spread_rows
from linsep.matrix.layouts.layout import Selection
from linsep.matrix.stats.gram import add_gram, in_weights_order
from linsep.optimize.presolve.huge_values import typical_size, usual_sizes
from linsep.optimize.presolve.stored_columns import Presolved

MOST_COLUMNS = 2000
_SUSPECT = 1e-10  # a pivot of the Gram matrix, as a share of the column's sum of squares
_SAMPLE_ROWS_PER_COLUMN = 10
# What a few operations leave in a value, as a share of it.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 8 * 2.0**-53, 4 * 2.0**-24
_CHUNK_VALUES = 2**21


class Redundancy(NamedTuple):
    rows: Integers  # of the weights: the columns that were examined, and last the intercept's
    # A column for each redundant one: weights for those rows, centred, that change no score.
    null_vectors: Floats
    redundant: Integers  # the row of weights that each vector makes unnecessary
    # Columns that cancel in huge values but differ in ordinary ones, by less than float64 shows.
    drowned: Integers


def find_redundancy(
    presolved: Presolved,
    columns: Integers,
    has_intercept: bool,
    most: int = MOST_COLUMNS,
    minuends: Likelihood | None = None,
) -> Redundancy:
    """Of more than `most` columns, it examines those that are least like rare words.

    If the rows are differences, their rounding is that of the `minuends`.
    """
    if minuends is not None:
        minuends = minuends.with_columns(np.unique(presolved.columns.sources, return_index=True)[1])
    mean, std = presolved.moments if minuends is None else minuends.moments
    sizes, n_rows = np.append(np.hypot(mean, std), 1), presolved.centred.n_rows
    if len(columns) > most:
        likeness = np.maximum(abs(mean) / (sizes[:-1] + 1e-300), std)[columns]
        columns = np.sort(columns[np.argsort(-likeness)[:most]])
    rows = np.append(columns, len(mean))
    search = _Search(presolved, rows, has_intercept, minuends)
    # Columns that are independent in some rows are so in all.
    share = _SAMPLE_ROWS_PER_COLUMN * len(rows) / n_rows
    if share > 0.5 or len(search.suspects(search.gram(share), sizes[rows] * n_rows**0.5)[1]):
        return search.redundancy()
    return Redundancy(rows, np.zeros((len(rows), 0)), rows[:0], rows[:0])


class _Search:
    def __init__(
        self, presolved: Presolved, rows: Integers, has_intercept: bool, minuends: Likelihood | None
    ) -> None:
        self._likelihood, self._blocks = presolved.centred, presolved.centred.blocks
        self._rows, self._columns, self._origin = rows, rows[:-1], presolved.origin[rows]
        self._has_intercept, self._minuends = has_intercept, minuends

    def gram(self, share: float) -> Floats:
        """Of that share of the rows. Their weights have no say in what is redundant."""
        likelihood, size = self._likelihood, len(self._rows)
        chosen = Selection.of(self._columns, likelihood.n_columns)
        about = chosen, min(size, likelihood.n_values / likelihood.n_rows), share
        return in_weights_order(self._blocks.sum(_add_gram, (size, size), np.float64, *about)[0])

    def suspects(self, gram: Floats, sizes: Floats) -> tuple[Floats, Integers]:
        """Weights whose scores are an orthonormal basis of the other columns, and the suspects."""
        units = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
        units[-1] *= 1e3 * self._has_intercept  # it is first in line, or else out of the running
        scaled = gram * units * units[:, None]
        factor, order, rank, _ = scipy.linalg.lapack.dpstrf(scaled, _SUSPECT)
        rank *= scaled.diagonal().max() > _SUSPECT
        kept, suspects, basis = order[:rank] - 1, order[rank:] - 1, np.zeros((len(gram), rank))
        if len(suspects := suspects[suspects < len(self._columns)]):
            basis[kept] = _inverse(np.triu(factor[:rank, :rank])) * units[kept, None]
        return basis, suspects

    def redundancy(self) -> Redundancy:
        gram, columns = self.gram(1.0), self._columns
        stored, shift = self._minuends or self._likelihood, self._origin
        if self._minuends is not None:  # what the subtraction took away is like an origin
            self._origin = np.append(usual_sizes(self._minuends, columns)[1], 0)
        origin = self._origin
        sizes = np.hypot(np.sqrt(gram.diagonal()), origin * self._likelihood.n_rows**0.5)
        basis, suspects = self.suspects(gram, sizes)
        rests = np.eye(len(gram))[:, suspects] - basis @ (basis.T @ gram[:, suspects])
        if not len(suspects):
            return Redundancy(self._rows, rests, suspects, suspects)
        for _ in range(2):
            rests -= basis @ (basis.T @ self._blocks.total(_correlations, columns, rests))
        triangles = self._blocks.gather(_triangle, columns, rests)
        flags = stored.blocks.gather(_precision, columns, shift)
        is_single = np.all(flags, axis=0)[0] & np.any(flags, axis=0)[1]
        noise = np.where(is_single, _SINGLE_ROUNDING, _DOUBLE_ROUNDING)

        # Some suspects are left with more than rounding, and those can repeat each other.
        rests /= (units := self._leeway(rests, noise * sizes))
        triangle, order = scipy.linalg.qr(np.vstack(triangles) / units, mode="r", pivoting=True)
        rank = int((abs(triangle.diagonal()) > 1).sum())
        further = rests[:, order[:rank]] @ _inverse(triangle[:rank, :rank])
        vectors = rests[:, order[rank:]] - further @ triangle[:rank, rank:]
        # A column is involved only if the others could not stand in for it to within rounding.
        reach = np.linalg.norm(np.hstack([basis, further]), axis=1)
        vectors[abs(vectors) <= reach[:, None] * self._leeway(vectors, noise * sizes)] = 0

        # So far the largest values have had all the say, but every row must agree.
        redundant = suspects[order[rank:]]
        misfits, lengths = self._misfits(vectors, noise)
        is_unseen = lengths <= self._leeway(vectors, _DOUBLE_ROUNDING * sizes)
        if len(doubtful := np.flatnonzero(misfits > 1)):
            for at in doubtful:
                self._refit(vectors[:, at], redundant[at], noise)
            misfits[doubtful] = self._misfits(vectors[:, doubtful], noise)[0]
        is_true = misfits <= 1
        if self._minuends is not None:  # a column's own differences are exact, however small
            is_lone = (np.count_nonzero(vectors[:-1], axis=0) == 1) & (lengths > 0)
            is_true, is_unseen = is_true & ~is_lone, is_unseen & ~is_lone
        drowned = columns[vectors[:-1, is_unseen & ~is_true].any(axis=1)]
        return Redundancy(self._rows, vectors[:, is_true], columns[redundant[is_true]], drowned)

    def _misfits(self, vectors: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Their scores: the typical one beside its own row's rounding, and the length of all."""
        relative, plain = self._blocks.total(_squares, self._columns, vectors, self._origin, noise)
        return np.sqrt(relative / self._likelihood.n_rows), np.sqrt(plain)

    def _refit(self, vector: Floats, fixed: int, noise: Floats) -> None:
        """In place: least squares in which small rows count as much as large ones."""
        moving = np.setdiff1d(np.flatnonzero(vector), fixed)
        for _ in range(2):
            about = self._columns, vector, self._origin, noise, moving
            system = self._blocks.total(_normal_equations, *about)
            vector[moving] *= 1 - np.linalg.lstsq(system[:, :-1], system[:, -1])[0]

    def _leeway(self, vectors: Floats, errors: Floats) -> Floats:
        """The length of the scores that errors of these lengths in the columns could make."""
        intercepts = abs(vectors[-1] - self._origin @ vectors)
        return errors[:-1] @ abs(vectors[:-1]) + errors[-1] * intercepts + 1e-300


def _inverse(triangle: Floats) -> Floats:
    return scipy.linalg.solve_triangular(triangle, np.eye(len(triangle)))


def _add_gram(
    block: Block, total: Floats, chosen: Selection, non_zeros: float, share: float
) -> None:
    rows = block.rows[np.unique(spread_rows(len(block.rows), 1 + int(share * len(block.rows))))]
    add_gram([Rows(block.layout, rows, np.ones(len(rows)))], chosen, non_zeros, total)


def _chunks(values: Any, width: int) -> Iterator[Any]:
    length = max(width, _CHUNK_VALUES // width)
    return (values[start : start + length] for start in range(0, values.shape[0], length))


def _correlations(block: Block, columns: Integers, vectors: Floats) -> Floats:
    chunks = _chunks(block.values(columns), vectors.shape[1])
    return np.sum([each.T @ (each @ vectors) for each in chunks], axis=0)


def _triangle(block: Block, columns: Integers, vectors: Floats) -> Floats:
    """Of the QR factorisation of the vectors' scores."""
    triangle: Any = np.zeros((0, vectors.shape[1]))
    for each in _chunks(block.values(columns), vectors.shape[1]):
        triangle = np.linalg.qr(np.vstack([triangle, each @ vectors]), mode="r")
    return triangle


def _precision(block: Block, columns: Integers, origin: Floats) -> Booleans:
    """Which columns fit float32, and which could be rounded."""
    cells = scipy.sparse.coo_array(block.values(columns))
    own, places = cells.data + origin[cells.col], cells.col
    with np.errstate(over="ignore"):
        is_double = own.astype(np.float32) != own
    is_rounded = (own != own.round()) | (abs(own) > 2**24)
    doubles, rounded = (np.bincount(places, each, len(origin)) for each in (is_double, is_rounded))
    return np.array([doubles == 0, rounded > 0])


def _rounding(values: Any, vector: Floats, origin: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The vector's scores, and what rounding could leave in each."""
    involved, errors = values[:, np.flatnonzero(vector)], noise * abs(vector)
    limits = abs(involved) @ errors[vector != 0] + abs(origin) @ errors
    return involved @ vector[vector != 0], limits + typical_size(limits) + 1e-300


def _squares(
    block: Block, columns: Integers, vectors: Floats, origin: Floats, noise: Floats
) -> Floats:
    values = block.values(columns)
    values = values.tocsc() if scipy.sparse.issparse(values) else values
    pairs = (_rounding(values, vector, origin, noise) for vector in vectors.T)
    sums = [(((scores / limits) ** 2).sum(), scores @ scores) for scores, limits in pairs]
    return np.reshape(sums, (-1, 2)).T


def _normal_equations(
    block: Block, columns: Integers, vector: Floats, origin: Floats, noise: Floats, moving: Integers
) -> Floats:
    """For the shares to take from some of the vector's weights. The right side stands last."""
    scores, limits = _rounding(values := block.values(columns), vector, origin, noise)
    terms = values[:, moving] * vector[moving] * (1 / limits[:, None])
    return np.c_[scipy.sparse.csr_array(terms.T @ terms).toarray(), terms.T @ (scores / limits)]
