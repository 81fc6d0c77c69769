"""What all the classifiers share: preparing training data, and scoring rows."""

from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from linsep.arrays import Array, Floats, Integers
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder, encode
from linsep.encoding.from_device import in_main_memory
from linsep.estimators import predicting
from linsep.estimators.training import PartedSet, TrainingSet
from linsep.matrix.blocks.threads import thread_count
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.scoring import score_rows

if TYPE_CHECKING:
    import polars as pl


def draw_seed(random_state: Any) -> int:
    """The seed of the kernels' generator. A whole number is its own seed."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if not isinstance(random_state, np.random.RandomState | None):
        raise ValueError(
            "random_state must be None, a whole number of at least 0 or a NumPy generator; "
            f"got {random_state!r}."
        )
    return int(check_random_state(random_state).randint(2**63 - 1, dtype=np.int64))


class LinearModel(BaseEstimator):
    encoder: Encoder | None
    n_jobs: int | None

    def explain(self, X: Any = None, top: int = 10) -> "pl.DataFrame":
        """The strongest features, of the model or of each row's score.

        Without X: for each class, the `top` features by `strength`, which is the weight times the
        feature's standard deviation. With X: for each row, the `top` contributions to its score,
        each the weight times the distance from the training mean. A "(baseline)" and a
        "(remainder)" make them add up to the score: that of the predicted class or, with two
        classes, that of `classes_[1]`.
        """
        from linsep.explaining import explain

        check_is_fitted(self)
        return explain(self, X, top)

    def save(self, path: str | Path) -> None:
        """Write the model and its encoder to one file, for `linsep.load`."""
        from linsep.files.model_file import save

        check_is_fitted(self)
        save(self, path)

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `encoder__ngrams` and the like also work on the default encoder."""
        is_nested = any(name.startswith("encoder__") for name in params)
        if is_nested and params.get("encoder", self.encoder) is None:
            params["encoder"] = Encoder()
        return super().set_params(**params)

    @property
    def feature_names_(self) -> Array:
        """The name of each column of `coef_`."""
        return self.encoder_.get_feature_names_out()

    @property
    def n_features_in_(self) -> int:
        return self.encoder_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.encoder_.feature_names_in_

    @property
    def _threads(self) -> int:
        return thread_count(self.n_jobs)

    def _weights(self) -> tuple[Floats, Floats]:
        """`coef_` with a row for each score, and their intercepts."""
        raise NotImplementedError

    def _fitted(self) -> Self:
        if "coef_" not in vars(self):  # the full check takes as long as scoring a row
            check_is_fitted(self)
        return self

    def _encode(self, X: Any) -> Encoded:
        return encode(self._fitted().encoder_, X, self._threads)

    def _scores(self, encoded: Encoded) -> Floats:
        return predicting.squeezed(score_rows(*self._layout_and_weights(encoded), self._threads))

    def _layout_and_weights(self, encoded: Encoded) -> tuple[Layout, Floats, Floats]:
        return encoded.expanded(), *self._weights()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LinearClassifier(ClassifierMixin, LinearModel):
    def predict(self, X: Any) -> Array:
        """The label of each row, of shape (n_rows,). The first of the best scores wins."""
        return predicting.predict(
            self, X, lambda model, scores: model.classes_[model._choose(scores)]
        )

    def decision_function(self, X: Any) -> Floats:
        """Scores of shape (n_rows, n_classes), or (n_rows,) for `classes_[1]` out of two."""
        return predicting.predict(self, X, lambda _, scores: scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that `predict` gets right."""
        predicted, y, weights = map(in_main_memory, (self.predict(X), y, sample_weight))
        return float(accuracy_score(y, predicted, sample_weight=weights))

    def _weights(self) -> tuple[Floats, Floats]:
        return self.coef_, self.intercept_

    def _choose(self, scores: Floats) -> Integers:
        """Each row's place in `classes_`."""
        if scores.ndim == 2:
            return scores.argmax(axis=1)
        return self._is_second_class(scores) * (len(self.classes_) - 1)

    def _threshold_score(self) -> float:
        """Where the prediction changes between two classes."""
        return 0.0

    def _is_second_class(self, scores: Floats) -> Array:
        return scores > 0

    def _keep(
        self,
        training: TrainingSet | PartedSet,
        coef: Floats,
        intercept: Floats,
        moments: tuple[Floats, Floats],
    ) -> None:
        """Called only once a fit has worked, so that a failed one leaves the old model whole."""
        self.encoder_ = training.encoder
        self.classes_ = training.classes
        self.class_counts_ = training.class_counts
        self.source_ = training.source
        self.coef_ = coef
        self.intercept_ = intercept
        self.feature_mean_, self.feature_std_ = moments
