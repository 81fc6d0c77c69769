"""`Evaluation`: the measures that follow from true labels and scores."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from linsep.arrays import Array, Floats, Integers
from linsep.estimators.maxent import log_probabilities, probabilities

_PROBABILITIES = np.arange(1, 10) / 10


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model's results on some rows.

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
    """

    classes: Array
    true: Integers  # places in `classes`, and -1 for any other label
    predicted: Integers
    scores: Floats
    has_probabilities: bool
    majority: int
    unseen_features: int
    duplicates: int | None = None

    def __repr__(self) -> str:
        return f"Evaluation(accuracy={self.accuracy:.4f}, errors={self.errors}, rows={self.rows})"

    @property
    def rows(self) -> int:
        return len(self.true)

    @property
    def errors(self) -> int:
        return int(np.sum(self.true != self.predicted))

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.rows

    @property
    def baseline(self) -> float:
        return float(np.mean(self.true == self.majority))

    @property
    def unknown_labels(self) -> int:
        return int(np.sum(self.true < 0))

    @property
    def log_loss(self) -> float | None:
        known = np.flatnonzero(self.true >= 0)
        if not (self.has_probabilities and len(known)):
            return None
        return -float(log_probabilities(self.scores)[known, self.true[known]].mean())

    @property
    def roc_auc(self) -> float | None:
        is_known = self.true >= 0
        if self.scores.ndim == 2 or len(np.unique(self.true[is_known])) < 2:
            return None
        return float(roc_auc_score(self.true[is_known], np.nan_to_num(self.scores[is_known])))

    def per_class(self) -> pl.DataFrame:
        """`class`, `rows`, `precision` and `recall`. A share of no rows is null."""
        true, predicted, right = (
            np.bincount(places, minlength=len(self.classes))
            for places in (
                self.true[self.true >= 0],
                self.predicted,
                self.true[self.true == self.predicted],
            )
        )
        shares = {"precision": _share(right, predicted), "recall": _share(right, true)}
        return pl.DataFrame({"class": self.classes.tolist(), "rows": true, **shares})

    def confusions(self) -> pl.DataFrame:
        """`true`, `predicted` and `rows` for each kind of error, the commonest first."""
        is_confused = (self.true != self.predicted) & (self.true >= 0)
        pairs, counts = np.unique(
            np.c_[self.true, self.predicted][is_confused], axis=0, return_counts=True
        )
        labels = pl.Series(self.classes.tolist())
        frame = pl.DataFrame(
            {
                "true": labels.gather(pairs[:, 0]),
                "predicted": labels.gather(pairs[:, 1]),
                "rows": counts,
            }
        )
        return frame.sort("rows", descending=True, maintain_order=True)

    def by_threshold(self) -> pl.DataFrame:
        """For `classes[1]` of two: `precision` and `recall` above each probability, or score."""
        if self.scores.ndim == 2:
            raise ValueError(f"Thresholds need two classes, but there are {len(self.classes)}.")
        values, thresholds = probabilities(self.scores)[:, 1], _PROBABILITIES
        if not self.has_probabilities:
            values, thresholds = (
                self.scores,
                np.unique([0, *np.quantile(self.scores, _PROBABILITIES)]),
            )
        is_above, is_positive = values > thresholds[:, None], self.true == 1
        right = (is_above & is_positive).sum(axis=1)
        shares = {
            "precision": _share(right, is_above.sum(axis=1)),
            "recall": _share(right, is_positive.sum()),
        }
        return pl.DataFrame({"threshold": thresholds, **shares})


def _share(parts: Integers, wholes: Integers | np.integer) -> pl.Series:
    return pl.Series(np.where(wholes > 0, parts / np.maximum(wholes, 1), np.nan), nan_to_null=True)
