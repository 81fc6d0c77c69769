"""What `MaxEnt` and `MaxEntChoice` share: their penalty and solver parameters, and the solve."""

import contextlib
import math
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch

from linsep import progress
from linsep.arrays import Floats
from linsep.checks import check_choice, check_count, check_flag, check_number, listed
from linsep.encoding.encoder import Encoder
from linsep.matrix.blocks.blas_threads import single_threaded_blas
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.stats.profile import SCALES
from linsep.maxent.likelihood import Likelihood
from linsep.maxent.monitor import Monitor
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.solvers import SOLVER_NAMES, solver_named


def check_parameters(model: Any) -> None:
    if not (isinstance(model.alpha, str) and model.alpha == "cv"):
        check_number("alpha", model.alpha, least=0)
        if model.alphas is not None or model.folds is not None:
            raise ValueError(f"alphas and folds belong to alpha='cv', but alpha={model.alpha!r}.")
    check_number("l1_ratio", model.l1_ratio, least=0, most=1)
    check_choice("scale", model.scale, SCALES)
    check_choice("solver", model.solver, SOLVER_NAMES)
    check_number("tol", model.tol, least=0)
    check_flag("warm_start", model.warm_start)
    if model.max_iter is not None:
        check_count("max_iter", model.max_iter, least=1)
    if model.l1_ratio > 0 and not solver_named(model.solver).takes_l1:
        raise ValueError(f"l1_ratio above 0 needs the default solver, but solver={model.solver!r}.")
    if model.step_bound is not None:
        check_number("step_bound", model.step_bound, least=0, open=True)
        if not solver_named(model.solver).is_iterative_scaling:
            raise ValueError(
                f"step_bound belongs to iterative scaling, but solver={model.solver!r}. Use "
                "solver='gis' or solver='iis', or leave step_bound unset."
            )


def problem_of(model: Any, likelihood: Likelihood, columns: ColumnMap | None) -> Problem:
    """With no penalty yet, as alpha may still have to be chosen."""
    return Problem(
        likelihood,
        columns,
        alpha=0.0,
        l1_ratio=float(model.l1_ratio),
        scale=model.scale,
        fit_intercept=bool(getattr(model, "fit_intercept", False)),
        observed_only=getattr(model, "pairs", "all") == "observed",
        step_bound=model.step_bound,
    )


def solve(
    model: Any, problem: Problem, encoder: Encoder, start: Floats | None
) -> tuple[Solution, Monitor]:
    solver = solver_named(model.solver)
    progress.report("Fitting", 0.0)
    _check_magnitudes(problem, encoder)
    monitor = Monitor(
        model.tol, model.max_iter or solver.default_max_iter(problem), bool(model.verbose)
    )
    if problem.likelihood.n_classes == 1 and not problem.likelihood.is_grouped:  # it is certain
        return Solution(np.zeros(problem.shape), 0.0, gap=0.0, converged=model.tol > 0), monitor
    if start is not None and not (start.shape == problem.shape and np.isfinite(start).all()):
        start = None
    is_tiny = problem.likelihood.n_values < 5000  # BLAS starts no threads for so little
    with contextlib.nullcontext() if is_tiny else single_threaded_blas():
        return solver.solve(problem, start, monitor), monitor


def _check_magnitudes(problem: Problem, encoder: Encoder) -> None:
    """The Hessian holds the squares of the values, which must neither overflow nor vanish."""
    with np.errstate(all="ignore"):
        mean, std = problem.moments
        is_bad = ~(np.hypot(mean, std) < 1e140)
        if not is_bad.any() and (problem.scale or not problem.is_penalised):
            spread = problem.profile.high - problem.profile.low
            is_bad = (spread > 0) & (spread < 1e-140)
    if is_bad.any():
        names = listed(encoder.get_feature_names_out()[is_bad])
        raise ValueError(
            f"The values of {names} are too large or too small to square. Rescale them."
        )


def keep_outcome(
    model: Any, problem: Problem, solution: Solution, monitor: Monitor, curve: Bunch | None
) -> None:
    """Set the fitted attributes that describe the solve, and warn if it fell short."""
    model.alpha_ = problem.alpha
    model.objective_ = float(solution.objective)
    model.n_weights_ = problem.n_weights
    model.n_iter_ = monitor.n_iter
    model.converged_ = bool(solution.converged)
    model.history_ = Bunch(
        objective=np.array(monitor.objectives), seconds=np.array(monitor.seconds)
    )
    model.__dict__.pop("cv_curve_", None)
    if curve is not None:
        model.cv_curve_ = curve
    if not model.converged_ and model.tol > 0:
        warnings.warn(_why_not(model, solution, monitor), ConvergenceWarning, stacklevel=3)


def _why_not(model: Any, solution: Solution, monitor: Monitor) -> str:
    if solution.separating is not None:
        names = listed(model.feature_names_[solution.separating])
        return (
            f"No finite optimum exists: the classes are separated, wholly or partly, by {names}, "
            "so the likelihood keeps rising as the weights grow. Set alpha above 0, or leave "
            "those features out."
        )
    distance = "an unknown distance from its minimum"
    if math.isfinite(solution.gap) and solution.gap < solution.objective:
        distance = f"up to {solution.gap / solution.objective:.1e} (relative) above its minimum"
    if not monitor.is_spent:
        return (
            f"MaxEnt can lower the objective no further, and it is {distance}. Rounding is in the "
            "way: raise tol or alpha, leave out columns that nearly repeat others, or replace "
            "huge codes for missing values, such as 1e20."
        )
    advice = "" if model.solver in ("auto", "newton") else ", or use the far quicker default solver"
    return (
        f"MaxEnt reached max_iter={monitor.max_iter} with the objective {distance}. "
        f"Raise max_iter{advice}."
    )
