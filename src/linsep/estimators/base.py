"""What all the classifiers share: preparing training data, and scoring rows."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from linsep.arrays import Array, Floats, Integers
from linsep.checks import check_n_jobs
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder, encode, fit_and_encode
from linsep.estimators.labels import find_classes
from linsep.matrix.scoring import score_rows
from linsep.matrix.threads import thread_count

# `read` puts how a file was read under this key in the metadata of y's dtype.
SOURCE_KEY = "linsep_source"


class TrainingSet(NamedTuple):
    encoder: Encoder
    encoded: Encoded
    classes: Array
    labels: Integers
    threads: int
    source: dict[str, Any] | None

    @classmethod
    def of(
        cls, X: Any, y: Any, classes: Any, encoder: Encoder | None, n_jobs: int | None
    ) -> "TrainingSet":
        check_n_jobs(n_jobs)
        if not isinstance(encoder, Encoder | None):
            raise ValueError(f"encoder must be None or a linsep.Encoder; got {encoder!r}.")
        threads, encoder = thread_count(n_jobs), Encoder() if encoder is None else clone(encoder)
        encoded = fit_and_encode(encoder, X, threads)
        source = (getattr(getattr(y, "dtype", None), "metadata", None) or {}).get(SOURCE_KEY)
        return cls(encoder, encoded, *find_classes(y, classes), threads, source).checked()

    def checked(self) -> "TrainingSet":
        if (n_rows := self.encoded.layout.shape[0]) != len(self.labels):
            raise ValueError(f"X has {n_rows:,} rows, but y has {len(self.labels):,} labels.")
        return self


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


class LinearClassifier(ClassifierMixin, BaseEstimator):
    encoder: Encoder | None
    n_jobs: int | None

    def decision_function(self, X: Any) -> Floats:
        """Scores of shape (n_rows, n_classes), or (n_rows,) for `classes_[1]` out of two."""
        if "coef_" not in vars(self):  # the full check takes as long as scoring a row
            check_is_fitted(self)
        threads = thread_count(self.n_jobs)
        scores = self._score(encode(self.encoder_, X, threads), threads)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        """The label of each row, of shape (n_rows,). The first of the best scores wins."""
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return self.classes_[scores.argmax(axis=1)]
        return self.classes_.take(self._is_second_class(scores).view(np.uint8), mode="clip")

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

    def _score(self, encoded: Encoded, threads: int) -> Floats:
        return score_rows(encoded.expanded(), self.coef_, self.intercept_, threads)

    def _is_second_class(self, scores: Floats) -> Array:
        return scores > 0

    def _keep(
        self, training: TrainingSet, coef: Floats, intercept: Floats, moments: tuple[Floats, Floats]
    ) -> None:
        """Called only once a fit has worked, so that a failed one leaves the old model whole."""
        self.encoder_ = training.encoder
        self.classes_ = training.classes
        self.source_ = training.source
        self.coef_ = coef
        self.intercept_ = intercept
        self.feature_mean_, self.feature_std_ = moments

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
