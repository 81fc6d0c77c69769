"""Standard errors of an unpenalised fit, from the inverse of its Hessian."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from linsep.arrays import Booleans, Floats, Integers
from linsep.losses.likelihood import padded
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.objective import Objective
from linsep.optimize.penalty import Penalty
from linsep.optimize.presolve.redundancy import find_redundancy
from linsep.optimize.presolve.stored_columns import presolve
from linsep.optimize.problem import Problem
from linsep.optimize.sandwich import gradient_spread

MOST_WEIGHTS = 5000
_SMALLEST_PIVOT = 1e-11  # of the Hessian, as a share of its diagonal
_ROUNDING, _NEAR = 1e-7, 1e-3  # shares of the objective
_NOT_AT_OPTIMUM = "The model is not at the optimum of these rows."


class NearlyCollinear(ArithmeticError):
    """Its argument holds the rows of weights that the fit needs, but that are lost in rounding."""


class Estimates(NamedTuple):
    """Rows as in the weights. With many classes, a column for each but the reference."""

    values: Floats
    std_errors: Floats  # NaN for a weight that the others make redundant
    explained_by: dict[int, Integers]  # for each redundant weight's row, the rows that repeat it


def estimate(
    problem: Problem,
    weights: Floats,
    fitted_value: float,
    reference: int,
    is_last: Booleans,
    units: Integers | None,
) -> Estimates:
    """`fitted_value` is the objective that the fit ended with.

    With `units`, the errors are the sandwich estimate. Of collinear features,
    those marked `is_last` are the first to count as redundant.
    """
    (n_rows, n_scores), has_intercept = problem.shape, problem.fit_intercept
    if n_rows * n_scores > MOST_WEIGHTS:
        raise ValueError(
            f"Standard errors need the whole Hessian, so at most {MOST_WEIGHTS:,} weights."
        )
    likelihood = problem.equivalent or problem.likelihood
    presolved = presolve(likelihood, problem.columns, has_intercept, expands=True, merges=False)
    nothing, columns = np.zeros(n_rows), np.arange(n_rows - 1)
    objective = Objective(
        presolved.centred, Penalty(nothing, nothing, nothing > 0, nothing > 0, n_scores)
    )
    others = [label for label in range(n_scores) if label != reference or n_scores == 1]
    weights = presolved.to_centred(weights - weights[:, [reference]] * (n_scores > 1))
    if abs(objective.at(padded(weights)).value - fitted_value) > _ROUNDING * fitted_value:
        raise ValueError(
            f"{_NOT_AT_OPTIMUM} Give its training data and weights. If these are those, centre "
            "the columns that lie far from zero."
        )

    redundancy = find_redundancy(presolved, columns, has_intercept, MOST_WEIGHTS, problem.minuends)
    order = [n_rows - 1] * has_intercept + np.argsort(is_last, kind="stable").tolist()
    recipes = _recipes(redundancy.null_vectors, order)
    for row, recipe in recipes.items():
        weights -= np.outer(recipe, weights[row])
    if not (kept := [row for row in order if row not in recipes]):
        raise ValueError("No feature varies between candidates, so there is nothing to estimate.")

    # The fit may have stopped within its tolerance. A Newton step or two gives the last digits.
    for attempt in range(2):
        point = objective.at(padded(weights))
        hessian = Hessian(objective, point.scores, np.float64).whole(columns)
        factor = _cholesky(hessian[np.ix_(others, kept, others, kept)], kept)
        gradient = point.gradient[np.ix_(kept, others)].T.ravel()
        step = scipy.linalg.cho_solve(factor, gradient)
        if attempt == 0 and step @ gradient > _NEAR * point.value:
            raise ValueError(f"{_NOT_AT_OPTIMUM} Fit it with a small tol above 0.")
        weights[np.ix_(kept, others)] -= step.reshape(len(others), -1).T

    # The columns were centred, so the true intercept is a combination of these weights.
    uncentring = np.eye(n_rows)
    uncentring[-1] -= presolved.origin
    own = uncentring[:, kept]
    covariance = scipy.linalg.cho_solve(factor, np.eye(len(step)))
    if units is not None:
        spread = gradient_spread(presolved.centred, padded(weights), units, others, kept)
        covariance = covariance @ spread @ covariance
    covariance = covariance.reshape((len(others), len(kept)) * 2)
    variances = [((own @ covariance[at, :, at]) * own).sum(axis=1) for at in range(len(others))]
    std_errors = np.sqrt(np.maximum(np.transpose(variances), 0))
    std_errors[list(recipes)] = np.nan
    sizes = np.append(np.hypot(*presolved.moments), 1)
    explained_by: dict[int, Integers] = {}
    for row, recipe in recipes.items():
        is_involved = recipe != 0
        is_involved[-1] = abs(uncentring[-1] @ recipe) > _ROUNDING * 10 * (sizes @ abs(recipe))
        explained_by[row] = np.array([each for each in kept if is_involved[each]], np.int64)
    return Estimates(own @ weights[np.ix_(kept, others)], std_errors, explained_by)


def _recipes(null_vectors: Floats, order: list[int]) -> dict[int, Floats]:
    """By elimination: the last rows in `order` that can go, each with its vector in the others."""
    vectors, pivots = null_vectors.copy(), dict[int, int]()
    for row in reversed(order):
        waiting = [at for at in np.flatnonzero(vectors[row]).tolist() if at not in pivots]
        if not waiting:
            continue
        pivots[pivot := max(waiting, key=lambda at: abs(vectors[row, at]))] = row
        vectors[:, pivot] /= vectors[row, pivot]
        changes = np.outer(vectors[:, pivot], vectors[row])
        changes[:, pivot] = 0
        vectors -= changes
        vectors[abs(vectors) <= 1e-5 * abs(changes)] = 0  # what was meant to cancel
    return {row: vectors[:, pivot] for pivot, row in reversed(pivots.items())}


def _cholesky(hessian: Floats, rows: list[int]) -> tuple[Floats, bool]:
    matrix = hessian.reshape(len(hessian) * len(rows), -1)
    if not matrix.diagonal().all():
        message = "Some weights have no curvature, as when classes are separated."
        raise ValueError(f"{message} They have no standard errors.")
    factor, failure = scipy.linalg.lapack.dpotrf(matrix)
    is_lost = factor.diagonal() ** 2 < _SMALLEST_PIVOT * matrix.diagonal()
    if len(lost := [failure - 1] if failure else np.flatnonzero(is_lost)):
        raise NearlyCollinear(list(dict.fromkeys(rows[at % len(rows)] for at in lost)))
    return factor, False
