"""`evaluate`."""

from dataclasses import replace
from typing import Any

import numpy as np

from linsep import progress
from linsep.arrays import Floats
from linsep.encoding.from_dask import from_dask, in_memory, is_dask
from linsep.encoding.from_device import in_main_memory
from linsep.encoding.inputs import materialised
from linsep.encoding.parts import Parts
from linsep.estimators.choice import choice_counts, choice_sets
from linsep.estimators.data.label_sets import label_sets
from linsep.estimators.data.labels import places_among
from linsep.estimators.data.row_facts import row_facts
from linsep.estimators.data.tagged import with_labels
from linsep.evaluation.choices import ChoiceEvaluation
from linsep.evaluation.duplicates import KnownRows
from linsep.evaluation.label_measures import MultiLabelEvaluation
from linsep.evaluation.measures import Evaluation
from linsep.evaluation.spans import TaggingEvaluation
from linsep.matrix.array_api import is_on_device
from linsep.model.chooser import Chooser
from linsep.model.linear import Classifier, HasModel, labeller_of, past_pipeline
from linsep.model.multilabel import MultiLabel
from linsep.model.source import weights_of
from linsep.model.tagger import Tagger
from linsep.splits import RowFacts


def evaluate(
    model: HasModel,
    X: Any,
    y: Any,
    *,
    training: Any = None,
    keep_scores: bool = True,
    sample_weight: Any = None,
    groups: Any = None,
) -> Any:
    """Measure a fitted model on labelled rows, as an `Evaluation`.

    For several labels a row that is a `MultiLabelEvaluation`, and for a tagger a
    `TaggingEvaluation`.

    Give the training rows as `training` to count those of X that also occur there. With two
    classes, `roc_auc` and `by_threshold` need every row's score: `keep_scores=False` saves those
    eight bytes a row. `sample_weight` weighs every score. `groups` hold rows that are not
    independent, which widens the intervals; for a `MaxEntChoice` they are the candidates.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> model = MaxEnt().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
    >>> result = evaluate(model, [[1], [7], [5]], ["low", "high", "middle"])
    >>> result.errors, result.unknown_labels
    (1, 1)
    """
    (last, X), (_, training) = past_pipeline(model, X), past_pipeline(model, training)
    model, X = labeller_of(last), materialised(X)
    weights = weights_of(y) if sample_weight is None else sample_weight
    if isinstance(model, Tagger):
        X, y = with_labels(X, y)
        if weights is not None:
            raise ValueError("A tagger takes no weights.")
    elif is_dask(X):
        X, y, weights, groups = (in_memory if isinstance(model, Chooser) else from_dask)(
            X, y, weights, groups
        )
    if any(
        is_on_device(each) or (isinstance(each, Parts) and not each.is_local)
        for each in (X, training)
    ):
        training = None  # rows on a cluster or a device stay there
    if not isinstance(training, KnownRows | None):
        training = KnownRows(model, [training])
    if isinstance(X, Parts):
        progress.report("Evaluating", None, f"{len(X):,} rows")
        own = {"y": y, "sample_weight": weights, "groups": groups}
        pieces = (None if each is None else X.align(each, name) for name, each in own.items())
        result = X.total(_evaluate, *pieces, model, training, keep_scores)
    else:
        result = _evaluate(X, y, weights, groups, model, training, keep_scores)
    if not result.spread.sums[0]:
        raise ValueError(f"X has no {result.unit}s of any weight.")
    return result


def _evaluate(
    X: Any,
    y: Any,
    weights: Any,
    groups: Any,
    model: Classifier,
    training: KnownRows | None,
    keep_scores: bool,
) -> Any:
    if isinstance(model, Tagger):
        X, y = with_labels(X, y)
        facts = row_facts(len(y), None, groups)
        result: Any = TaggingEvaluation.of_sentences(model, X, y, facts.groups)
    else:
        scores = model.scores(encoded := model.encode_anywhere(X))
        facts = row_facts(len(scores), weights, groups)
        result = _of_scores(model, scores, y, facts, encoded.n_unseen, keep_scores)
    if isinstance(model, Chooser):  # each of whose groups is whole, and one unit
        return result
    if facts.groups is not None:
        firsts = np.unique(facts.groups, return_index=True)[1]
        given = groups if isinstance(groups, list) else np.ravel(in_main_memory(groups)).tolist()
        result = replace(result, spread=result.spread.named([given[at] for at in firsts.tolist()]))
    return result if training is None else replace(result, **training.count_in(X))


def _of_scores(
    model: Classifier, scores: Floats, y: Any, facts: RowFacts, n_unseen: int, keep_scores: bool
) -> Any:
    def checked(count: int) -> None:
        if count != len(scores):
            raise ValueError(f"X has {len(scores):,} rows, but y has {count:,} labels.")

    if isinstance(model, Chooser):
        checked(len(counts := choice_counts(y)))
        counts = counts * (1 if facts.weights is None else facts.weights)
        facts = facts._replace(groups=choice_sets(facts.groups, len(scores)))
        return ChoiceEvaluation.of_groups(model, scores, counts, facts, n_unseen)
    if isinstance(model, MultiLabel):
        checked(len((sets := label_sets(y, model.classes, model.form)).has_label))
        return MultiLabelEvaluation.of(model, sets, scores, facts, n_unseen)
    checked(len(true := places_among(model.classes, y)))
    return replace(Evaluation.of(model, true, scores, facts, keep_scores), unseen_features=n_unseen)
