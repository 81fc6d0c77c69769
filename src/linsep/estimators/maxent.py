"""`MaxEnt`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.checks import check_choice, check_flag
from linsep.encoding.encoder import Encoder, sharing_tokens, with_same_schema
from linsep.encoding.from_dask import from_dask, in_memory, is_dask
from linsep.encoding.groups import groups_of
from linsep.encoding.inputs import materialised
from linsep.encoding.parts import take_rows
from linsep.estimators.base import LinearClassifier
from linsep.estimators.data.labels import (
    class_factors,
    find_classes,
    places_among,
    require_two_classes,
    weights_for,
)
from linsep.estimators.data.likelihoods import ClassWeights, likelihood_of, training_data
from linsep.estimators.data.row_facts import group_codes
from linsep.estimators.data.training import PartedSet, TrainingSet
from linsep.estimators.inference.errors import Errors, fit_statistics
from linsep.estimators.solving import LikelihoodEstimator, check_magnitudes
from linsep.estimators.tuning.alpha import Fold, checked_alphas
from linsep.estimators.tuning.folds import tuning_splits
from linsep.messages import listed
from linsep.model.linear import check_threshold, classifier_of, log_probabilities, probabilities
from linsep.model.predicting import predict
from linsep.model.source import weights_of
from linsep.optimize.loop import Solution
from linsep.optimize.path import Path, vanishing_alpha
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import solver_named
from linsep.parameters import unfitted

if TYPE_CHECKING:
    import polars as pl


class MaxEnt(LinearClassifier, LikelihoodEstimator):
    """Maximum entropy, which is multinomial logistic regression.

    Minimises `sum(weight * -log P(y|x)) + alpha * ((1 - l1_ratio) / 2 * |coef|**2 + l1_ratio *
    sum(abs(coef)))`, with the intercept unpenalised. Every solver proves that it reached the
    minimum, or warns why it did not. Columns need no scaling.

    Parameters
    ----------
    alpha : float or "cv", default 1.0
        The penalty's strength, from 0. It is scikit-learn's `1 / C`. "cv" chooses it by
        cross-validated log loss.
    l1_ratio : float, default 0.0
        The share of L1, which gives exact zeros. It needs the default solver.
    alphas : list of floats, optional
        For "cv": the values to try. By default, half decades, or whole ones at first, until the
        loss turns upward.
    folds : int, splitter or list of splits, optional
        For "cv": by default 5 stratified folds.
    threshold : float, default 0.5
        With two classes, `predict` gives `classes_[1]` above this probability.
    scale : {None, "range", "std"}, default None
        Penalise each weight as if its column had been divided by that, so that units stop
        mattering. Constant and 0/1 columns, text and the ramps of `knots` are left alone.
    solver : {"auto", "newton", "lbfgs", "gis", "iis"}, default "auto"
        "auto" is Newton's method. The two kinds of iterative scaling need values of at least 0.
    pairs : {"all", "observed"}, default "all"
        A weight for every (feature, label) pair, or only for those that occur in training.
    step_bound : float, optional
        For iterative scaling: take this as every row's feature total.
    tol : float, default 1e-6
        The fit goes on until `gap_` is at most this. 0 runs exactly `max_iter` iterations, with
        no warning.
    max_iter : int, optional
        By default 200 for Newton's method, 1,000 with L1, and 10,000 for the others, or 100,000
        for iterative scaling on a small problem.
    fit_intercept : bool, default True
    class_weight : dict or "balanced", optional
        A factor for each label's rows. "balanced" gives all classes the same total weight.
    warm_start : bool, default False
        Start from the last fit, if it had the same classes and number of features.
    verbose : bool, default False
        Print the objective after each iteration.
    random_state : int, optional
        Draws the folds of "cv". Unset, they are the same each time.
    encoder : Encoder, optional
        How X becomes features, where the defaults do not suit.
    n_jobs : int, optional
        Threads; by default, all cores.

    Attributes
    ----------
    coef_ : array of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : array of shape (1,) or (n_classes,)
    classes_ : array
        The sorted labels.
    feature_names_, feature_mean_, feature_std_ : arrays of shape (n_features,)
    encoder_ : Encoder
        The fitted one.
    alpha_, objective_ : float
        The penalty that was used, and the value that was reached.
    n_weights_ : int
        The size of `coef_`, or with `pairs="observed"` the number of those pairs.
    n_iter_ : int
    gap_ : float
        A proven bound on `(objective_ - minimum) / objective_`, or infinity if there is no proof.
    converged_ : bool
        Whether `gap_ <= tol`.
    history_ : dict of arrays, also as attributes
        `objective` and `seconds` after each iteration.
    cv_curve_ : dict of arrays, also as attributes
        With "cv": each `alpha` tried, its held-out `log_loss`, and the `std_error` of that.

    Examples
    --------
    >>> model = MaxEnt(alpha=0).fit([[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1])
    >>> model.predict_proba([[0], [1]]).round(6)
    array([[0.75, 0.25],
           [0.25, 0.75]])
    """

    _live_parameters = ("n_jobs", "threshold")

    def __init__(
        self,
        *,
        alpha: float | str = 1.0,
        l1_ratio: float = 0.0,
        alphas: Sequence[float] | None = None,
        folds: Any = None,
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
        self.l1_ratio = l1_ratio
        self.alphas = alphas
        self.folds = folds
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

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None, groups: Any = None
    ) -> Self:
        """Learn from X, of shape (n_rows, n_columns), and its labels y, of shape (n_rows,).

        X can also be dicts, tokens or texts, a Dask array or frame, an array on a GPU, or `Parts`.
        `classes` declares labels that y may lack. The folds of `alpha="cv"` keep `groups` together.
        """
        self._check_settings()
        if is_dask(X):  # once, as each computation can order the rows anew
            X, y, sample_weight, groups = from_dask(X, y, sample_weight, groups)
        with sharing_tokens(X := materialised(X), is_wanted=self.alpha == "cv"):
            training, weights, problem = self._prepared(X, y, sample_weight, classes)
            is_warm = self.warm_start and np.array_equal(
                getattr(self, "classes_", []), training.classes
            )
            if (present := weights.present).sum() > 1:
                start = self._solver_weights(present) if is_warm else None
                solution, fit = self._solve(
                    problem,
                    training.encoder,
                    start,
                    lambda: self._folds(X, training, weights, groups),
                )
            else:  # its probability is 1, whatever the weights
                solution = Solution(np.zeros(problem.shape), 0.0, 0.0, [], [])
                fit = self._record(
                    problem, solution, 1.0 if self.alpha == "cv" else float(self.alpha)
                )
        coef, intercept = _coef_and_intercept(solution.weights, present)
        self._keep_classifier(training, coef, intercept, problem.moments, fit)
        self._warn_unless_proven(solution)
        return self

    def path(
        self, X: Any, y: Any, alphas: Any = None, sample_weight: Any = None, classes: Any = None
    ) -> list[Self]:
        """A fitted, proven copy of this estimator for each of `alphas`, the strongest first.

        X is prepared once, and each fit starts from those before. By default there are 13 alphas,
        from where the weights vanish: over three decades with L1, and otherwise six.

        Examples
        --------
        >>> models = MaxEnt(l1_ratio=1).path([[0], [1], [2], [3]], [0, 1, 0, 1])
        >>> len(models), bool(models[0].coef_.any()), bool(models[1].coef_.any())
        (13, False, True)
        """
        (template := unfitted(self, alpha=1.0, alphas=None, folds=None))._check_settings()
        given = None if alphas is None else checked_alphas(alphas, may_be_zero=True)
        training, weights, problem = template._prepared(materialised(X), y, sample_weight, classes)
        require_two_classes(training.classes[weights.present])
        check_magnitudes(problem, training.encoder, is_penalised=given is None or given[-1] > 0)
        path, models = Path(problem, solver_named(self.solver), self.tol, self.max_iter), []
        decades = 3 if self.l1_ratio else 6
        for alpha in given or (vanishing_alpha(problem) * np.logspace(0, -decades, 13)).tolist():
            solution, model = path.solve(alpha), unfitted(template, alpha=alpha)
            coef, intercept = _coef_and_intercept(solution.weights, weights.present)
            fit = model._record(problem, solution, alpha)
            model._keep_classifier(training, coef, intercept, problem.moments, fit)
            model._warn_unless_proven(solution)
            models.append(model)
        return models

    def _check_settings(self) -> None:
        self._check_solving()
        check_choice("pairs", self.pairs, ("all", "observed"))
        check_flag("fit_intercept", self.fit_intercept)

    def _prepared(
        self, X: Any, y: Any, sample_weight: Any, classes: Any
    ) -> tuple[TrainingSet | PartedSet, ClassWeights, Problem]:
        training = training_data(X, y, classes, self._asked_encoder, self.n_jobs, sample_weight)
        require_two_classes(training.classes)
        check_threshold(self.threshold, len(training.classes))
        # A class without rows has probability 0 at the optimum, so the solver never sees it.
        weights = self._class_weights(training)
        if classes is None and weights.present.sum() < 2:
            only = listed(training.classes[weights.present])
            raise ValueError(
                f"Only one class, {only}, has any weight, so there is nothing to tell apart."
            )
        return training, weights, self._problem(training, weights)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, of shape (n_rows, n_classes)."""
        return predict(classifier_of(self), X, lambda _, scores: probabilities(scores))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, accurate even where that rounds to 0."""
        return predict(classifier_of(self), X, lambda _, scores: log_probabilities(scores))

    def summary(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        reference: Any = None,
        *,
        errors: str = "auto",
        groups: Any = None,
        level: float = 0.95,
    ) -> "pl.DataFrame":
        """The estimates of an unpenalised fit on this data, the intercept first.

        Each `name` has its `coef`, `std_error`, `z` and `p_value`; the `lower` and `upper` end of
        its interval; and its `odds_ratio`. The last columns say which `errors` these are, and how
        many `rows` the weights stand for.

        With more than two classes, each `class` is measured `against` the `reference`, by default
        the first. A `note` marks each column's first category, from which the others are measured,
        and features that are collinear with earlier ones.

        Parameters
        ----------
        errors : {"auto", "classic", "robust"}, default "auto"
            "robust" is the sandwich estimate. "auto" is classic where weights are whole numbers,
            which count rows, and robust under any other sample weights or a `class_weight`. For a
            survey's weights that are whole numbers, ask for "robust".
        groups : array of shape (n_rows,), optional
            Clusters, such as customers, whose rows are not independent.
        level : float, default 0.95
        """
        from linsep.estimators.inference.tables import summary_table

        X, y, sample_weight, groups = in_memory(X, y, sample_weight, groups)
        training = self._as_training_set(X, y, sample_weight)
        present = (weights := self._class_weights(training)).present
        classes, place = self.classes_[present], 0
        if reference is not None:
            if reference not in classes.tolist()[: 1 if len(present) == 2 else None]:
                allowed = classes[: 1 if len(present) == 2 else None]
                raise ValueError(f"reference must be one of {listed(allowed)}; got {reference!r}.")
            place = classes.tolist().index(reference)
        require_two_classes(classes)
        problem = self._problem(training, weights)
        return summary_table(
            classifier_of(self),
            problem,
            self._solver_weights(present),
            _errors(training, weights, errors, groups, level),
            classes if len(present) > 2 else None,
            place,
        )

    def statistics(self, X: Any, y: Any, sample_weight: Any = None) -> dict[str, Any]:
        """Of an unpenalised fit on this data: its `rows`, `parameters`, `log_likelihood`, `aic`,
        `bic` and `mcfadden_r2`; and the `null_log_likelihood` of the classes' shares alone.

        AIC and BIC are None under weights that are not counts.
        """
        X, y, sample_weight = in_memory(X, y, sample_weight)
        training = self._as_training_set(X, y, sample_weight)
        table = self.summary(X, y, sample_weight, errors="classic")
        weights = self._class_weights(training)
        totals = (training.class_totals * weights.factors)[weights.present]
        null_loss = -float(totals @ np.log(totals / totals.sum()))
        errors = _errors(training, weights)
        return fit_statistics(self.objective_, null_loss, table["std_error"].count(), errors)

    def constraints(self, X: Any, y: Any, sample_weight: Any = None) -> "pl.DataFrame":
        """The `observed` and `expected` count of each `feature` and `label`.

        On the training data they are equal without a penalty, which is what defines the model.
        With one, they differ by its slope. With `pairs="observed"`, only pairs in X are listed.
        """
        from linsep.estimators.inference.tables import class_constraints

        training = self._as_training_set(*in_memory(X, y, sample_weight))
        weights = self._class_weights(training).row_weights(training.labels, training.sample_weight)
        seen = training.labels[:, None] == np.arange(len(self.classes_))
        return class_constraints(classifier_of(self), training.encoded, seen, weights[:, None])

    def _as_training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        model = classifier_of(self)
        encoded, labels = model.encode(X), places_among(model.classes, y)
        if (labels < 0).any():
            raise ValueError("y has labels that the model lacks. Give its training data.")
        about = model.threads, None, weights_of(y) if sample_weight is None else sample_weight
        return TrainingSet(self.encoder_, encoded, self.classes_, labels, *about).checked()

    def _class_weights(self, training: TrainingSet | PartedSet) -> ClassWeights:
        totals = training.class_totals
        factors = class_factors(training.classes, totals, self.class_weight)
        return ClassWeights(factors, totals * factors > 0)

    def _problem(self, training: TrainingSet | PartedSet, weights: ClassWeights) -> Problem:
        likelihood, columns = likelihood_of(training, weights, self.solver)
        has_intercept, is_observed = bool(self.fit_intercept), self.pairs == "observed"
        return self._prepare(
            likelihood,
            training.encoder,
            columns=columns,
            fit_intercept=has_intercept,
            observed_only=is_observed,
        )

    def _solver_weights(self, present: Booleans) -> Floats:
        weights = np.vstack([self.coef_.T, self.intercept_])
        return np.ascontiguousarray(weights[:, present] if len(present) > 2 else weights)

    def _folds(
        self, X: Any, training: TrainingSet | PartedSet, by_class: ClassWeights, groups: Any
    ) -> list[Fold]:
        if isinstance(training, PartedSet):  # the folds are drawn from all the labels
            X, labels = training.X, find_classes(training.y, training.classes)[1]
        else:
            labels = training.labels
        weights = by_class.row_weights(labels, training.sample_weight)
        find_groups = partial(groups_of, training.encoder.encoding_.schema, X, labels)
        splits = tuning_splits(self.folds, self.random_state, weights, groups, labels, find_groups)
        encoder, classes = with_same_schema(training.encoder), np.arange(len(training.classes))
        folds = []
        for kept, held in splits:
            present = np.bincount(labels[kept], weights[kept], len(classes)) > 0
            held_weights = weights[held] * present[labels[held]]  # others would have probability 0
            if present.sum() > 1 and held_weights.any():
                even = ClassWeights(np.ones(len(classes)), present)
                own = training_data(
                    take_rows(X, kept), labels[kept], classes, encoder, self.n_jobs, weights[kept]
                )
                other = own.with_rows(take_rows(X, held), labels[held], held_weights)
                folds.append(
                    self._fold(self._problem(own, even), likelihood_of(other, even, "auto")[0])
                )
        return folds


def _errors(
    training: TrainingSet,
    by_class: ClassWeights,
    asked: str = "auto",
    groups: Any = None,
    level: float = 0.95,
) -> Errors:
    n_rows, factors = len(training.labels), by_class.factors[by_class.present]
    rows = np.flatnonzero(by_class.row_weights(training.labels, training.sample_weight))
    counts = weights_for(n_rows, training.sample_weight)[rows]
    clusters = None if groups is None else group_codes(groups, n_rows)[rows]
    return Errors.of(asked, level, rows, counts, bool((factors != 1).any()), clusters)


def _coef_and_intercept(weights: Floats, present: Booleans) -> tuple[Floats, Floats]:
    if present.all():
        return weights[:-1].T, weights[-1].copy()
    if len(present) == 2:
        return weights[:-1].T, np.array([np.inf if present[1] else -np.inf])
    full = np.zeros((len(weights), len(present)))
    full[:, present] = weights
    return full[:-1].T, np.where(present, full[-1], -np.inf)
