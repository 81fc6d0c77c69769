"""`Evaluation`: the measures that follow from true labels and scores."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from linsep.arrays import Array, Floats, Integers
from linsep.model.linear import log_probabilities, probabilities

_PROBABILITIES = np.arange(1, 10) / 10
UNKNOWN = -1  # the place of a label that the model lacks


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model's results on some rows. Those on different rows add up with `+`.

    A row whose label the model lacks counts as wrong, and is left out of `log_loss` and `roc_auc`.

    Attributes
    ----------
    rows, errors : int
    accuracy, baseline : float
        The share right, and that of always predicting the commonest training class.
    log_loss : float or None
        The mean of -log P(true label), for a model with probabilities.
    roc_auc : float or None
        For two classes.
    unknown_labels : int
        Rows whose label the model lacks.
    unseen_features : int
        Occurrences of features that training did not have.
    duplicates : int or None
        Rows that also occur in training, if that was given.

    Examples
    --------
    >>> from linsep import MaxEnt, evaluate
    >>> model = MaxEnt().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
    >>> result = evaluate(model, [[1], [7]], ["low", "low"]) + evaluate(model, [[9]], ["high"])
    >>> result.confusions().rows()
    [('low', 'high', 1)]
    """

    classes: Array
    outcomes: Counter[tuple[int, int]]  # rows, by the places of the true and the predicted label
    loss: float | None  # summed over the rows with known labels
    scores: tuple[tuple[int, Floats], ...]  # with two classes: runs of one true label's
    majority: int
    unseen_features: int
    duplicates: int | None = None
    unit: ClassVar[str] = "row"

    @classmethod
    def of(
        cls,
        classes: Array,
        true: Integers,
        predicted: Integers,
        scores: Floats,
        *,
        has_probabilities: bool,
        keeps_scores: bool,
        majority: int,
        unseen_features: int,
    ) -> "Evaluation":
        outcomes, loss = count_outcomes(true, predicted, len(classes)), None
        if has_probabilities:
            known = np.flatnonzero(true != UNKNOWN)
            loss = -float(log_probabilities(scores)[known, true[known]].sum())
        places = (UNKNOWN, 0, 1) if keeps_scores and scores.ndim == 1 else ()
        runs = tuple((place, scores[true == place]) for place in places)
        return cls(classes, outcomes, loss, runs, majority, unseen_features)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        if not np.array_equal(self.classes, other.classes):
            raise ValueError("Only evaluations with the same classes add up.")
        return replace(
            self,
            outcomes=self.outcomes + other.outcomes,
            loss=None if self.loss is None or other.loss is None else self.loss + other.loss,
            scores=self.scores + other.scores if self.scores and other.scores else (),
            unseen_features=self.unseen_features + other.unseen_features,
            duplicates=None
            if self.duplicates is None or other.duplicates is None
            else self.duplicates + other.duplicates,
        )

    def __repr__(self) -> str:
        return f"Evaluation(accuracy={self.accuracy:.4f}, errors={self.errors}, rows={self.rows})"

    @property
    def rows(self) -> int:
        return self.outcomes.total()

    @property
    def errors(self) -> int:
        return sum(count for (true, predicted), count in self.outcomes.items() if true != predicted)

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.rows

    @property
    def baseline(self) -> float:
        return self._rows_of(self.majority) / self.rows

    @property
    def unknown_labels(self) -> int:
        return self._rows_of(UNKNOWN)

    @property
    def has_probabilities(self) -> bool:
        return self.loss is not None

    @property
    def log_loss(self) -> float | None:
        n_known = self.rows - self.unknown_labels
        return self.loss / n_known if self.loss is not None and n_known else None

    @cached_property
    def roc_auc(self) -> float | None:
        if not (self.scores and self._rows_of(0) and self._rows_of(1)):
            return None
        negatives = self._scores_of(0)
        negatives.sort()
        # Each pair in the right order counts twice, and each tie once.
        doubled = sum(
            int(np.searchsorted(negatives, np.sort(run), side).sum())
            for place, run in self.scores
            if place == 1
            for side in ("left", "right")
        )
        return doubled / (2 * self._rows_of(0) * self._rows_of(1))

    def per_class(self) -> pl.DataFrame:
        """`class`, `rows`, `precision` and `recall`. A share of no rows is null."""
        true, predicted, right = np.zeros((3, len(self.classes) + 1), np.int64)
        for (own, chosen), count in self.outcomes.items():
            true[own] += count
            predicted[chosen] += count
            right[own] += count * (own == chosen)
        shares = {
            "precision": share_of(right, predicted)[:-1],
            "recall": share_of(right, true)[:-1],
        }
        return pl.DataFrame({"class": self.classes.tolist(), "rows": true[:-1], **shares})

    def confusions(self) -> pl.DataFrame:
        """`true`, `predicted` and `rows` for each kind of error, the commonest first."""
        errors = sorted(
            (-count, true, predicted)
            for (true, predicted), count in self.outcomes.items()
            if true not in (predicted, UNKNOWN)
        )
        counts, true, predicted = np.array(errors, np.int64).reshape(-1, 3).T
        labels = pl.Series(self.classes.tolist())
        return pl.DataFrame(
            {"true": labels.gather(true), "predicted": labels.gather(predicted), "rows": -counts}
        )

    def by_threshold(self) -> pl.DataFrame:
        """For `classes[1]` of two: `precision` and `recall` above each probability, or score."""
        if len(self.classes) > 2:
            raise ValueError(f"Thresholds need two classes, but there are {len(self.classes)}.")
        if not self.scores:
            raise ValueError("Thresholds need the scores. Evaluate with keep_scores=True.")
        thresholds = _PROBABILITIES
        if not self.has_probabilities:
            quantiles = np.quantile(self._scores_of(UNKNOWN, 0, 1), _PROBABILITIES)
            thresholds = np.unique([0, *quantiles])
        above, right = np.zeros((2, len(thresholds)), np.int64)
        for place, run in self.scores:
            values = probabilities(run)[:, 1] if self.has_probabilities else run
            counts = (values > thresholds[:, None]).sum(axis=1)
            above, right = above + counts, right + counts * (place == 1)
        shares = {"precision": share_of(right, above), "recall": share_of(right, self._rows_of(1))}
        return pl.DataFrame({"threshold": thresholds, **shares})

    def _rows_of(self, place: int) -> int:
        return sum(count for (true, _), count in self.outcomes.items() if true == place)

    def _scores_of(self, *places: int) -> Floats:
        return np.concatenate([run for place, run in self.scores if place in places])


def count_outcomes(true: Integers, predicted: Integers, n_classes: int) -> Counter[tuple[int, int]]:
    codes, counts = np.unique(true.astype(np.int64) * n_classes + predicted, return_counts=True)
    pairs = (divmod(code, n_classes) for code in codes.tolist())
    return Counter(dict(zip(pairs, counts.tolist(), strict=True)))


def share_of(parts: Integers, wholes: Integers | int) -> pl.Series:
    return pl.Series(np.where(wholes > 0, parts / np.maximum(wholes, 1), np.nan), nan_to_null=True)
