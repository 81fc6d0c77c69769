"""Standard errors of an unpenalised fit, from the inverse of its Hessian."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.linalg

from linsep.arrays import Booleans, Floats, Integers
from linsep.maxent.hessian import Hessian
from linsep.maxent.likelihood import padded
from linsep.maxent.problem import Problem
from linsep.maxent.reduction import Reduction

MOST_WEIGHTS = 5000
# A column is collinear if the earlier ones leave less than this share of its variation.
_COLLINEAR = 1e-11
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
    problem: Problem, weights: Floats, fitted_value: float, reference: int, is_last: Booleans
) -> Estimates:
    """`fitted_value` is the objective that the fit ended with.

    Of collinear features, those marked `is_last` are the first to count as redundant.
    """
    if problem.shape[0] * problem.shape[1] > MOST_WEIGHTS:
        raise ValueError(
            f"Standard errors need the whole Hessian, so at most {MOST_WEIGHTS:,} weights."
        )
    reduction = Reduction(replace(problem, scale=None), keeps_columns=True)
    objective, n_scores = reduction.objective, problem.likelihood.n_scores
    stored = reduction.contract(weights)[:, :n_scores]
    others = [label for label in range(n_scores) if label != reference or n_scores == 1]
    if n_scores > 1:
        stored = stored - stored[:, [reference]]

    point = objective.at(padded(stored))
    if abs(point.value - fitted_value) > _ROUNDING * fitted_value:
        raise ValueError(
            f"{_NOT_AT_OPTIMUM} Give its training data and weights. If these are those, centre "
            "the columns that lie far from zero."
        )
    blocks = np.einsum("kikj->ij", Hessian(objective, point, np.float64).whole())
    order = np.argsort(is_last, kind="stable").tolist()
    kept, repeats = _independent(blocks, [len(order)] * problem.fit_intercept + order)
    for row, recipe in repeats.items():
        stored[kept] += np.outer(recipe, stored[row])
        stored[row] = 0

    # The fit may have stopped within its tolerance. A Newton step or two gives the last digits.
    for attempt in range(2):
        point = objective.at(padded(stored))
        hessian = Hessian(objective, point, np.float64).whole()[np.ix_(others, kept, others, kept)]
        if point.value > (1 + _NEAR) * fitted_value:
            raise NearlyCollinear(list(repeats))
        try:
            factor = scipy.linalg.cho_factor(hessian.reshape(len(others) * len(kept), -1))
        except np.linalg.LinAlgError:
            message = "Some weights have no curvature, as when classes are separated."
            raise ValueError(f"{message} They have no standard errors.") from None
        gradient = point.gradient[np.ix_(kept, others)].T.ravel()
        step = scipy.linalg.cho_solve(factor, gradient)
        if attempt == 0 and step @ gradient > _NEAR * point.value:
            raise ValueError(f"{_NOT_AT_OPTIMUM} Fit it with a small tol above 0.")
        stored[np.ix_(kept, others)] -= step.reshape(len(others), -1).T

    # The columns were centred, so the true intercept is a combination of the stored weights.
    combinations = np.eye(len(stored))
    combinations[-1, :-1] = -reduction.columns.offsets
    combinations = combinations[:, kept]
    covariance = scipy.linalg.cho_solve(factor, np.eye(len(step))).reshape(hessian.shape)
    variances = [
        ((combinations @ covariance[at, :, at]) * combinations).sum(axis=1)
        for at in range(len(others))
    ]
    std_errors = np.sqrt(np.transpose(variances))
    std_errors[list(repeats)] = np.nan
    sizes = np.sqrt(blocks.diagonal())
    explained_by = {
        row: np.array(kept)[abs(recipe) * sizes[kept] > 1e-6 * sizes[row]]
        for row, recipe in repeats.items()
    }
    return Estimates(combinations @ stored[np.ix_(kept, others)], std_errors, explained_by)


def _independent(gram: Floats, order: list[int]) -> tuple[list[int], dict[int, Floats]]:
    """The columns that add something to those before them, and the rest in terms of those."""
    factor, kept, dropped = np.zeros(gram.shape), list[int](), []
    for column in order:
        rest = gram[column] - factor[: len(kept), column] @ factor[: len(kept)]
        if rest[column] > _COLLINEAR * gram[column, column]:
            factor[len(kept)] = rest / np.sqrt(rest[column])
            kept.append(column)
        else:
            dropped.append(column)
    if not kept:
        raise ValueError("No feature varies between candidates, so there is nothing to estimate.")
    triangle = factor[: len(kept), kept]
    return kept, {
        column: scipy.linalg.solve_triangular(triangle, factor[: len(kept), column])
        for column in dropped
    }
