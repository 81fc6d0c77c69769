"""Each class's own block of the Hessian on the heaviest columns, as Cholesky factors."""

from dataclasses import dataclass

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix import lapack
from linsep.matrix.blocks import useful_threads
from linsep.matrix.compiling import kernel
from linsep.matrix.gram import add_gram, slots_for
from linsep.matrix.threads import run_all, run_each, split_evenly
from linsep.matrix.vectors import filled, load, multiply_add, store, total
from linsep.maxent.hessian import Hessian
from linsep.maxent.sampling import Sample

_LANES = (0,) * 16
# A pivot this small beside its diagonal entry has lost most of float32's digits.
_SMALLEST_FLOAT32_PIVOT = 1e-5
_FIRST_JITTER = 1e-15


class NeedsFloat64(ArithmeticError):
    """The columns are too close to collinear, or too large, for float32."""


@dataclass(frozen=True)
class Head:
    """`factors[k]` is upper triangular. Its first row and column belong to the intercept."""

    columns: Integers
    factors: list[Floats]
    threads: int

    @classmethod
    def build(
        cls, hessian: Hessian, diagonal: Floats, columns: Integers, n_rows: int, non_zeros: float
    ) -> "Head":
        """From about `n_rows` rows for each class. `diagonal` is that of the loss's Hessian."""
        objective, size = hessian.objective, len(columns) + 1
        n_scores = objective.likelihood.n_scores
        slots = slots_for(columns, objective.likelihood.n_columns)
        positions = np.append(len(diagonal) - 1, columns)
        samples = hessian.samples(diagonal[-1, :n_scores], n_rows)

        def gram_of(parts: list[Sample]) -> Floats:
            gram = np.zeros((size, size), hessian.dtype)
            for part in _joined(parts):
                add_gram(*part, slots, non_zeros, gram)
            return gram

        def factor_of(label: int) -> Floats:
            # One class has no others to share the threads with, so its blocks do.
            parts = samples[label]
            shares = split_evenly(len(parts), hessian.threads if n_scores == 1 else 1)
            gram, *others = run_each(lambda share: gram_of(parts[share.start : share.stop]), shares)
            for other in others:
                gram += other
            exact = diagonal[positions, label]
            # The sample can miss a rare column. Correcting the others would hide collinearity.
            sampled = gram.diagonal()
            entries = np.where(sampled < exact / 2, exact, sampled) + objective.penalty[positions]
            fixed = ~objective.free[positions, label] | (entries == 0)
            if fixed.any():
                gram[fixed], gram[:, fixed], entries[fixed] = 0, 0, 1
            return cholesky(gram, entries)

        factors = run_all(factor_of, range(n_scores), hessian.threads)
        return cls(columns, factors, useful_threads(n_scores * size**2 // 4, hessian.threads))

    def solve(self, residuals: Floats) -> Floats:
        """Solve each class's system, less its intercept, for its column of `residuals`."""
        by_class = np.array(residuals.T, self.factors[0].dtype, order="C")
        labels = range(len(self.factors))
        run_all(lambda label: _solve(self.factors[label], by_class[label]), labels, self.threads)
        return np.ascontiguousarray(by_class.T, residuals.dtype)


def _joined(parts: list[Sample]) -> list[Sample]:
    """As few parts as possible, because BLAS is quicker on more rows at once."""
    if len(parts) == 1 or any(part.layout is not parts[0].layout for part in parts):
        return parts
    _, rows, weights = zip(*parts, strict=True)
    return [Sample(parts[0].layout, np.concatenate(rows), np.concatenate(weights))]


def cholesky(gram: Floats, diagonal: Floats) -> Floats:
    """The factor of `gram` with this diagonal, raised by as little as collinear columns need."""
    if gram.dtype == np.float32:
        np.fill_diagonal(gram, diagonal)
        if lapack.factorise(gram) and smallest_pivot(gram, diagonal) > _SMALLEST_FLOAT32_PIVOT:
            return gram
        raise NeedsFloat64
    jitter = _FIRST_JITTER * len(gram)
    while jitter < len(gram) ** 2 * 100:
        factor = gram.copy()
        np.fill_diagonal(factor, diagonal * (1 + jitter))
        if lapack.factorise(factor) and smallest_pivot(factor, diagonal) > jitter / 2:
            return factor
        jitter *= 100
    return np.diag(np.sqrt(diagonal))  # the entries have underflowed


def smallest_pivot(factor: Floats, diagonal: Floats) -> float:
    return float((factor.diagonal() ** 2 / diagonal).min(initial=1))


@kernel
def _solve(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with x, where U.T @ U @ x = vector and U is `factor[1:, 1:]`."""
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
