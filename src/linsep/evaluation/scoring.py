"""`evaluate` and `evaluate_held_out`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from linsep import alerts, progress
from linsep.arrays import Integers
from linsep.encoding.encoder import Encoder, sharing_tokens, with_same_schema
from linsep.encoding.from_dask import from_dask, in_memory, is_dask
from linsep.encoding.from_device import in_main_memory
from linsep.encoding.groups import groups_of
from linsep.encoding.inputs import materialised
from linsep.encoding.parts import Parts, take_rows
from linsep.estimators.label_sets import label_sets
from linsep.estimators.labels import find_classes, places_among
from linsep.estimators.maxent import MaxEnt
from linsep.estimators.multilabel import MultiLabelMaxEnt
from linsep.estimators.tagged import label_counts, with_labels
from linsep.estimators.taggers import SequenceEstimator
from linsep.evaluation.duplicates import KnownRows
from linsep.evaluation.label_measures import MultiLabelEvaluation
from linsep.evaluation.measures import Evaluation
from linsep.evaluation.spans import TaggingEvaluation
from linsep.model.linear import Classifier, HasModel, labeller_of, past_pipeline
from linsep.model.multilabel import MultiLabel
from linsep.model.source import labelled, weights_of
from linsep.model.tagger import Tagger
from linsep.parameters import unfitted
from linsep.splits import Split, fold_splits, holdout_split


def evaluate(
    model: HasModel, X: Any, y: Any, *, training: Any = None, keep_scores: bool = True
) -> Any:
    """Measure a fitted model on labelled rows, as an `Evaluation`.

    For several labels a row that is a `MultiLabelEvaluation`, and for a tagger a
    `TaggingEvaluation`.

    Give the training rows as `training` to count those of X that also occur there. With two
    classes, `roc_auc` and `by_threshold` need every row's score: `keep_scores=False` saves those
    eight bytes a row.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> model = MaxEnt().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
    >>> result = evaluate(model, [[1], [7], [5]], ["low", "high", "middle"])
    >>> result.errors, result.unknown_labels
    (1, 1)
    """
    (last, X), (_, training) = past_pipeline(model, X), past_pipeline(model, training)
    model = labeller_of(last)
    if isinstance(model, Tagger):
        return _evaluate_tagger(model, *with_labels(X, y))
    if is_dask(X):
        X, y = from_dask(X, y)
    if any(isinstance(each, Parts) and not each.is_local for each in (X, training)):
        training = None  # rows on a cluster stay there
    if not isinstance(training, KnownRows | None):
        training = KnownRows(model.features, [training])
    if isinstance(X, Parts):
        progress.report("Evaluating", None, f"{len(X):,} rows")
        return X.total(_evaluate, X.align(y, "y"), model, training, keep_scores)
    return _evaluate(X, y, model, training, keep_scores)


def _evaluate_tagger(model: Tagger, X: Any, y: Any) -> TaggingEvaluation:
    def of_part(X: Any, y: Any, model: Tagger) -> TaggingEvaluation:
        return TaggingEvaluation.of_sentences(model, *with_labels(X, y))

    if not (
        result := X.total(of_part, y, model) if isinstance(X, Parts) else of_part(X, y, model)
    ).rows:
        raise ValueError("X has no tokens.")
    return result


def _evaluate(
    X: Any, y: Any, model: Classifier, training: KnownRows | None, keep_scores: bool
) -> Any:
    scores = model.scores(encoded := model.encode_anywhere(X))
    result: Any
    if isinstance(model, MultiLabel):
        sets = label_sets(y, model.classes, model.form)
        if len(sets.has_label) != len(scores):
            raise ValueError(f"X has {len(scores):,} rows, but y has {len(sets.has_label):,}.")
        result = MultiLabelEvaluation.of(model, sets, scores, encoded.n_unseen)
        return result if training is None else replace(result, duplicates=training.count_in(X))
    true = places_among(model.classes, y)
    if len(true) != len(scores):
        raise ValueError(f"X has {len(scores):,} rows, but y has {len(true):,} labels.")
    result = Evaluation.of(
        model.classes,
        true,
        model.choose(scores),
        scores,
        has_probabilities=model.has_probabilities,
        keeps_scores=keep_scores,
        majority=int(model.class_counts.argmax()),
        unseen_features=encoded.n_unseen,
    )
    return result if training is None else replace(result, duplicates=training.count_in(X))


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
    rows than folds is never held out. Rows that share an identifier stay together. Only the
    columns' roles are taken from all the rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from linsep import MaxEnt
    >>> evaluate_held_out(MaxEnt(), *load_iris(return_X_y=True), cv=5).rows
    150
    """
    if (holdout is None) == (cv is None):
        raise ValueError("Give either holdout or cv.")
    if isinstance(estimator, SequenceEstimator):
        return _sentences_held_out(estimator, *with_labels(X, y), holdout, cv, random_state)
    if is_dask(X):
        X, y = from_dask(X, y) if isinstance(estimator, MaxEnt) else in_memory(X, y)
    with sharing_tokens(X := materialised(X)):
        return _held_out(estimator, X, y, holdout, cv, random_state)


def _splits(
    labels: Integers, groups: Integers | None, holdout: float | None, cv: int | None, seed: int
) -> Iterator[Split]:
    splits = (
        fold_splits(labels, cv or 0, seed, groups)
        if holdout is None
        else [holdout_split(labels, holdout, seed, groups)]
    )
    for at, split in enumerate(splits):
        progress.report("Fitting", at / len(splits), f"split {at + 1} of {len(splits)}")
        yield split


def _sentences_held_out(
    estimator: Any, X: Any, y: Any, holdout: float | None, cv: int | None, seed: int
) -> Evaluation:
    """A fold can lack a rare label, so each result is restated in the labels of all."""
    parts, classes = [], label_counts(X, y)[0]
    for kept, held in _splits(np.zeros(len(y), np.int32), None, holdout, cv, seed):
        model = unfitted(estimator).fit(take_rows(X, kept), take_rows(y, kept))
        parts.append(evaluate(model, take_rows(X, held), take_rows(y, held)).in_classes(classes))
    return sum(parts[1:], parts[0])


def _held_out(
    estimator: Any, X: Any, y: Any, holdout: float | None, cv: int | None, random_state: int
) -> Evaluation:
    labels: Integers
    if has_several := isinstance(estimator, MultiLabelMaxEnt):
        classes, has_label, *_ = label_sets(y)
        labels, weights = np.zeros(len(has_label), np.int32), None  # for plainly random splits
    else:
        (classes, labels), weights = find_classes(y), in_main_memory(weights_of(y))
    with alerts.collecting():  # the fit on all rows tells of identifiers
        encoder = unfitted(estimator.encoder or Encoder()).fit(X)
    groups, encoder = groups_of(encoder.encoding_.schema, X, labels), with_same_schema(encoder)
    parts: list[Evaluation] = []
    for kept, held in _splits(labels, groups, holdout, cv, random_state):
        training = take_rows(X, kept)
        if has_several:
            model = unfitted(estimator, encoder=encoder).fit(training, has_label[kept])
            result = evaluate(model, take_rows(X, held), has_label[held], training=training)
            parts.append(replace(result, classes=classes))
            continue
        own = labelled(classes[labels[kept]], None, None if weights is None else weights[kept])
        model = unfitted(estimator, encoder=encoder).fit(training, own, classes=classes)
        parts.append(evaluate(model, take_rows(X, held), classes[labels[held]], training=training))
    return sum(parts[1:], parts[0])
