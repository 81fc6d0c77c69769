"""What `CRF` and `SequencePerceptron` share: their attributes and their decoding."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.checks import check_count
from linsep.encoding.from_dask import from_dask, is_dask
from linsep.encoding.parts import Parts
from linsep.estimators.base import LinearEstimator, OfModel
from linsep.estimators.data.labels import places_among
from linsep.estimators.data.tagged import TaggedSet, flat_labels, with_labels
from linsep.estimators.data.training import check_squares
from linsep.matrix.layouts.pairs import Pairs
from linsep.model.fits import Fit
from linsep.model.linear import model_of
from linsep.model.source import Source, source_of
from linsep.model.tagger import Tagger

if TYPE_CHECKING:
    import polars as pl


class SequenceEstimator(LinearEstimator):
    pairs: str

    coef_, transitions_ = OfModel[Any](), OfModel[Floats]()
    classes_, class_counts_ = OfModel[Array](), OfModel[Integers]()
    source_ = OfModel[Source | None]()

    def predict(self, X: Any, allowed: Any = None) -> list[list[Any]]:
        """The best list of labels for each sentence.

        `allowed` has a list for each sentence, which gives each token a set of labels or None.
        """
        return self._decode(lambda X, allowed, model: model.tag(X, allowed), X, allowed)

    def predict_best(
        self, X: Any, n: int, allowed: Any = None
    ) -> list[list[tuple[list[Any], float]]]:
        """For each sentence, up to `n` lists of labels, the best first.

        Each comes with its probability or, for the perceptron, its score.
        """
        check_count("n", n, least=1)
        return self._decode(lambda X, allowed, model: model.ranked(X, n, allowed), X, allowed)

    def score(self, X: Any, y: Any) -> float:
        """The share of the tokens that `predict` gets right. `evaluate` gives the F1 of spans."""
        X, y = with_labels(X, y)
        counts = (
            X.total(_count_right, y, self._tagger)
            if isinstance(X, Parts)
            else _count_right(X, y, self._tagger)
        )
        if not counts[1]:
            raise ValueError("X has no tokens.")
        return float(counts[0] / counts[1])

    def explain(self, X: Any = None, top: int = 10) -> "pl.DataFrame":
        """The strongest features and transitions, of the model or of each token's label.

        A transition is a feature with a name such as "(after B-NP)". Without X: for each label, the
        `top` of both kinds by `strength`, which is the weight times the feature's standard
        deviation. With X: for each token, the `top` contributions to the score of its predicted
        label, each a weight times a value, and the "(remainder)".
        """
        return super().explain(X, top)

    @property
    def _tagger(self) -> Tagger:
        return cast(Tagger, model_of(self))

    def _decode(self, job: Callable[..., list[Any]], X: Any, allowed: Any) -> list[Any]:
        model, X = self._tagger, from_dask(X)[0] if is_dask(X) else X
        if not isinstance(X, Parts):
            return job(X, allowed, model)
        allowed = None if allowed is None else X.align(list(allowed), "allowed")
        return flat_labels(X.gather(job, allowed, model))

    def _training_set(self, X: Any, y: Any) -> TaggedSet:
        training = TaggedSet.of(X, y, self._asked_encoder, self.n_jobs)
        check_squares(training.encoder, training.moments)
        return training

    def _keep_tagger(
        self, training: TaggedSet, y: Any, pairs: Pairs, weights: Floats, fit: Fit
    ) -> None:
        both, n_labels = pairs.as_scipy(weights), pairs.n_labels
        coef = both[:-n_labels].T
        if self.pairs == "all":
            coef = coef.toarray(order="F")
        else:
            coef.eliminate_zeros()
        self._keep(
            Tagger,
            training.encoder,
            training.moments,
            coef=coef,
            intercept=np.zeros(n_labels),
            transitions=both[-n_labels:].toarray(),
            fit=fit,
            classes=training.classes,
            class_counts=training.class_counts,
            source=source_of(y),
        )


def _count_right(X: Any, y: Any, model: Tagger) -> Integers:
    X, y = with_labels(X, y)
    true, chosen = (places_among(model.classes, flat_labels(each)) for each in (y, model.tag(X)))
    return np.array([np.count_nonzero(true == chosen), len(true)])
