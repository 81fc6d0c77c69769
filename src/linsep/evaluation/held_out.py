"""`evaluate_held_out`."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from linsep import alerts, progress
from linsep.arrays import Array, Integers
from linsep.encoding.encoder import Encoder, sharing_tokens, with_same_schema
from linsep.encoding.from_dask import from_dask, in_memory, is_dask
from linsep.encoding.groups import groups_of
from linsep.encoding.inputs import materialised
from linsep.encoding.parts import take_rows
from linsep.estimators.choice import MaxEntChoice, choice_counts
from linsep.estimators.data.label_sets import label_sets
from linsep.estimators.data.labels import find_classes
from linsep.estimators.data.row_facts import fit_with, row_facts
from linsep.estimators.data.tagged import label_counts, with_labels
from linsep.estimators.maxent import MaxEnt
from linsep.estimators.multilabel import MultiLabelMaxEnt
from linsep.estimators.taggers import SequenceEstimator
from linsep.estimators.tuning.folds import given_splits
from linsep.evaluation.label_measures import MultiLabelEvaluation
from linsep.evaluation.scoring import evaluate
from linsep.evaluation.spans import TaggingEvaluation
from linsep.matrix.array_api import is_on_device
from linsep.model.source import weights_of
from linsep.parameters import unfitted
from linsep.splits import RowFacts


class Tested(NamedTuple):
    """A model, some rows, and its results on them."""

    model: Any
    X: Any
    y: Any
    weights: Any
    rows: Integers  # their places among all the rows
    result: Any


def evaluate_held_out(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    holdout: float | None = None,
    cv: Any = None,
    random_state: int = 0,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
) -> Any:
    """Fit on some rows and measure on the rest: a share `holdout`, or each of `cv` folds in turn.

    Splits are stratified and seeded. Every class stays in every training part, so one with fewer
    rows than folds is never held out. Only the columns' roles are taken from all the rows.

    Parameters
    ----------
    cv : int, scikit-learn splitter or list of splits, optional
    sample_weight : array of shape (n_rows,), optional
        For the fits and the scores.
    groups : array of shape (n_rows,), optional
        Splits keep each group together, also those of `alpha="cv"`. By default they do so for rows
        that share an identifier.
    times : array of numbers or dates, optional
        Splits test on later rows than they train on, and are not stratified.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from linsep import MaxEnt
    >>> evaluate_held_out(MaxEnt(), *load_iris(return_X_y=True), cv=5).rows
    150
    """
    about = {"sample_weight": sample_weight, "groups": groups, "times": times}
    fits = held_out_fits(estimator, X, y, holdout, cv, random_state, **about)
    rows, results = zip(*((each.rows, each.result) for each in fits), strict=True)
    total, tests = sum(results[1:], results[0]), np.bincount(np.concatenate(rows))
    # A splitter that repeats tests rows again, which tells nothing new of the luck of those.
    return replace(total, spread=total.spread.repeated(float(tests[tests > 0].mean())))


def held_out_fits(
    estimator: Any,
    X: Any,
    y: Any,
    holdout: float | None,
    cv: Any,
    seed: int,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    **fit_options: Any,
) -> Iterator[Tested]:
    if (holdout is None) == (cv is None):
        raise ValueError("Give either holdout or cv.")
    if is_from_file := sample_weight is None:
        sample_weight = weights_of(y)
    if isinstance(estimator, SequenceEstimator):
        X, y = with_labels(X, y)
    elif is_dask(X):
        own = X, y, sample_weight, groups, times
        X, y, sample_weight, groups, times = (
            from_dask if isinstance(estimator, MaxEnt) else in_memory
        )(*own)
    with sharing_tokens(X := materialised(X)):
        classes, y, strata = _labels(estimator, X, y)
        facts = row_facts(len(strata), sample_weight, groups, times)
        has_own_splits = isinstance(cv, Integral | None)
        if hasattr(estimator, "encoder") and not (
            isinstance(estimator, SequenceEstimator) or is_on_device(X)
        ):
            with alerts.collecting():  # the fit on all rows tells of identifiers
                encoder = unfitted(estimator.encoder or Encoder()).fit(X)
            estimator = unfitted(estimator, encoder=with_same_schema(encoder))
            is_free = has_own_splits and groups is None and times is None
            if is_free and not isinstance(estimator, MaxEntChoice):
                facts = facts._replace(groups=groups_of(encoder.encoding_.schema, X, strata))
        if has_own_splits:
            splits = facts.splits(strata, holdout, None if cv is None else int(cv), seed)
        else:
            splits = given_splits(cv, strata, groups)
        is_ignored = is_from_file and not hasattr(estimator, "alpha")  # as the fit on all rows says
        for_fits = facts._replace(weights=None) if is_ignored else facts
        for at, (kept, held) in enumerate(splits):
            progress.report("Fitting", at / len(splits), f"split {at + 1} of {len(splits)}")
            training = take_rows(X, kept), take_rows(y, kept), for_fits.take(kept)
            model = fit_with(_fresh(estimator), *training, classes=classes, **fit_options)
            yield _tested(
                model,
                take_rows(X, held),
                take_rows(y, held),
                facts.take(held),
                held,
                training[0],
                classes,
            )


def _fresh(estimator: Any) -> Any:
    if hasattr(estimator, "steps"):
        from sklearn.base import clone  # which the pipeline has loaded

        return clone(estimator)
    return unfitted(estimator)


def _labels(estimator: Any, X: Any, y: Any) -> tuple[Array, Any, Integers]:
    """The classes, y in a form that every fold reads alike, and what splits are stratified by."""
    if isinstance(estimator, SequenceEstimator):
        classes = label_counts(X, y)[0]
    elif isinstance(estimator, MultiLabelMaxEnt):
        classes, y, *_ = label_sets(y)
    elif isinstance(estimator, MaxEntChoice):
        classes, y = np.arange(2), choice_counts(y)
    else:
        classes, labels = find_classes(y)
        return classes, classes[labels], labels
    return classes, y, np.zeros(len(y), np.int32)


def _tested(
    model: Any, X: Any, y: Any, facts: RowFacts, rows: Integers, training: Any, classes: Array
) -> Tested:
    result = evaluate(
        model, X, y, training=training, sample_weight=facts.weights, groups=facts.groups
    )
    if isinstance(result, MultiLabelEvaluation):
        result = replace(result, classes=classes)
    elif isinstance(result, TaggingEvaluation):  # a fold can lack a rare label
        result = result.in_classes(classes)
    return Tested(model, X, y, facts.weights, rows, result)
