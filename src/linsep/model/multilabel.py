"""`MultiLabel`: a model that gives each row any number of its labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from linsep.arrays import Array, Floats
from linsep.checks import bad_value
from linsep.encoding.base import Encoded
from linsep.model.linear import Classifier


@dataclass(frozen=True, kw_only=True)
class MultiLabel(Classifier):
    """It has a score for each label, also where there are only one or two."""

    form: str  # of y in training: "lists", or a "dense" or "sparse" matrix
    tuned_threshold: float | None = None
    gives = "several"

    @property
    def thresholds(self) -> Floats:
        given = self.parameters["threshold"]
        return checked_thresholds(
            self.tuned_threshold if isinstance(given, str) else given, len(self.classes)
        )

    def scores(self, encoded: Encoded) -> Floats:
        return super().scores(encoded).reshape(-1, len(self.classes))

    def probabilities(self, scores: Floats) -> Floats:
        return expit(scores)

    def choose(self, scores: Floats) -> Array:
        """Whether each row has each label."""
        return expit(scores) > self.thresholds

    def labels(self, scores: Floats) -> Array:
        """A list for each row."""
        rows, places = np.nonzero(self.choose(scores))
        labels, ends = self.classes[places].tolist(), rows.searchsorted(np.arange(len(scores) + 1))
        lists = (
            labels[start:stop]
            for start, stop in zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True)
        )
        return np.fromiter(lists, object, len(scores))

    def spelled(self, label: Any) -> str:
        return ((self.source and self.source.label_separator) or ",").join(map(str, label))


def checked_thresholds(given: Any, n_labels: int) -> Floats:
    thresholds = np.asarray(given)
    is_sound = thresholds.dtype.kind in "iuf" and thresholds.shape in ((), (n_labels,))
    if not (is_sound and ((thresholds >= 0) & (thresholds <= 1)).all()):
        raise bad_value(
            "threshold", f"a probability, {n_labels:,} of them, or 'cv' at the fit", given
        )
    return np.broadcast_to(thresholds, n_labels).astype(np.float64)
