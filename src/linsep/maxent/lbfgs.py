"""SciPy's L-BFGS, on centred and standardised weights."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from linsep.arrays import Floats
from linsep.maxent.hessian import Hessian
from linsep.maxent.monitor import Monitor
from linsep.maxent.preconditioner import Preconditioner
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.reduction import Reduction, without_shared_part
from linsep.maxent.referee import Referee
from linsep.maxent.solvers import Solver


def default_max_iter(problem: Problem) -> int:
    return 10_000


def solve(problem: Problem, start: Floats | None, monitor: Monitor) -> Solution:
    reduction, referee = Reduction(problem), Referee(problem, monitor)
    objective, n_scores = reduction.objective, problem.likelihood.n_scores
    first = reduction.first_point(start)
    hessian = Hessian(objective, first, np.float64)
    means, inverses, *_ = Preconditioner(hessian, *hessian.moments()).diagonal
    del hessian
    movable = inverses > 0
    scales = np.sqrt(inverses[movable])

    def weights_at(variables: Floats) -> Floats:
        move = np.zeros_like(first.weights)
        move[movable] = scales * variables
        move[-1] -= np.einsum("jk,jk->k", means, move)
        move[:, :n_scores] = without_shared_part(move[:, :n_scores], objective.is_level)
        return first.weights + move

    def value_and_gradient(variables: Floats) -> tuple[float, Floats]:
        point = objective.at(weights_at(variables))
        return point.value, scales * (point.gradient - means * point.gradient[-1])[movable]

    def after_iteration(intermediate_result: Any) -> None:
        weights = reduction.expand(weights_at(intermediate_result.x))
        if referee.record(intermediate_result.fun, weights):
            raise StopIteration

    variables = np.zeros(len(scales))
    if len(variables):
        # Only the referee and the monitor end the run, unless no step lowers the objective.
        options = {"ftol": 0, "gtol": 0, "maxiter": 2**30, "maxfun": 2**30, "maxls": 50}
        variables = minimize(
            value_and_gradient,
            variables,
            method="L-BFGS-B",
            jac=True,
            callback=after_iteration,
            options=options,
        ).x
    last = objective.at(weights_at(variables))
    return referee.solution(last.value, reduction.expand(last.weights))


SOLVER = Solver(solve, default_max_iter)
