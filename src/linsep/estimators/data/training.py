"""Training data, checked and ready for a learner: in memory, or in parts."""

from typing import Any, NamedTuple

import numpy as np

from linsep import alerts
from linsep.arrays import Array, Floats, Integers
from linsep.checks import check_n_jobs
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder, encode, fit_and_encode, fit_encoder, unfitted_encoder
from linsep.encoding.from_dask import in_memory
from linsep.encoding.from_device import encode_on_device
from linsep.encoding.parts import Parts
from linsep.estimators.data.labels import checked_weights, find_classes, weights_for
from linsep.estimators.data.leaks import warn_of_numbering
from linsep.limits import check_model_size
from linsep.matrix.array_api import is_on_device
from linsep.matrix.blocks.threads import thread_count
from linsep.matrix.stats.moments import Moments
from linsep.matrix.stats.profile import ColumnProfile
from linsep.messages import listed
from linsep.model.source import Source, source_of, weights_of


def fresh_encoder(encoder: Encoder | None, n_jobs: int | None) -> tuple[Encoder, int]:
    """An unfitted copy of the encoder, and the number of threads."""
    check_n_jobs(n_jobs)
    if not isinstance(encoder, Encoder | None):
        raise ValueError(f"encoder must be None or a linsep.Encoder; got {encoder!r}.")
    return Encoder() if encoder is None else unfitted_encoder(encoder), thread_count(n_jobs)


def check_squares(encoder: Encoder, moments: Moments, profile: ColumnProfile | None = None) -> None:
    """A Hessian holds the squares of the values, which must neither overflow nor vanish."""
    with np.errstate(all="ignore"):
        is_bad = ~(np.hypot(*moments) < 1e140)
        if profile is not None:
            is_bad |= (profile.high > profile.low) & (profile.high - profile.low < 1e-140)
    if is_bad.any():
        names = listed(encoder.get_feature_names_out()[is_bad])
        raise ValueError(
            f"The values of {names} are too large or too small to square. Rescale them."
        )


def _source_of(y: Any, sample_weight: Any) -> Source | None:
    if sample_weight is None and weights_of(y) is not None:
        alerts.warn(UserWarning("The file gives its rows weights, which only MaxEnt's fit uses."))
    return source_of(y)


class TrainingSet(NamedTuple):
    encoder: Encoder
    encoded: Encoded
    classes: Array
    labels: Integers
    threads: int
    source: Source | None
    sample_weight: Any = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        classes: Any,
        encoder: Encoder | None,
        n_jobs: int | None,
        sample_weight: Any = None,
    ) -> "TrainingSet":
        encoder, threads = fresh_encoder(encoder, n_jobs)
        X, y, sample_weight = in_memory(X, y, sample_weight)
        weights = None if sample_weight is None else checked_weights(sample_weight, "sample_weight")
        encoded = fit_and_encode(encoder, X, threads, weights)
        classes, labels = find_classes(y, classes)
        source = _source_of(y, sample_weight)
        training = cls(encoder, encoded, classes, labels, threads, source, weights).checked()
        warn_of_numbering(encoder, encoded, labels, len(classes))
        return training

    def with_rows(self, X: Any, y: Any, sample_weight: Any) -> "TrainingSet":
        """Other rows, with the same features and classes."""
        encoded = (
            encode_on_device(self.encoder.encoding_, X)
            if is_on_device(X)
            else encode(self.encoder, X, self.threads)
        )
        return self._replace(
            encoded=encoded, labels=find_classes(y, self.classes)[1], sample_weight=sample_weight
        )

    def checked(self) -> "TrainingSet":
        if (n_rows := self.encoded.layout.shape[0]) != len(self.labels):
            raise ValueError(f"X has {n_rows:,} rows, but y has {len(self.labels):,} labels.")
        layout, columns, *_ = self.encoded
        check_model_size(
            layout.shape[1] if columns is None else len(columns.sources), len(self.classes)
        )
        return self

    @property
    def class_counts(self) -> Integers:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def class_totals(self) -> Floats:
        """Of the sample weights."""
        if self.sample_weight is None:
            return self.class_counts.astype(np.float64)
        weights = weights_for(len(self.labels), self.sample_weight)
        return np.bincount(self.labels, weights, len(self.classes)).astype(np.float64)


class PartedSet(NamedTuple):
    """The same for `Parts`, which are encoded only as a learner goes through them."""

    encoder: Encoder
    X: Parts
    y: Parts
    sample_weight: Parts | None
    classes: Array
    class_counts: Integers
    class_totals: Floats
    threads: int
    source: Source | None

    @classmethod
    def of(
        cls,
        X: Parts,
        y: Any,
        classes: Any,
        encoder: Encoder | None,
        n_jobs: int | None,
        sample_weight: Any = None,
    ) -> "PartedSet":
        encoder, threads = fresh_encoder(encoder, n_jobs)
        training = cls._labelled(encoder, threads, X, y, classes, sample_weight)
        fit_encoder(encoder, X, threads, training.sample_weight)
        check_model_size(len(encoder.encoding_.features()), len(training.classes))
        return training

    def with_rows(self, X: Parts, y: Any, sample_weight: Any) -> "PartedSet":
        """Other rows, with the same features and classes."""
        return self._labelled(self.encoder, self.threads, X, y, self.classes, sample_weight)

    @classmethod
    def _labelled(
        cls, encoder: Encoder, threads: int, X: Parts, y: Any, classes: Any, sample_weight: Any
    ) -> "PartedSet":
        if y is None:
            find_classes(y)  # which says so
        source, y, weights = _source_of(y, sample_weight), X.align(y, "y"), None
        if sample_weight is not None:
            given = (
                sample_weight
                if isinstance(sample_weight, Parts)
                else weights_for(len(X), sample_weight)
            )
            weights = X.align(given, "sample_weight").map(checked_weights, "sample_weight")

        found, *sums = map(
            np.concatenate, zip(*X.gather(_describe_labels, y, weights), strict=True)
        )
        classes, places = find_classes(found, classes)
        counts, totals = (np.bincount(places, each, len(classes)) for each in sums)
        by_class = counts.astype(np.int64), totals.astype(np.float64)
        return cls(encoder, X, y, weights, classes, *by_class, threads, source)


def _describe_labels(X: Any, y: Any, sample_weight: Any) -> tuple[Array, ...]:
    """One part's classes, and for each the number and the sum of its weights."""
    classes, labels = find_classes(y)
    check_model_size(1, len(classes))
    return (
        classes,
        np.bincount(labels),
        np.bincount(labels, weights_for(len(labels), sample_weight)),
    )
