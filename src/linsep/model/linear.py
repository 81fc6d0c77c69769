"""`Model`, which gives each row its scores, and `Classifier`, which also chooses a label."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self, cast

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logit, softmax

from linsep import alerts
from linsep.arrays import Array, Booleans, Floats, Integers
from linsep.checks import check_number
from linsep.encoding.base import Encoded
from linsep.encoding.features import Features
from linsep.encoding.from_device import encode_on_device
from linsep.matrix.array_api import is_on_device
from linsep.matrix.blocks.threads import thread_count
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.scoring import score_rows
from linsep.messages import Message
from linsep.model.fits import Fit, LikelihoodFit, PerceptronFit
from linsep.model.ranges import Ranges
from linsep.model.source import Source


@dataclass(frozen=True, kw_only=True)
class Model:
    estimator: str  # the class that made it, and its parameters as plain values
    parameters: dict[str, Any]
    features: Features
    coef: Floats  # a row for each score
    intercept: Floats
    feature_mean: Floats
    feature_std: Floats
    fit: Fit

    def __linsep_model__(self) -> Self:
        return self

    def with_parameters(self, **changes: Any) -> Self:
        return replace(self, parameters=self.parameters | changes)

    @property
    def threads(self) -> int:
        return thread_count(self.parameters["n_jobs"])

    def encode(self, X: Any) -> Encoded:
        """Rows in main memory."""
        encoded = self.features.encode(X, self.threads)
        for note in (*encoded.notes, *self._ranges.notes(encoded)):
            alerts.warn(UserWarning(note), stacklevel=2)
        return encoded

    @cached_property
    def _ranges(self) -> Ranges:
        return Ranges.of(self.features, self.feature_mean, self.feature_std)

    def encode_anywhere(self, X: Any) -> Encoded:
        """Rows in main memory or on a device."""
        return encode_on_device(self.features.encoding, X) if is_on_device(X) else self.encode(X)

    def scores(self, encoded: Encoded) -> Floats:
        """One score for each row has no second axis."""
        scores = score_rows(*self.to_score(encoded), self.threads)
        return scores[:, 0] if len(self.intercept) == 1 else scores

    def to_score(self, encoded: Encoded) -> tuple[Layout, Floats, Floats]:
        """A layout, and the weights and intercepts for its columns."""
        if encoded.columns is not None and isinstance(self.fit, LikelihoodFit):
            stored = encoded.columns.stored_weights(np.vstack([self.coef.T, self.intercept]))
            return encoded.layout, stored[:-1].T, stored[-1]
        # A perceptron's sums must have the order that they had in training.
        return encoded.expanded(), self.coef, self.intercept


@dataclass(frozen=True, kw_only=True)
class Classifier(Model):
    classes: Array
    class_counts: Integers
    class_totals: Floats | None = None  # of the sample weights, if there were any
    source: Source | None  # how the training file was read
    gives: ClassVar[str] = "one label a row"

    @property
    def class_sizes(self) -> Array:
        return self.class_counts if self.class_totals is None else self.class_totals

    @property
    def has_probabilities(self) -> bool:
        return isinstance(self.fit, LikelihoodFit)

    @property
    def threshold(self) -> float:
        """The probability above which the second of two classes is chosen."""
        return self.parameters.get("threshold", 0.5)

    @property
    def threshold_score(self) -> float:
        return float(logit(self.threshold))

    @property
    def wins_ties(self) -> bool:
        """Whether a score of exactly 0 means the second of two classes."""
        return not self.has_probabilities and self.parameters.get("tie") != "negative"

    @property
    def with_last_weights(self) -> "Classifier | None":
        """A pocket's perceptron as it ended."""
        if not isinstance(fit := self.fit, PerceptronFit) or fit.last_coef is None:
            return None
        return replace(self, coef=fit.last_coef, intercept=fit.last_intercept)  # type: ignore[arg-type]

    def choose(self, scores: Floats) -> Integers:
        """Each row's place in `classes`. The first of the best scores wins."""
        if scores.ndim == 2:
            return scores.argmax(axis=1)
        return self._is_second(scores) * (len(self.classes) - 1)

    def labels(self, scores: Floats) -> Array:
        return self.classes[self.choose(scores)]

    def probabilities(self, scores: Floats) -> Floats:
        return probabilities(scores)

    def spelled(self, label: Any) -> Any:
        """One row's prediction as a cell."""
        return label

    def _is_second(self, scores: Floats) -> Booleans:
        if self.threshold == 0.5:
            return scores >= 0 if self.wins_ties else scores > 0
        check_threshold(self.threshold, 2)
        return expit(scores) > self.threshold


def check_threshold(threshold: float, n_classes: int) -> None:
    check_number("threshold", threshold, least=0, most=1)
    if threshold != 0.5 and n_classes > 2:
        raise ValueError(Message("`threshold` needs two classes, but there are {}.", n_classes))


class HasModel(Protocol):
    """A model, or a fitted estimator."""

    def __linsep_model__(self) -> Model: ...


def model_of(fitted: HasModel) -> Model:
    if not hasattr(fitted, "__linsep_model__"):
        raise TypeError(f"A fitted linsep model is needed, but this is a {type(fitted).__name__}.")
    return fitted.__linsep_model__()


def past_pipeline(fitted: Any, X: Any) -> tuple[Any, Any]:
    """A scikit-learn pipeline's last step, and X as it gets there. Others stay as they are."""
    while steps := getattr(fitted, "steps", None):
        X = fitted[:-1].transform(X) if len(steps) > 1 and X is not None else X
        fitted = steps[-1][1]
    return fitted, X


def labeller_of(fitted: HasModel) -> Classifier:
    """For code that also takes the other kinds of model."""
    return cast(Classifier, model_of(fitted))


def classifier_of(fitted: HasModel) -> Classifier:
    if (model := labeller_of(fitted)).gives != Classifier.gives:
        raise ValueError(
            f"This needs a model of {Classifier.gives}, but a {model.estimator} has {model.gives}."
        )
    return model


def probabilities(scores: Floats) -> Floats:
    return softmax(scores, axis=1) if scores.ndim == 2 else expit(scores[:, None] * [-1, 1])


def log_probabilities(scores: Floats) -> Floats:
    return log_softmax(scores, axis=1) if scores.ndim == 2 else log_expit(scores[:, None] * [-1, 1])
