"""`MaxEnt`."""

import math
import warnings
from typing import Any, Self

import numpy as np
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch

from linsep.arrays import Array, Booleans, Floats
from linsep.checks import RowError, check_choice, check_count, check_flag, check_number, listed
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder
from linsep.estimators.base import LinearClassifier, TrainingSet
from linsep.estimators.labels import require_two_classes, weigh_rows
from linsep.matrix.converting import fastest_layout
from linsep.matrix.layout import Layout
from linsep.matrix.moments import column_moments
from linsep.matrix.profile import SCALES, locate
from linsep.matrix.threads import single_threaded_blas
from linsep.maxent.likelihood import Targets
from linsep.maxent.monitor import Monitor
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.solvers import SOLVERS


def probabilities(scores: Floats) -> Floats:
    return softmax(scores, axis=1) if scores.ndim == 2 else expit(scores[:, None] * [-1, 1])


def log_probabilities(scores: Floats) -> Floats:
    return log_softmax(scores, axis=1) if scores.ndim == 2 else log_expit(scores[:, None] * [-1, 1])


class MaxEnt(LinearClassifier):
    """Maximum entropy, which is multinomial logistic regression.

    Minimises `sum(weight * -log P(y|x)) + alpha / 2 * |coef|**2`, with the intercept unpenalised.
    Every solver reaches the same minimum, or warns that it did not. Columns need no scaling.

    Parameters
    ----------
    alpha : float, default 1.0
        The penalty's strength, from 0. It is scikit-learn's `1 / C`.
    threshold : float, default 0.5
        With two classes, `predict` gives `classes_[1]` above this probability.
    scale : {None, "range", "std"}, default None
        Penalise each weight as if its column had been divided by that, so that units stop
        mattering. Constant and 0/1 columns are left alone.
    solver : {"auto", "newton", "lbfgs", "gis", "iis"}, default "auto"
        "auto" is Newton's method. The two kinds of iterative scaling need values of at least 0.
    pairs : {"all", "observed"}, default "all"
        A weight for every (feature, label) pair, or only for those that occur in training.
    step_bound : float, optional
        For iterative scaling: take this as every row's feature total.
    tol : float, default 1e-6
        Bounds the estimated relative distance of the objective from its minimum. 0 runs exactly
        `max_iter` iterations, with no warning.
    max_iter : int, optional
        By default 200 for Newton's method and 10,000 for the others, or 100,000 for iterative
        scaling on a small problem.
    fit_intercept : bool, default True
    class_weight : dict or "balanced", optional
    warm_start : bool, default False
        Start from the last fit, if it had the same classes and number of features.
    verbose : bool, default False
        Print the objective after each iteration.
    random_state : ignored
        Fits are always repeatable.
    encoder : Encoder, optional
    n_jobs : int, optional
        Threads; by default, all cores.

    Attributes
    ----------
    coef_ : array of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : array of shape (1,) or (n_classes,)
    classes_, feature_names_, feature_mean_, feature_std_, encoder_
    objective_ : float
    n_weights_ : int
        The size of `coef_`, or with `pairs="observed"` the number of those pairs.
    n_iter_ : int
    converged_ : bool
    history_ : Bunch
        `objective` and `seconds` after each iteration.

    Examples
    --------
    >>> model = MaxEnt(alpha=0).fit([[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1])
    >>> model.predict_proba([[0], [1]]).round(6)
    array([[0.75, 0.25],
           [0.25, 0.75]])
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        threshold: float = 0.5,
        scale: str | None = None,
        solver: str = "auto",
        pairs: str = "all",
        step_bound: float | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        fit_intercept: bool = True,
        class_weight: Any = None,
        warm_start: bool = False,
        verbose: bool | int = False,
        random_state: Any = None,
        encoder: Encoder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.threshold = threshold
        self.scale = scale
        self.solver = solver
        self.pairs = pairs
        self.step_bound = step_bound
        self.tol = tol
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Learn from the rows of X and their labels y. `classes` declares any that y may lack."""
        self._check_parameters()
        training = TrainingSet.of(X, y, classes, self.encoder, self.n_jobs)
        require_two_classes(training.classes)
        self._check_threshold(len(training.classes))
        weights = weigh_rows(training.labels, training.classes, sample_weight, self.class_weight)
        # A class without rows has probability 0 at the optimum, so the solver never sees it.
        present = np.bincount(training.labels, weights, len(training.classes)) > 0
        if classes is None:
            require_two_classes(training.classes[present])

        problem, solver = self._problem(training, weights, present), SOLVERS[self._solver_name]
        max_iter = self.max_iter or solver.default_max_iter(problem)
        monitor = Monitor(self.tol, max_iter, bool(self.verbose))
        if solver.is_iterative_scaling:
            self._refuse_negative_values(training)
        if present.sum() == 1:
            solution = Solution(np.zeros(problem.shape), 0.0, gap=0.0, converged=self.tol > 0)
        else:
            with single_threaded_blas():
                solution = solver.solve(problem, self._start(training, problem, present), monitor)

        moments = column_moments(problem.layout, problem.columns, weights, problem.threads)
        self._keep(training, *_coef_and_intercept(solution.weights, present), moments)
        self.objective_ = float(solution.objective)
        self.n_weights_ = problem.n_weights
        self.n_iter_ = monitor.n_iter
        self.converged_ = bool(solution.converged)
        self.history_ = Bunch(
            objective=np.array(monitor.objectives), seconds=np.array(monitor.seconds)
        )
        if not self.converged_ and self.tol > 0:
            warnings.warn(self._why_not(solution, monitor), ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, of shape (n_rows, n_classes)."""
        return probabilities(self.decision_function(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, accurate even where that rounds to 0."""
        return log_probabilities(self.decision_function(X))

    @property
    def _solver_name(self) -> str:
        return "newton" if self.solver == "auto" else self.solver

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, least=0)
        check_choice("scale", self.scale, SCALES)
        check_choice("solver", self.solver, ("auto", *SOLVERS))
        check_choice("pairs", self.pairs, ("all", "observed"))
        check_number("tol", self.tol, least=0)
        check_flag("fit_intercept", self.fit_intercept)
        check_flag("warm_start", self.warm_start)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter, least=1)
        if self.step_bound is not None:
            check_number("step_bound", self.step_bound, least=0, open=True)
            if not SOLVERS[self._solver_name].is_iterative_scaling:
                raise ValueError(
                    f"step_bound belongs to iterative scaling, but solver={self.solver!r}. Use "
                    "solver='gis' or solver='iis', or leave step_bound unset."
                )

    def _check_threshold(self, n_classes: int) -> None:
        check_number("threshold", self.threshold, least=0, most=1)
        if self.threshold != 0.5 and n_classes > 2:
            raise ValueError(f"threshold needs two classes, but there are {n_classes}.")

    def _refuse_negative_values(self, training: TrainingSet) -> None:
        layout = training.encoded.layout
        if layout.values.min(initial=0) < 0:
            row, column, value = locate(layout, layout.values < 0)
            raise RowError(
                f"Negative values in data: solver={self.solver!r} needs values of at least 0, but "
                f"row {row} has {value:g} in column "
                f"{training.encoder.get_feature_names_out()[column]!r}. The default solver takes "
                "any values.",
                row,
            )

    def _problem(self, training: TrainingSet, row_weights: Floats, present: Booleans) -> Problem:
        n_present = int(present.sum())
        targets = Targets(
            labels=(np.cumsum(present, dtype=np.int32) - 1)[training.labels],
            row_weights=row_weights,
            rows=np.flatnonzero(row_weights).astype(np.uint32),
            n_classes=n_present,
            n_scores=1 if len(present) == 2 else n_present,
        )
        return Problem(
            fastest_layout(training.encoded.layout, 0.4, training.threads),
            training.encoded.columns,
            targets,
            alpha=float(self.alpha),
            scale=self.scale,
            fit_intercept=bool(self.fit_intercept),
            observed_only=self.pairs == "observed",
            step_bound=self.step_bound,
            threads=training.threads,
        )

    def _start(self, training: TrainingSet, problem: Problem, present: Booleans) -> Floats | None:
        if not (
            self.warm_start and np.array_equal(getattr(self, "classes_", []), training.classes)
        ):
            return None
        last = np.vstack([self.coef_.T, self.intercept_])
        last = np.ascontiguousarray(last[:, present] if len(present) > 2 else last)
        return last if last.shape == problem.shape and np.isfinite(last).all() else None

    def _why_not(self, solution: Solution, monitor: Monitor) -> str:
        if solution.separating is not None:
            return (
                "No finite optimum exists: the classes are separated, wholly or partly, by "
                f"{listed(self.feature_names_[solution.separating])}, so the likelihood keeps "
                "rising as the weights grow. Set alpha above 0, or leave those features out."
            )
        distance = "an unknown distance from its minimum"
        if math.isfinite(solution.gap) and solution.gap < solution.objective:
            distance = f"up to {solution.gap / solution.objective:.1e} (relative) above its minimum"
        if not monitor.is_spent:
            return (
                f"MaxEnt can lower the objective no further, and it is {distance}. Rounding is in "
                "the way: raise tol or alpha, or leave out columns that nearly repeat others."
            )
        advice = (
            ""
            if self._solver_name == "newton"
            else ", or use the default solver, which is far quicker"
        )
        return (
            f"MaxEnt reached max_iter={monitor.max_iter} with the objective {distance}. "
            f"Raise max_iter{advice}."
        )

    def _layout_and_weights(self, encoded: Encoded) -> tuple[Layout, Floats, Floats]:
        if encoded.columns is None:
            return encoded.layout, self.coef_, self.intercept_
        stored = encoded.columns.stored_weights(np.vstack([self.coef_.T, self.intercept_]))
        return encoded.layout, stored[:-1].T, stored[-1]

    def _is_second_class(self, scores: Floats) -> Array:
        if self.threshold == 0.5:
            return scores > 0
        self._check_threshold(2)
        return expit(scores) > self.threshold


def _coef_and_intercept(weights: Floats, present: Booleans) -> tuple[Floats, Floats]:
    if present.all():
        return weights[:-1].T, weights[-1].copy()
    if len(present) == 2:
        return weights[:-1].T, np.array([np.inf if present[1] else -np.inf])
    full = np.zeros((len(weights), len(present)))
    full[:, present] = weights
    return full[:-1].T, np.where(present, full[-1], -np.inf)
