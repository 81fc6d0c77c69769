"""`evaluate` and `evaluate_held_out`."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from linsep import progress
from linsep.encoding.encoder import Encoder, with_roles_fixed
from linsep.estimators.labels import find_classes, places_among
from linsep.evaluating.duplicates import count_duplicates
from linsep.evaluating.evaluation import Evaluation
from linsep.splits import fold_splits, holdout_split, take_rows


def evaluate(model: Any, X: Any, y: Any, *, training: Any = None) -> Evaluation:
    """Measure a fitted model on labelled rows.

    Give the training rows as `training` to count those of X that also occur there.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> model = MaxEnt().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
    >>> result = evaluate(model, [[1], [7], [5]], ["low", "high", "middle"])
    >>> result.errors, result.unknown_labels
    (1, 1)
    """
    encoded = model._encode(X)
    scores, true = model._scores(encoded), places_among(model.classes_, y)
    if len(true) != len(scores):
        raise ValueError(f"X has {len(scores):,} rows, but y has {len(true):,} labels.")
    return Evaluation(
        model.classes_,
        true,
        model._choose(scores),
        scores,
        has_probabilities=hasattr(model, "predict_proba"),
        majority=int(model.class_counts_.argmax()),
        unseen_features=encoded.n_unseen,
        duplicates=None if training is None else count_duplicates(model.encoder_, X, training),
    )


def evaluate_held_out(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    holdout: float | None = None,
    cv: int | None = None,
    random_state: int = 0,
) -> Evaluation:
    """Fit on some rows and measure on the rest: a share `holdout`, or each of `cv` folds in turn.

    Splits are stratified and seeded. Every class stays in every training part, so one with fewer
    rows than folds is never held out. Only the columns' roles are taken from all the rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from linsep import MaxEnt
    >>> evaluate_held_out(MaxEnt(), *load_iris(return_X_y=True), cv=5).rows
    150
    """
    if (holdout is None) == (cv is None):
        raise ValueError("Give either holdout or cv.")
    classes, labels = find_classes(y)
    splits = (
        [holdout_split(labels, holdout, random_state)]
        if holdout is not None
        else fold_splits(labels, cv or 0, random_state)
    )
    with warnings.catch_warnings(action="ignore"):  # the fit on all rows tells of identifiers
        encoder = with_roles_fixed(clone(estimator.encoder or Encoder()).fit(X))
    parts: list[Evaluation] = []
    for kept, held in splits:
        progress.report(
            "Fitting", len(parts) / len(splits), f"split {len(parts) + 1} of {len(splits)}"
        )
        training = take_rows(X, kept)
        model = clone(estimator).set_params(encoder=encoder).fit(training, classes[labels[kept]])
        parts.append(evaluate(model, take_rows(X, held), classes[labels[held]], training=training))
    return _pooled(parts)


def _pooled(results: list[Evaluation]) -> Evaluation:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in results])
        for name in ("true", "predicted", "scores")
    }
    counts: dict[str, Any] = {
        name: sum(getattr(each, name) for each in results)
        for name in ("unseen_features", "duplicates")
    }
    return replace(results[0], **arrays, **counts)
