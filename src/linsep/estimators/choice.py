"""`MaxEntChoice`: maximum entropy over sets of candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.checks import flat
from linsep.encoding.encoder import Encoder, as_array, encode, fit_and_encode, with_same_schema
from linsep.encoding.from_dask import in_memory
from linsep.encoding.parts import take_rows
from linsep.estimators.data.labels import checked_weights, weights_for
from linsep.estimators.data.likelihoods import layout_to_solve
from linsep.estimators.data.row_facts import group_codes
from linsep.estimators.data.training import fresh_encoder
from linsep.estimators.inference.errors import Errors, fit_statistics
from linsep.estimators.solving import LikelihoodEstimator
from linsep.estimators.tuning.alpha import Fold
from linsep.estimators.tuning.folds import tuning_splits
from linsep.limits import check_model_size
from linsep.losses.choice import ChoiceTargets, less_favourites
from linsep.matrix.layouts.layout import Layout
from linsep.model.chooser import Chooser
from linsep.model.linear import model_of
from linsep.model.source import source_of
from linsep.optimize.problem import Problem
from linsep.schema.numerals import TRUTHS

if TYPE_CHECKING:
    import polars as pl

_CHOSEN = {**TRUTHS, "yes": 1, "no": 0, "y": 1, "n": 0, "(rest)": 0}


class MaxEntChoice(LikelihoodEstimator):
    """The general maximum-entropy model, in which each example has its own candidates.

    A row of X is one candidate with its features f(x, y), `groups` says which rows compete, and y
    is how often each was chosen. Groups may have any size, and rows any order. There is no
    intercept. The parameters are those of `MaxEnt`, and folds keep each group whole.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
    feature_names_, feature_mean_, feature_std_, encoder_
    alpha_, objective_, gap_, n_iter_, converged_, history_, cv_curve_
        As for `MaxEnt`.

    Examples
    --------
    Five outcomes, where the one feature is "A or B":

    >>> X, counts, groups = [[1], [1], [0], [0], [0]], [2, 1, 3, 2, 2], [0] * 5
    >>> model = MaxEntChoice(alpha=0).fit(X, counts, groups=groups)
    >>> model.predict_proba(X, groups=groups).round(4)
    array([0.15  , 0.15  , 0.2333, 0.2333, 0.2333])
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__predict: ClassVar = {"groups": True}
    __metadata_request__predict_proba: ClassVar = {"groups": True}
    __metadata_request__predict_log_proba: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        alpha: float | str = 1.0,
        l1_ratio: float = 0.0,
        alphas: Sequence[float] | None = None,
        folds: Any = None,
        scale: str | None = None,
        solver: str = "auto",
        step_bound: float | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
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
        self.scale = scale
        self.solver = solver
        self.step_bound = step_bound
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """y, `groups` and `sample_weight`, which multiplies y, have shape (n_rows,)."""
        self._check_solving()
        encoder, threads = fresh_encoder(self._asked_encoder, self.n_jobs)
        X, y, groups, sample_weight = in_memory(X, y, groups, sample_weight)
        layout = fit_and_encode(encoder, X, threads).expanded()
        check_model_size(layout.shape[1], n_classes=1)
        targets = _targets(layout.shape[0], y, groups, sample_weight)
        problem = self._problem(layout, encoder, targets, threads)
        is_warm = self.warm_start and hasattr(self, "coef_")
        start = np.append(self.coef_, 0)[:, None] if is_warm else None
        solution, fit = self._solve(
            problem, encoder, start, lambda: self._folds(X, encoder, targets, threads)
        )
        coef = solution.weights[:-1].T
        labels = {
            "classes": np.arange(2),
            "class_counts": np.bincount(targets.counts > 0, minlength=2),
            "source": source_of(y),
        }
        self._keep(
            Chooser, encoder, problem.moments, coef=coef, intercept=np.zeros(1), fit=fit, **labels
        )
        self._warn_unless_proven(solution)
        return self

    @property
    def coef_(self) -> Floats:
        return model_of(self).coef[0]

    @coef_.setter
    def coef_(self, weights: Floats) -> None:
        self._model = replace(self._model, coef=np.atleast_2d(weights))

    def decision_function(self, X: Any) -> Floats:
        """A score for each row, of shape (n_rows,)."""
        model = model_of(self)
        return model.scores(model.encode(X))

    def predict_log_proba(self, X: Any, groups: Any = None) -> Floats:
        """The logarithm of `predict_proba`."""
        X, groups = in_memory(X, groups)
        scores = self.decision_function(X)
        return self._chooser.log_shares(scores, choice_sets(groups, len(scores)))

    def predict_proba(self, X: Any, groups: Any = None) -> Floats:
        """A probability for each row, of shape (n_rows,). They sum to 1 within each group."""
        return np.exp(self.predict_log_proba(X, groups))

    def predict(self, X: Any, groups: Any = None) -> Integers:
        """1 for the first of the best rows in each group, and 0 for the rest."""
        X, groups = in_memory(X, groups)
        scores = self.decision_function(X)
        return self._chooser.best_rows(scores, choice_sets(groups, len(scores)))

    def score(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> float:
        """The share of all choices that went to the best row. Rows that tie share the credit."""
        X, y, groups, sample_weight = in_memory(X, y, groups, sample_weight)
        targets = _targets(len(scores := self.decision_function(X)), y, groups, sample_weight)
        return float(
            np.average(self._chooser.credits(scores, targets.groups), weights=targets.counts)
        )

    def summary(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        errors: str = "auto",
        clusters: Any = None,
        level: float = 0.95,
    ) -> "pl.DataFrame":
        """As `MaxEnt.summary`. `groups` are the sets of candidates, and `clusters` gives each row
        a wider group, such as the person who made several choices.
        """
        from linsep.estimators.inference.tables import summary_table

        X, y, groups, sample_weight, clusters = in_memory(X, y, groups, sample_weight, clusters)
        layout = (model := model_of(self)).encode(X).expanded()
        targets = _targets(layout.shape[0], y, groups, sample_weight)
        problem = self._problem(layout, self.encoder_, targets, model.threads)
        own = _errors(targets, errors, clusters, level)
        return summary_table(model, problem, np.append(self.coef_, 0)[:, None], own)

    def statistics(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
    ) -> dict[str, Any]:
        """As `MaxEnt.statistics`. The null model draws lots."""
        X, y, groups, sample_weight = in_memory(X, y, groups, sample_weight)
        table = self.summary(X, y, groups, sample_weight, errors="classic")
        targets = _targets(len(counts := choice_counts(y)), counts, groups, sample_weight)
        null_loss = float(targets.counts @ np.log(np.bincount(targets.groups)[targets.groups]))
        return fit_statistics(
            self.objective_, null_loss, table["std_error"].count(), _errors(targets)
        )

    @property
    def _chooser(self) -> Chooser:
        return cast(Chooser, model_of(self))

    def constraints(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
    ) -> "pl.DataFrame":
        """Each `feature`'s `observed` and `expected` count. They differ by the penalty's slope."""
        from linsep.estimators.inference.tables import constraint_table

        X, y, groups, sample_weight = in_memory(X, y, groups, sample_weight)
        shares, features = self.predict_proba(X, groups), as_array(model_of(self).encode(X))
        targets = _targets(len(shares), y, groups, sample_weight)
        expected = shares * np.bincount(targets.groups, targets.counts)[targets.groups]
        sums = features.T @ targets.counts[:, None], features.T @ expected[:, None]
        return constraint_table(
            list(self.feature_names_), None, np.ones(sums[0].shape, bool), *sums
        )

    def _problem(
        self, layout: Layout, encoder: Encoder, targets: ChoiceTargets, threads: int
    ) -> Problem:
        layout = layout_to_solve(layout, encoder, self.solver, threads)
        likelihood = targets.likelihood(layout, threads)
        return self._prepare(
            likelihood, encoder, fit_intercept=False, equivalent=less_favourites(likelihood)
        )

    def _folds(self, X: Any, encoder: Encoder, targets: ChoiceTargets, threads: int) -> list[Fold]:
        codes, counts = targets.groups, targets.counts
        totals, folds = np.bincount(codes, counts).astype(float)[codes], []
        for kept, held in tuning_splits(self.folds, self.random_state, totals, codes, y=counts > 0):
            if counts[kept].any() and counts[held].any():
                own = with_same_schema(encoder)
                layout = fit_and_encode(own, take_rows(X, kept), threads).expanded()
                training = self._problem(
                    layout, own, ChoiceTargets.of(codes[kept], counts[kept]), threads
                )
                layout = encode(own, take_rows(X, held), threads).expanded()
                held_out = ChoiceTargets.of(codes[held], counts[held]).likelihood(layout, threads)
                folds.append(self._fold(training, held_out))
        return folds


def choice_sets(groups: Any, n_rows: int) -> Integers:
    if groups is None:
        raise ValueError("MaxEntChoice needs groups=, which says which rows compete.")
    return group_codes(groups, n_rows)


def choice_counts(y: Any) -> Floats:
    """Also from words such as yes and no."""
    if (values := flat(np.asarray(y))).dtype.kind in "OUT":
        values = np.array(
            [_CHOSEN.get(str(each).strip().lower(), each) for each in values.tolist()], object
        )
    try:
        values = values.astype(np.float64)
    except ValueError:
        raise ValueError(
            "The labels must say how often each row was chosen, such as 0 or 1."
        ) from None
    return checked_weights(values, "y")


def _errors(
    targets: ChoiceTargets, asked: str = "auto", clusters: Any = None, level: float = 0.95
) -> Errors:
    """A group is one observation."""
    groups, rows = targets.groups[targets.rows], targets.rows
    totals: Any = np.bincount(targets.groups, targets.counts)[groups]
    own = None if clusters is None else group_codes(clusters, len(targets.groups), "clusters")[rows]
    return Errors.of(asked, level, groups, totals, bool((targets.counts % 1).any()), own)


def _targets(n_rows: int, y: Any, groups: Any, sample_weight: Any) -> ChoiceTargets:
    codes, counts = choice_sets(groups, n_rows), choice_counts(y)
    if len(counts) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(counts):,} counts.")
    counts = counts * weights_for(n_rows, sample_weight)
    if not counts.any():
        raise ValueError("y is all 0, so no row was ever chosen.")
    return ChoiceTargets.of(codes, counts)
