"""`MaxEntChoice`: maximum entropy over sets of candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from linsep.arrays import Floats, Integers
from linsep.checks import check_count
from linsep.encoding.encoder import Encoder, fit_and_encode
from linsep.estimators import solving, tuning
from linsep.estimators.base import LinearModel, draw_seed
from linsep.estimators.labels import checked_weights, weights_for
from linsep.estimators.likelihoods import layout_to_solve
from linsep.estimators.training import fresh_encoder
from linsep.limits import check_model_size
from linsep.matrix.layouts.layout import Layout
from linsep.maxent.choice import ChoiceTargets, Runs
from linsep.maxent.problem import Problem

if TYPE_CHECKING:
    import polars as pl


class MaxEntChoice(LinearModel):
    """The general maximum-entropy model, in which each example has its own candidates.

    A row of X is one candidate with its features f(x, y), `groups` says which rows compete, and y
    is how often each was chosen. Groups may have any size, and rows any order. There is no
    intercept. The parameters are those of `MaxEnt`, and folds keep each group whole.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
    feature_names_, feature_mean_, feature_std_, encoder_
    alpha_, objective_, n_iter_, converged_, history_, cv_curve_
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
        solving.check_parameters(self)
        encoder, threads = fresh_encoder(self.encoder, self.n_jobs)
        layout = fit_and_encode(encoder, X, threads).expanded()
        check_model_size(layout.shape[1], n_classes=1)
        targets = _targets(layout.shape[0], y, groups, sample_weight)
        problem = self._problem(layout, encoder, targets, threads)
        alpha, curve = self.alpha, None
        if alpha == "cv":
            alpha, curve = self._tuned(X, encoder, problem, targets)
        problem = replace(problem, alpha=float(alpha))
        start = (
            np.append(self.coef_, 0)[:, None]
            if self.warm_start and hasattr(self, "coef_")
            else None
        )
        solution, monitor = solving.solve(self, problem, encoder, start)

        self.encoder_ = encoder
        self.coef_: Floats = solution.weights[:-1, 0].copy()
        self.feature_mean_, self.feature_std_ = problem.moments
        solving.keep_outcome(self, problem, solution, monitor, curve)
        return self

    def decision_function(self, X: Any) -> Floats:
        """A score for each row, of shape (n_rows,)."""
        return self._scores(self._encode(X))

    def predict_log_proba(self, X: Any, groups: Any = None) -> Floats:
        """The logarithm of `predict_proba`."""
        scores = self.decision_function(X)
        codes = _group_codes(groups, len(scores))
        order, logs = np.argsort(codes, kind="stable"), np.empty(len(scores))
        logs[order] = Runs.of(codes[order]).log_softmax(scores[order])
        return logs

    def predict_proba(self, X: Any, groups: Any = None) -> Floats:
        """A probability for each row, of shape (n_rows,). They sum to 1 within each group."""
        return np.exp(self.predict_log_proba(X, groups))

    def predict(self, X: Any, groups: Any = None) -> Integers:
        """1 for the first of the best rows in each group, and 0 for the rest."""
        scores = self.decision_function(X)
        codes = _group_codes(groups, len(scores))
        order, chosen = np.lexsort((-scores, codes)), np.zeros(len(scores), np.int64)
        chosen[order[Runs.of(codes[order]).starts]] = 1
        return chosen

    def score(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> float:
        """The share of all choices that went to the predicted row."""
        chosen = self.predict(X, groups)
        counts = _targets(len(chosen), y, groups, sample_weight).counts
        return float(chosen @ counts / counts.sum())

    def summary(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
    ) -> "pl.DataFrame":
        """Standard errors, z and p-values of an unpenalised fit, as for `MaxEnt.summary`."""
        from linsep.estimators.tables import summary_table

        layout = self._encode(X).expanded()
        targets = _targets(layout.shape[0], y, groups, sample_weight)
        problem = self._problem(layout, self.encoder_, targets, self._threads)
        return summary_table(self, problem, np.append(self.coef_, 0)[:, None])

    def constraints(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
    ) -> "pl.DataFrame":
        """Each `feature`'s `observed` and `expected` count. They differ by the penalty's slope."""
        from linsep.estimators.tables import constraint_table

        shares, features = self.predict_proba(X, groups), self.encoder_.transform(X)
        targets = _targets(len(shares), y, groups, sample_weight)
        expected = shares * np.bincount(targets.groups, targets.counts)[targets.groups]
        sums = features.T @ targets.counts[:, None], features.T @ expected[:, None]
        return constraint_table(
            list(self.feature_names_), None, np.ones(sums[0].shape, bool), *sums
        )

    def _weights(self) -> tuple[Floats, Floats]:
        return self.coef_[None], np.zeros(1)

    def _problem(
        self, layout: Layout, encoder: Encoder, targets: ChoiceTargets, threads: int
    ) -> Problem:
        layout = layout_to_solve(layout, encoder, self.solver, threads)
        return solving.problem_of(self, targets.likelihood(layout, threads), None)

    def _tuned(
        self, X: Any, encoder: Encoder, problem: Problem, targets: ChoiceTargets
    ) -> tuple[float, Any]:
        codes, counts = targets.groups, targets.counts

        def by_group(n_folds: int) -> list[tuning.Split]:
            check_count("folds", n_folds, least=2)
            live = np.random.default_rng(draw_seed(self.random_state or 0)).permutation(
                np.unique(codes[targets.rows])
            )
            if len(live) < n_folds:
                raise ValueError(f"{n_folds} folds need as many groups, but there are {len(live)}.")
            held = (np.isin(codes, live[fold::n_folds]) for fold in range(n_folds))
            return [(np.flatnonzero(~each), np.flatnonzero(each)) for each in held]

        def fold_loss(
            model: Any, train: Any, test: Any, split: tuning.Split
        ) -> tuple[float, float]:
            kept, held = split
            logs = model.fit(train, counts[kept], codes[kept]).predict_log_proba(test, codes[held])
            return -float(counts[held] @ logs), float(counts[held].sum())

        splits = tuning.splits_from(self.folds, by_group, codes, counts > 0, codes)
        return tuning.choose_alpha(self, X, encoder, problem, splits, fold_loss)


def _group_codes(groups: Any, n_rows: int) -> Integers:
    if groups is None:
        raise ValueError("MaxEntChoice needs groups=, which says which rows compete.")
    values = groups if isinstance(groups, list) else column_or_1d(np.asarray(groups)).tolist()
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but groups has {len(values):,}.")
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    if any(value is None or value != value for value in codes):
        raise ValueError("groups has missing values.")
    return np.fromiter(map(codes.__getitem__, values), np.int64, n_rows)


def _targets(n_rows: int, y: Any, groups: Any, sample_weight: Any) -> ChoiceTargets:
    codes, counts = _group_codes(groups, n_rows), checked_weights(column_or_1d(np.asarray(y)), "y")
    if len(counts) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(counts):,} counts.")
    counts = counts * weights_for(n_rows, sample_weight)
    if not counts.any():
        raise ValueError("y is all 0, so no row was ever chosen.")
    return ChoiceTargets.of(codes, counts)
