"""What the estimators of a likelihood share: their penalty, their solver and their record."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linsep import alerts, progress
from linsep.arrays import Floats
from linsep.checks import check_choice, check_count, check_flag, check_number
from linsep.encoding.encoder import Encoder
from linsep.encoding.features import unitless_features
from linsep.estimators.base import LinearEstimator, OfFit
from linsep.estimators.data.training import check_squares
from linsep.estimators.tuning.alpha import Fold, choose_alpha, fold_tol
from linsep.losses.likelihood import Likelihood
from linsep.matrix.stats.profile import SCALES
from linsep.messages import Message, Option, listed
from linsep.model.fits import Curves, LikelihoodFit
from linsep.optimize.instance import Instance
from linsep.optimize.loop import Solution, minimise
from linsep.optimize.path import Path
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import SOLVERS, solver_named

_MESSAGES = {
    "separation": (
        "No finite optimum exists: the classes are separated, wholly or partly, by {0}, so the "
        "likelihood keeps rising as the weights grow. Set `alpha` above 0, or leave those features "
        "out."
    ),
    "drowning": (
        "{4} stopped with the objective {1}. Some values of {0} are so huge that "
        "they drown the others in rounding. If they are codes for a missing value, replace them."
    ),
    "magnitude": (
        "{4} stopped with the objective {1}. The values of {0} are too large for a proof. Rescale "
        "them, and replace any code for a missing value."
    ),
    "cap": "{4} reached {2} with the objective {1}. Raise `max_iter`.{3}",
    "rounding": (
        "{4} can lower the objective no further, and it is {1}. Rounding is in the way: "
        "raise `tol` or `alpha`, or leave out columns that nearly repeat others."
    ),
}


class LikelihoodEstimator(LinearEstimator):
    alpha: float | str
    l1_ratio: float
    alphas: Sequence[float] | None
    folds: Any
    scale: str | None
    solver: str
    step_bound: float | None
    tol: float
    max_iter: int | None
    warm_start: bool
    verbose: bool | int

    alpha_, objective_, gap_ = OfFit[float](), OfFit[float](), OfFit[float]()
    n_iter_, n_weights_ = OfFit[int](), OfFit[int]()
    history_, cv_curve_ = OfFit[Curves](), OfFit[Curves]()

    def _check_solving(self, needs_folds: bool = False) -> None:
        if not (isinstance(self.alpha, str) and self.alpha == "cv"):
            check_number("alpha", self.alpha, least=0)
            if self.alphas is not None or (self.folds is not None and not needs_folds):
                raise ValueError(
                    Message(
                        "`alphas` and `folds` belong to `alpha='cv'`, but {}.",
                        Option("alpha", self.alpha),
                    )
                )
        check_number("l1_ratio", self.l1_ratio, least=0, most=1)
        check_choice("scale", self.scale, SCALES)
        check_choice("solver", self.solver, SOLVERS)
        check_number("tol", self.tol, least=0)
        check_flag("warm_start", self.warm_start)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter, least=1)
        if self.l1_ratio > 0 and not solver_named(self.solver).takes_l1:
            raise ValueError(
                Message(
                    "`l1_ratio` above 0 needs the default solver, not {}.",
                    Option("solver", self.solver),
                )
            )
        if self.step_bound is not None:
            check_number("step_bound", self.step_bound, least=0, open=True)
            if not solver_named(self.solver).is_iterative_scaling:
                template = (
                    "`step_bound` belongs to iterative scaling, not {}. Use `solver='gis'` or "
                    "`solver='iis'`, or leave it out."
                )
                raise ValueError(Message(template, Option("solver", self.solver)))

    def _prepare(self, likelihood: Likelihood, encoder: Encoder, **options: Any) -> Problem:
        options["unscaled"] = unitless_features(encoder.encoding_) if self.scale else ()
        l1_ratio = float(self.l1_ratio)
        return Problem(
            likelihood, scale=self.scale, l1_ratio=l1_ratio, step_bound=self.step_bound, **options
        )

    def _fold(self, training: Problem, held_out: Likelihood) -> Fold:
        solver, tol = solver_named(self.solver), fold_tol(training, self.tol)
        return Fold.of(Path(training, solver, tol, self.max_iter), held_out)

    def _solve(
        self,
        problem: Problem,
        encoder: Encoder,
        start: Floats | None,
        folds: Callable[[], list[Fold]],
    ) -> tuple[Solution, LikelihoodFit]:
        """`folds` is called if alpha has to be chosen."""
        check_magnitudes(problem, encoder, self.alpha != 0)
        solver, curve = solver_named(self.solver), None
        if isinstance(alpha := self.alpha, str):
            alpha, curve = choose_alpha(problem, folds(), self.alphas)
        if start is not None and not (start.shape == problem.shape and np.isfinite(start).all()):
            start = None
        progress.report("Fitting", 0.0)
        instance = Instance(problem, float(alpha), self.tol)
        solution = minimise(instance, solver, start, self.max_iter, bool(self.verbose))
        return solution, self._record(problem, solution, float(alpha), curve)

    def _record(
        self, problem: Problem, solution: Solution, alpha: float, curve: Curves | None = None
    ) -> LikelihoodFit:
        return LikelihoodFit(
            alpha=alpha,
            objective=float(solution.objective),
            gap=float(solution.gap),
            converged=bool(solution.gap <= self.tol),
            n_iter=len(solution.objectives),
            n_weights=problem.n_weights,
            history=Curves(
                objective=np.array(solution.objectives), seconds=np.array(solution.seconds)
            ),
            cv_curve=curve,
        )

    def _warn_unless_proven(self, solution: Solution, which: str = "") -> None:
        if solution.obstacle is None:
            return
        kind, features = solution.obstacle
        names = listed(self.feature_names_[features]) if len(features) else ""
        distance = "an unknown distance from its minimum"
        if solution.gap < 1:
            distance = f"up to {solution.gap:.1e} (relative) above its minimum"
        advice = " The default solver is far quicker." * (self.solver not in ("auto", "newton"))
        message = Message(
            _MESSAGES[kind],
            names,
            distance,
            Option("max_iter", self.n_iter_),
            advice,
            self._model.estimator,
        )
        alerts.warn_unconverged(Message("{}{}", which, message), stacklevel=3)


def check_magnitudes(problem: Problem, encoder: Encoder, is_penalised: bool) -> None:
    needs_spreads = problem.scale or not is_penalised
    with np.errstate(all="ignore"):
        check_squares(encoder, problem.moments, problem.profile if needs_spreads else None)
