"""The exact minimum of the quadratic model plus the L1 penalty, from the whole Hessian."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from linsep.arrays import Floats
from linsep.matrix.blocks.memory import Blocks
from linsep.optimize.newton.block_cholesky import cholesky
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.system import NewtonSystem
from linsep.optimize.proximal.working_set import WorkingSet

MOST_WEIGHTS = 1000
_MOST_ORTHANTS = 6


def exact_targets(
    working: WorkingSet, scores: Blocks[Floats], smoothing: float, is_creeping: bool
) -> Iterator[Floats]:
    """Weights to move toward."""
    objective, target = working.objective, working.weights.copy()
    hessian = Hessian(objective, scores, np.float64, smoothing)
    rows, labels = (each[::-1] for each in np.nonzero(working.moving))  # the intercepts first
    at = (free_rows := objective.penalty.free_rows).searchsorted(rows)
    matrix = hessian.whole(free_rows[:-1])[labels[:, None], at[:, None], labels, at]
    diagonal = matrix.diagonal() + objective.penalty.l2[rows]
    diagonal = np.maximum(diagonal, 1e-6 * working.least_curvature()[rows])
    np.fill_diagonal(matrix, np.where(diagonal > 0, diagonal, 1))

    gradient, tried = working.gradient.copy(), np.zeros_like(target)
    for _ in range(_MOST_ORTHANTS):
        signs, slopes = working.orthant(target, gradient)
        if not ((signs != 0) & (signs != tried)).any() and tried.any():
            break
        used = np.flatnonzero((signs[rows, labels] != 0) | (rows == len(target) - 1))
        places, tried = (rows[used], labels[used]), signs
        own = matrix[np.ix_(used, used)]
        step = _step_within(own, target[places], slopes[places], signs[places])
        target[places] += step
        gradient[rows, labels] += matrix[:, used] @ step
    if is_creeping:
        yield _refined(working, scores, hessian, smoothing, target)
    yield target


def _refined(
    working: WorkingSet, scores: Blocks[Floats], hessian: Hessian, smoothing: float, target: Floats
) -> Floats:
    """Products see what the factor cannot: between columns that nearly repeat each other."""
    objective, free = working.objective, working.moving & (target != 0)
    free[-1] = working.moving[-1]
    gradient = working.gradient + hessian.times(target - working.weights)[0]
    signs, slopes = working.orthant(target, gradient)
    face = replace(objective, penalty=objective.penalty.on_face(free))
    system = NewtonSystem(face, needs_float64=True, factorise="whole")
    step = system.solve(scores, slopes * free, 1e-8, smoothing=smoothing).step
    shares = np.divide(-target, step, out=np.full(step.shape, np.inf), where=step * signs < 0)
    share = min(shares.min(), 1)
    return np.where(shares == share, 0, target + share * step)


def _step_within(matrix: Floats, weights: Floats, slopes: Floats, signs: Floats) -> Floats:
    """The best step that changes no sign, by non-negative least squares. Those of 0 come first."""
    if not len(matrix):
        return weights
    factor, first = np.triu(cholesky(matrix, matrix.diagonal())), int((signs == 0).sum())
    pulls = solve_triangular(factor, -slopes, trans="T", check_finite=False)
    step = solve_triangular(factor, pulls, check_finite=False)
    if ((weights + step) * signs >= 0).all():
        return step
    # The new weights minimise |factor @ (new - weights) - pulls|. The intercepts make their rows 0.
    own = factor[first:, first:]
    units, step = signs[first:] / np.linalg.norm(own, axis=0), np.zeros(len(step))
    with contextlib.suppress(RuntimeError):  # it can cycle
        sizes = nnls(own * units, own @ weights[first:] + pulls[first:])[0]
        step[first:] = units * sizes - weights[first:]
    step[:first] = solve_triangular(factor[:first, :first], (pulls - factor @ step)[:first])
    return step
