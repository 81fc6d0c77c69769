"""Each class's own block of the Hessian on the heaviest columns, as Cholesky factors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.threads import run_all, run_each, split_evenly, useful_threads
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import filled, load, multiply_add, store, total
from linsep.matrix.layouts.layout import Selection
from linsep.matrix.stats import lapack
from linsep.matrix.stats.gram import add_gram
from linsep.optimize.newton.hessian import Hessian

_LANES = (0,) * 16
# A pivot this small beside its diagonal entry has lost most of float32's digits.
_SMALLEST_FLOAT32_PIVOT = 1e-5
_FIRST_JITTER = 1e-15


class NeedsFloat64(ArithmeticError):
    """The columns are too close to collinear, or too large, for float32."""


class Factor(NamedTuple):
    places: Integers  # among the columns, those in which this class's weight may move
    triangle: Floats  # upper, with the intercept in its first row and column


@dataclass(frozen=True)
class BlockCholesky:
    columns: Integers
    factors: list[Factor]
    threads: int

    @classmethod
    def build(
        cls, hessian: Hessian, diagonal: Floats, columns: Integers, n_rows: int, non_zeros: float
    ) -> "BlockCholesky":
        """From about `n_rows` rows for each class. `diagonal` is that of the loss's Hessian."""
        penalty, n_scores = hessian.objective.penalty, hessian.objective.likelihood.n_scores
        samples, sampled_columns, width = hessian.samples(diagonal[-1, :n_scores], n_rows, columns)

        def factor_of(label: int) -> Factor:
            places = np.flatnonzero(penalty.free[columns, label])
            positions = np.append(len(diagonal) - 1, columns[places])
            chosen = Selection.of(sampled_columns[places], width)

            def gram_of(share: range) -> Floats:
                gram = np.zeros((len(positions), len(positions)), hessian.dtype)
                own = samples[label][share.start : share.stop]
                add_gram(own, chosen, min(non_zeros, len(places)), gram)
                return gram

            # One class has no others to share the threads with, so its blocks do.
            shares = split_evenly(len(samples[label]), hessian.threads if n_scores == 1 else 1)
            gram, *others = run_each(gram_of, shares)
            for other in others:
                gram += other
            # The sample can miss a rare column. Correcting the others would hide collinearity.
            exact, sampled = diagonal[positions, label], gram.diagonal()
            entries = np.where(sampled < exact / 2, exact, sampled) + penalty.l2[positions]
            if (fixed := ~penalty.free[positions, label] | (entries == 0)).any():
                gram[fixed], gram[:, fixed], entries[fixed] = 0, 0, 1
            return Factor(places, cholesky(gram, entries))

        factors = run_all(factor_of, range(n_scores), hessian.threads)
        n_entries = sum(factor.triangle.size for factor in factors)
        return cls(
            columns, factors, useful_threads(n_entries // (4 + n_scores // 4), hessian.threads)
        )

    def solve(self, residuals: Floats) -> Floats:
        """Solve each class's system, less its intercept, for its column of `residuals`."""
        solved = np.zeros_like(residuals)

        def solve_class(label: int) -> None:
            places, triangle = self.factors[label]
            _solve(
                triangle, places, label, residuals, solved, np.empty(len(places), triangle.dtype)
            )

        run_all(solve_class, range(len(self.factors)), self.threads)
        return solved


def cholesky(gram: Floats, diagonal: Floats) -> Floats:
    """The factor of `gram` with this diagonal, raised by as little as collinear columns need."""
    if gram.dtype == np.float32:
        np.fill_diagonal(gram, diagonal)
        if lapack.factorise(gram) and _smallest_pivot(gram, diagonal) > _SMALLEST_FLOAT32_PIVOT:
            return gram
        raise NeedsFloat64
    jitter = _FIRST_JITTER * len(gram)
    while jitter < len(gram) ** 2 * 100:
        factor = gram.copy()
        np.fill_diagonal(factor, diagonal * (1 + jitter))
        if lapack.factorise(factor) and _smallest_pivot(factor, diagonal) > jitter / 2:
            return factor
        jitter *= 100
    return np.diag(np.sqrt(diagonal))  # the entries have underflowed


def _smallest_pivot(factor: Floats, diagonal: Floats) -> float:
    return float((factor.diagonal() ** 2 / diagonal).min(initial=1))


@kernel
def _solve(
    factor: Floats, places: Integers, label: int, residuals: Floats, solved: Floats, vector: Floats
) -> None:
    """Solve `U.T @ U @ x = residuals[places, label]`, where U is `factor[1:, 1:]`."""
    for row, place in enumerate(places):
        vector[row] = residuals[place, label]
    size, stride = len(vector), len(factor)
    for row in range(size):
        start = (row + 1) * stride + 1
        vector[row] /= factor[row + 1, row + 1]
        minus = -vector[row]
        whole = size - (size - row - 1) // len(_LANES) * len(_LANES)
        for column in range(np.uint64(row + 1), np.uint64(whole)):
            vector[column] += minus * factor[row + 1, column + np.uint64(1)]
        for first in range(whole, size, len(_LANES)):
            entries = load(factor, start + first, _LANES)
            store(vector, first, multiply_add(entries, minus, load(vector, first, _LANES)))
    for row in range(size - 1, -1, -1):
        start = (row + 1) * stride + 1
        whole = size - (size - row - 1) // len(_LANES) * len(_LANES)
        sums = filled(vector, 0.0, _LANES)
        for first in range(whole, size, len(_LANES)):
            entries = load(factor, start + first, _LANES)
            sums = multiply_add(entries, load(vector, first, _LANES), sums)
        known = total(sums)
        for column in range(np.uint64(row + 1), np.uint64(whole)):
            known += factor[row + 1, column + np.uint64(1)] * vector[column]
        vector[row] = (vector[row] - known) / factor[row + 1, row + 1]
        solved[places[row], label] = vector[row]
