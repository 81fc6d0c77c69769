"""Of all the weights that give the same scores, finds the smallest once they are standardised."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lstsq

from linsep.arrays import Floats
from linsep.optimize.newton.conjugate_gradient import conjugate_gradient
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.preconditioner import Preconditioner
from linsep.optimize.objective import Objective
from linsep.optimize.presolve.redundancy import MOST_COLUMNS
from linsep.optimize.problem import Problem

_MOST_PRODUCTS = 500


def least_weights(
    problem: Problem, objective: Objective, weights: Floats, variances: Floats
) -> Floats:
    """The weights are centred, and `variances` has one for each of their rows."""
    if len(weights) > MOST_COLUMNS + 1 and not len(problem.one_sided_features):
        weights = _without_hidden_part(objective, weights)
    rows, vectors, redundant, _ = problem.redundancy
    if not len(redundant):
        return weights
    spreads, weights = np.sqrt(variances[rows, None]), weights.copy()
    vectors = vectors / np.linalg.norm(spreads * vectors, axis=0)
    system = spreads * vectors, spreads * weights[rows]
    weights[rows] -= vectors @ lstsq(*system, check_finite=False, lapack_driver="gelsy")[0]
    return weights


def _without_hidden_part(objective: Objective, weights: Floats) -> Floats:
    """For columns too many to examine.

    At scores of 0, the Hessian's diagonal is in proportion to the columns' variances. With that as
    their preconditioner, conjugate gradients never leave the smallest standardised weights.
    """
    free = objective.penalty.free.any(axis=0) & (objective.penalty.free | (weights != 0))
    free[:-1] = objective.penalty.free.any(axis=0)
    objective = replace(objective, penalty=objective.penalty.on_face(free))
    hessian = Hessian(objective, objective.likelihood.scores(np.zeros_like(weights)), np.float64)
    diagonal, target = Preconditioner(hessian, *hessian.moments()), hessian.times(weights)[0]
    least = conjugate_gradient(hessian, diagonal, -target, 1e-24, 0.0, _MOST_PRODUCTS).step
    before, after = (objective.likelihood.value(each) for each in (weights, least))
    return least if after <= before * (1 + 1e-13) else weights
