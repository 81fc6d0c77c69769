"""`MultiLabelMaxEnt`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import scipy.sparse

from linsep import progress
from linsep.arrays import Array, Booleans, Floats, Integers
from linsep.checks import check_flag
from linsep.encoding.encoder import (
    Encoder,
    encode,
    fit_and_encode,
    sharing_tokens,
    with_same_schema,
)
from linsep.encoding.from_dask import in_memory
from linsep.encoding.groups import groups_of
from linsep.encoding.parts import take_rows
from linsep.estimators.base import OfModel
from linsep.estimators.data.label_sets import label_sets
from linsep.estimators.data.labels import checked_weights, weights_for
from linsep.estimators.data.likelihoods import layout_to_solve
from linsep.estimators.data.training import fresh_encoder
from linsep.estimators.solving import LikelihoodEstimator, check_magnitudes
from linsep.estimators.tuning.alpha import choose_alpha, fold_tol
from linsep.estimators.tuning.folds import tuning_splits
from linsep.estimators.tuning.label_folds import LabelFold, best_threshold
from linsep.limits import check_model_size
from linsep.losses.targets import Targets
from linsep.model.linear import model_of
from linsep.model.multilabel import MultiLabel, checked_thresholds
from linsep.model.predicting import predict
from linsep.model.source import Source, source_of, weights_of
from linsep.optimize.label_path import LabelPath, with_labels
from linsep.optimize.solvers import solver_named


class MultiLabelMaxEnt(LikelihoodEstimator):
    """Any number of labels for each row: one two-class `MaxEnt` for each label.

    With an L2 penalty the labels share their passes over the data. Each gets its own proof.

    Parameters
    ----------
    alpha, l1_ratio, alphas, scale, tol, max_iter, fit_intercept, random_state, encoder, n_jobs
        As for `MaxEnt`. All labels have the same alpha.
    threshold : float, list of floats or "cv", default 0.5
        A row gets the labels whose probabilities are above it. A list has one for each label.
        "cv" chooses one for the best cross-validated micro-F1.
    folds : int, splitter or list of splits, optional
        For either "cv": by default 5 random folds.

    Attributes
    ----------
    coef_ : array of shape (n_labels, n_features)
    intercept_, threshold_ : arrays of shape (n_labels,)
    classes_ : array
        The labels. For a matrix they are its columns' numbers, and for a frame their names.
    objective_, gap_ : float
        The sum over the labels, and the largest.
    alpha_, converged_, n_iter_, history_, cv_curve_, feature_names_, encoder_

    Examples
    --------
    >>> X = ["rain and wind", "rain today", "wind today", "calm day"] * 3
    >>> model = MultiLabelMaxEnt().fit(X, [["rain", "wind"], ["rain"], ["wind"], []] * 3)
    >>> model.predict(["wind and rain", "calm"])
    [['rain', 'wind'], []]
    """

    solver, step_bound, warm_start, verbose = "auto", None, False, False
    _live_parameters = ("n_jobs", "threshold")
    coef_, intercept_ = OfModel[Floats](), OfModel[Floats]()
    classes_, class_counts_ = OfModel[Array](), OfModel[Integers]()
    source_ = OfModel[Source | None]()

    def __init__(
        self,
        *,
        alpha: float | str = 1.0,
        l1_ratio: float = 0.0,
        alphas: Sequence[float] | None = None,
        folds: Any = None,
        threshold: Any = 0.5,
        scale: str | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        fit_intercept: bool = True,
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
        self.tol = tol
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """y is a 0/1 matrix, dense or sparse, or has a list of labels for each row of X.

        The folds of "cv" keep `groups` together.
        """
        tunes_threshold = isinstance(self.threshold, str) and self.threshold == "cv"
        self._check_solving(needs_folds=tunes_threshold)
        check_flag("fit_intercept", self.fit_intercept)
        sample_weight = weights_of(y) if sample_weight is None else sample_weight
        X, y, sample_weight, groups = in_memory(X, y, sample_weight, groups)
        classes, has_label, form, _ = label_sets(y)
        if not tunes_threshold:
            checked_thresholds(self.threshold, len(classes))
        weights = weights_for(len(has_label), sample_weight)
        if not checked_weights(weights, "sample_weight").any():
            raise ValueError("Every row's weight is zero; at least one must be above zero.")
        encoder, _ = fresh_encoder(self._asked_encoder, self.n_jobs)
        alpha, curve, threshold = self.alpha, None, None
        with sharing_tokens(X, is_wanted=tunes_threshold or alpha == "cv"):
            encoder, path = self._path(encoder, X, has_label, weights, is_fold=False)
            check_magnitudes(path.problem, encoder, alpha != 0)
            is_tuned = tunes_threshold or alpha == "cv"
            folds = list(self._folds(encoder, X, has_label, weights, groups)) if is_tuned else []
        if isinstance(alpha, str):
            alpha, curve = choose_alpha(
                path.problem, [each.for_alpha() for each in folds], self.alphas
            )
        if tunes_threshold:
            threshold = best_threshold(folds, float(alpha))
        progress.report("Fitting", 0.0)
        solution, stuck = path.solve(float(alpha))
        fit = self._record(path.problem, solution, float(alpha), curve)
        self._keep(
            MultiLabel,
            encoder,
            path.problem.moments,
            coef=solution.weights[:-1].T,
            intercept=solution.weights[-1].copy(),
            fit=replace(fit, n_weights=solution.weights[:-1].size),
            classes=classes,
            class_counts=has_label.sum(axis=0),
            source=source_of(y),
            form=form,
            tuned_threshold=threshold,
        )
        self._warn_unless_proven(
            solution, "" if stuck is None else f"For the label {classes.tolist()[stuck]!r}: "
        )
        return self

    @property
    def threshold_(self) -> Floats:
        return self._labeller.thresholds

    def predict(self, X: Any) -> Any:
        """Each row's labels, in the form that y had."""
        model, (X,) = self._labeller, in_memory(X)
        if model.form == "lists":
            return predict(model, X, MultiLabel.labels).tolist()
        chosen = predict(model, X, MultiLabel.choose)
        return (scipy.sparse.csr_array(chosen) if model.form == "sparse" else chosen).astype(int)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each label, of shape (n_rows, n_labels)."""
        return predict(self._labeller, in_memory(X)[0], MultiLabel.probabilities)

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of each label, of shape (n_rows, n_labels)."""
        return predict(self._labeller, in_memory(X)[0], lambda _, scores: scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose labels are all right. `evaluate` gives F1."""
        model, (X, y, sample_weight) = self._labeller, in_memory(X, y, sample_weight)
        chosen = predict(model, X, MultiLabel.choose)
        true = label_sets(y, model.classes, model.form)
        if len(chosen) != len(true.has_label):
            raise ValueError(f"X has {len(chosen):,} rows, but y has {len(true.has_label):,}.")
        is_right = (chosen == true.has_label).all(axis=1) & (true.n_unknown == 0)
        return float(np.average(is_right, weights=weights_for(len(chosen), sample_weight)))

    @property
    def _labeller(self) -> MultiLabel:
        return cast(MultiLabel, model_of(self))

    def _path(
        self, encoder: Encoder, X: Any, has_label: Booleans, weights: Floats, is_fold: bool
    ) -> tuple[Encoder, LabelPath]:
        encoder, threads = fresh_encoder(encoder, self.n_jobs)
        layout = fit_and_encode(encoder, X, threads, weights).expanded()
        if layout.shape[0] != len(has_label):
            raise ValueError(f"X has {layout.shape[0]:,} rows, but y has {len(has_label):,}.")
        check_model_size(layout.shape[1], max(has_label.shape[1], 3))
        layout = layout_to_solve(layout, encoder, self.solver, threads)
        # Blocks are cut for all the labels' scores.
        wide = Targets(np.zeros(len(weights), np.int32), weights, 2, has_label.shape[1])
        likelihood = with_labels(wide.likelihood(layout, threads), has_label[weights > 0, 0])
        likelihood = replace(likelihood, blocks=likelihood.blocks.using(threads))
        problem = self._prepare(likelihood, encoder, fit_intercept=bool(self.fit_intercept))
        solver, tol = (
            solver_named(self.solver),
            fold_tol(problem, self.tol) if is_fold else self.tol,
        )
        return encoder, LabelPath(problem, has_label[weights > 0], solver, tol, self.max_iter)

    def _folds(
        self, encoder: Encoder, X: Any, has_label: Booleans, weights: Floats, groups: Any
    ) -> Iterator[LabelFold]:
        find_groups = partial(groups_of, encoder.encoding_.schema, X, has_label.argmax(axis=1))
        for kept, held in tuning_splits(
            self.folds, self.random_state, weights, groups, find_groups=find_groups, y=has_label
        ):
            if weights[kept].any() and weights[held].any():
                training = take_rows(X, kept), has_label[kept], weights[kept]
                fitted, path = self._path(with_same_schema(encoder), *training, is_fold=True)
                layout = encode(fitted, take_rows(X, held), threads=1).expanded()
                yield LabelFold(path, layout, has_label[held], weights[held])
