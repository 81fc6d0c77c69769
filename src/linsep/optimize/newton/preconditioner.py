"""An approximate inverse of the Hessian.

Each class is treated alone. Its intercept is eliminated exactly, which centres the columns without
touching the data. Those of a block Cholesky are then solved together and the rest one by one, which
makes the units of a column irrelevant.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.arithmetic import over_rows
from linsep.matrix.jit.aligned import aligned_empty
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import (
    Lanes,
    filled,
    lanes_for,
    load,
    maximum,
    multiply_add,
    store,
    total,
    where_greater,
)
from linsep.optimize.newton import budget
from linsep.optimize.newton.block_cholesky import BlockCholesky, NeedsFloat64
from linsep.optimize.newton.hessian import Hessian

_LARGEST_FLOAT32_DIAGONAL = 1e24


class Diagonal(NamedTuple):
    means: Floats  # of each column, weighted by each class's variances
    inverses: Floats  # of the centred diagonal; 0 for a weight that must not move
    sharing: Floats  # 1 / classes for a row of weights that sums to 0, else 0
    inverse_penalty: Floats


class Preconditioned(NamedTuple):
    step: Floats  # the approximate inverse, times the residual
    decrement: float  # the residual's product with that step
    gap: float  # about what the certificate would make of this residual, from the penalty alone


class Inverse(Protocol):
    dtype: np.dtype[Any]

    def apply(self, residual: Floats, step: Floats | None = None) -> Preconditioned:
        """Solve for `residual`. `step` is an array that may be used for the result."""


class Preconditioner:
    def __init__(self, hessian: Hessian, sums: Floats, loss_diagonal: Floats) -> None:
        """The arrays are `hessian.moments()`."""
        penalty, n_scores = hessian.objective.penalty, hessian.objective.likelihood.n_scores
        self.dtype = hessian.dtype
        self._threads = hessian.threads
        means = aligned_empty(sums.shape, self.dtype)
        if self.dtype == np.float32 and not loss_diagonal.max() < _LARGEST_FLOAT32_DIAGONAL:
            raise NeedsFloat64
        totals = loss_diagonal[-1] * penalty.free[-1]
        inverse_totals = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 1e-300)
        self.diagonal = Diagonal(
            means,
            aligned_empty(means.shape, self.dtype),
            penalty.sums_to_zero / n_scores,
            np.empty(len(means)),
        )
        # How far each column's curvature exceeds its penalty's, which is what slows the solve.
        self.heaviness = np.empty(len(means))
        arrays = self.diagonal, sums, loss_diagonal, inverse_totals, penalty.l2
        others = penalty.free, n_scores, self.heaviness
        over_rows(_invert, means, self._threads, lanes_for(means.shape[1]), *arrays, *others)
        means[-1], self.diagonal.inverses[-1], self.heaviness[-1] = 0, inverse_totals, 0
        self._blocks: BlockCholesky | None = None
        self._slots = np.full(len(means), -1, np.int32)
        self.is_complete = False  # whether the blocks have every column that matters

    def use(self, blocks: BlockCholesky) -> None:
        self._blocks = blocks
        self._slots.fill(-1)
        self._slots[blocks.columns] = np.arange(len(blocks.columns))
        self.is_complete = bool(self.heaviness[self._slots < 0].max() <= 10 * budget.LIGHT)

    def favour_blocks(self) -> None:
        """The light columns can undo much of what the heavy ones do, which the blocks cannot see.

        So the loss is flatter in those than their factors say.
        """
        if self._blocks is not None:
            self.diagonal.inverses[:-1] /= 6

    def apply(self, residual: Floats, step: Floats | None = None) -> Preconditioned:
        means, inverses, sharing, _ = self.diagonal
        step = aligned_empty(residual.shape, self.dtype) if step is None else step
        solved = step[:0]
        if self._blocks is not None:
            columns = self._blocks.columns
            solved = self._blocks.solve(residual[columns] - means[columns] * residual[-1])

        def work(start: int, stop: int) -> tuple[float, float, Floats]:
            pulls = np.zeros(step.shape[1], self.dtype)
            arrays = self.diagonal, self._slots, solved, residual, step, pulls
            return *_apply(start, stop, lanes_for(step.shape[1]), *arrays), pulls

        sizes, bounds, pulls = zip(*over_rows(work, step[:-1], self._threads), strict=True)
        intercept = inverses[-1] * residual[-1]
        own = float(intercept @ residual[-1])
        intercept -= sum(pulls)
        step[-1] = intercept - (inverses[-1] > 0) * (sharing[-1] * intercept.sum())
        return Preconditioned(step, sum(sizes) + own, (sum(bounds) + own) / 2)


@kernel
def _invert(
    start: int,
    stop: int,
    lanes: Lanes,
    diagonal: Diagonal,
    all_sums: Floats,
    squares: Floats,
    inverse_totals: Floats,
    penalty: Floats,
    free: Floats,
    n_scores: int,
    heaviness: Floats,
) -> None:
    width = squares.shape[1]
    for row in range(start, stop):
        for label in range(width):
            diagonal.inverses[row, label] = free[row, label]
        spreads = filled(squares, 0.0, lanes)
        for offset in range(0, width, len(lanes)):
            position = row * width + offset
            sums, square = load(all_sums, position, lanes), load(squares, position, lanes)
            mean = sums * load(inverse_totals, offset, lanes)
            # The floor covers what the subtraction loses to rounding.
            spread = maximum(square - mean * sums, square * 1e-6)
            is_free, entry = load(diagonal.inverses, position, lanes), spread + penalty[row]
            store(diagonal.means, position, mean)
            store(diagonal.inverses, position, where_greater(entry, 1e-300, is_free / entry, 0.0))
            spreads = multiply_add(spread, is_free, spreads)
        diagonal.inverse_penalty[row] = 1 / penalty[row] if penalty[row] > 0 else 1e300
        heaviness[row] = total(spreads) / n_scores * min(diagonal.inverse_penalty[row], 1e100)


@kernel
def _apply(
    start: int,
    stop: int,
    lanes: Lanes,
    diagonal: Diagonal,
    slots: Integers,
    solved: Floats,
    residual: Floats,
    step: Floats,
    pulls: Floats,
) -> tuple[float, float]:
    width = step.shape[1]
    last = (len(step) - 1) * width
    size = bound = 0.0
    for row in range(start, stop):
        sizes = squares = sums = filled(step, 0.0, lanes)
        for offset in range(0, width, len(lanes)):
            position = row * width + offset
            mean = load(diagonal.means, position, lanes)
            inverse = load(diagonal.inverses, position, lanes)
            centred = load(residual, position, lanes) - mean * load(residual, last + offset, lanes)
            centred = where_greater(inverse, 0.0, centred, 0.0)
            move = centred * inverse
            if slots[row] >= 0:
                move = load(solved, slots[row] * width + offset, lanes)
                move = where_greater(inverse, 0.0, move, 0.0)
            store(step, position, move)
            store(pulls, offset, multiply_add(mean, move, load(pulls, offset, lanes)))
            sizes, sums = multiply_add(centred, move, sizes), sums + move
            squares = multiply_add(centred, centred, squares)
        size += total(sizes)
        bound += total(squares) * diagonal.inverse_penalty[row]
        # Moving all classes alike changes no probability, so the optimum has no such part.
        shared = total(sums) * diagonal.sharing[row]
        for position in range(row * width, (row + 1) * width, len(lanes)):
            inverse, move = load(diagonal.inverses, position, lanes), load(step, position, lanes)
            store(step, position, where_greater(inverse, 0.0, move - shared, 0.0))
    return size, bound
