"""`Evaluation`: the measures that follow from true labels and scores."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from linsep.arrays import Array, Floats, Integers
from linsep.evaluation.intervals import Interval, Spread
from linsep.model.linear import Classifier, log_probabilities, probabilities
from linsep.splits import RowFacts

_PROBABILITIES = np.arange(1, 10) / 10
UNKNOWN = -1  # the place of a label that the model lacks


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model's results on some rows. Those on different rows add up with `+`.

    A row whose label the model lacks counts as wrong, and is left out of `log_loss` and `roc_auc`.
    `rows` and `errors` are counts. Weights apply to all the shares and means.

    Attributes
    ----------
    rows, errors : int
    accuracy, baseline : float
        The share right, and that of always predicting the commonest training class.
    log_loss : float or None
        The mean of -log P(true label), for a model with probabilities.
    roc_auc : float or None
        For two classes.
    f1 : float or None
        That of the second of two classes, or else the mean over the classes that occur.
    intervals : dict
        For `accuracy`, `log_loss` and `roc_auc`: the ends of a 95% interval. It allows for
        weights and groups.
    unknown_labels : int
        Rows whose label the model lacks.
    unseen_features : int
        Occurrences of features that training did not have.
    duplicates : int or None
        Rows that also occur in training, if that was given.
    shared : dict
        Then also, for an identifier such as a customer's: the rows whose value training has too.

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
    masses: Counter[tuple[int, int]]  # the same with their weights
    spread: Spread
    loss: float | None  # summed over the rows with known labels
    scores: tuple["_Run", ...]  # with two classes
    majority: int
    unseen_features: int
    duplicates: int | None = None
    shared: Counter[Hashable] = field(default_factory=Counter)
    unit: ClassVar[str] = "row"

    @classmethod
    def of(
        cls, model: Classifier, true: Integers, scores: Floats, facts: RowFacts, keeps_scores: bool
    ) -> "Evaluation":
        predicted, weights, n_classes = model.choose(scores), facts.weights, len(model.classes)
        outcomes, losses, loss = count_outcomes(true, predicted, n_classes), None, None
        if model.has_probabilities:
            logs = log_probabilities(scores)[np.arange(len(true)), true]
            losses, is_counted = np.where(true == UNKNOWN, np.nan, -logs), true != UNKNOWN
            is_counted &= True if weights is None else weights > 0
            loss = float(
                np.sum(losses[is_counted] * (1 if weights is None else weights[is_counted]))
            )
        places = (UNKNOWN, 0, 1) if keeps_scores and scores.ndim == 1 else ()
        runs = tuple(
            _Run(at, scores[true == at], None if weights is None else weights[true == at])
            for at in places
        )
        masses = (
            outcomes if weights is None else count_outcomes(true, predicted, n_classes, weights)
        )
        spread, majority = (
            Spread.of(true == predicted, losses, facts),
            int(model.class_sizes.argmax()),
        )
        return cls(model.classes, outcomes, masses, spread, loss, runs, majority, 0)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        if not np.array_equal(self.classes, other.classes):
            raise ValueError("Only evaluations with the same classes add up.")
        return replace(
            self,
            outcomes=self.outcomes + other.outcomes,
            masses=self.masses + other.masses,
            spread=self.spread.joined(other.spread),
            loss=None if self.loss is None or other.loss is None else self.loss + other.loss,
            scores=self.scores + other.scores if self.scores and other.scores else (),
            unseen_features=self.unseen_features + other.unseen_features,
            shared=self.shared + other.shared,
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
        wrong = sum(mass for (true, chosen), mass in self.masses.items() if true != chosen)
        return 1 - wrong / self.masses.total()

    @property
    def baseline(self) -> float:
        return self._mass_of(self.majority) / self.masses.total()

    @property
    def unknown_labels(self) -> int:
        return sum(count for (true, _), count in self.outcomes.items() if true == UNKNOWN)

    @property
    def has_probabilities(self) -> bool:
        return self.loss is not None

    @property
    def log_loss(self) -> float | None:
        known = sum(mass for (true, _), mass in self.masses.items() if true != UNKNOWN)
        return self.loss / known if self.loss is not None and known else None

    @cached_property
    def roc_auc(self) -> float | None:
        if not (self.scores and self._mass_of(0) and self._mass_of(1)):
            return None
        negatives, weights = self._joined(0)
        if weights is None:
            negatives.sort()
        else:
            order = negatives.argsort()
            negatives, weights = negatives[order], np.append(0, np.cumsum(weights[order]))
        doubled = 0.0  # each pair in the right order counts twice, and each tie once
        for run in (each.in_order() for each in self.scores if each.place == 1):
            for side in ("left", "right"):
                below = negatives.searchsorted(run.scores, side)
                doubled += run.total(below if weights is None else weights[below])
        return doubled / (2 * self._mass_of(0) * self._mass_of(1))

    @property
    def f1(self) -> float | None:
        true, predicted, right = self._by_class(self.masses)
        occurs = (true + predicted > 0) & ((len(true) > 2) | (np.arange(len(true)) == 1))
        return (
            float(np.mean(2 * right[occurs] / (true + predicted)[occurs])) if occurs.any() else None
        )

    @property
    def intervals(self) -> dict[str, Interval]:
        found = {"accuracy": self.spread.of_accuracy()}
        if (loss := self.log_loss) is not None and loss < np.inf:
            found["log_loss"] = self.spread.of_loss()
        if self.roc_auc is not None:
            found["roc_auc"] = self.spread.of_auc(
                self.roc_auc, self._mass_of(1) / self.masses.total()
            )
        return found

    def per_class(self) -> pl.DataFrame:
        """`class`, `rows`, `precision`, `recall` and `f1`. A share of no rows is null."""
        rows = self._by_class(self.outcomes)[0].astype(np.int64)
        shares = precision_recall_f1(*self._by_class(self.masses))
        return pl.DataFrame({"class": self.classes.tolist(), "rows": rows, **shares})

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
            quantiles = np.quantile(self._joined(UNKNOWN, 0, 1)[0], _PROBABILITIES)
            thresholds = np.unique([0, *quantiles])
        above, right = np.zeros((2, len(thresholds)))
        for run in self.scores:
            values = probabilities(run.scores)[:, 1] if self.has_probabilities else run.scores
            masses = np.array([run.total(values > each) for each in thresholds])
            above, right = above + masses, right + masses * (run.place == 1)
        shares = {"precision": share_of(right, above), "recall": share_of(right, self._mass_of(1))}
        return pl.DataFrame({"threshold": thresholds, **shares})

    def _by_class(self, counts: Counter[tuple[int, int]]) -> Floats:
        """How much of each is true, predicted, and both."""
        true, predicted, right = sums = np.zeros((3, len(self.classes) + 1))
        for (own, chosen), count in counts.items():
            true[own] += count
            predicted[chosen] += count
            right[own] += count * (own == chosen)
        return sums[:, :-1]

    def _mass_of(self, place: int) -> float:
        return sum(mass for (true, _), mass in self.masses.items() if true == place)

    def _joined(self, *places: int) -> tuple[Floats, Floats | None]:
        runs = [each for each in self.scores if each.place in places]
        scores = np.concatenate([each.scores for each in runs])
        if all(each.weights is None for each in runs):
            return scores, None
        return scores, np.concatenate(
            [np.ones(len(own)) if weights is None else weights for _, own, weights in runs]
        )


class _Run(NamedTuple):
    """Rows of one true label."""

    place: int
    scores: Floats
    weights: Floats | None

    def total(self, values: Array) -> float:
        return float(values.sum() if self.weights is None else values @ self.weights)

    def in_order(self) -> "_Run":
        if self.weights is None:
            return self._replace(scores=np.sort(self.scores))
        return _Run(self.place, self.scores[order := self.scores.argsort()], self.weights[order])


def count_outcomes(
    true: Integers, predicted: Integers, n_classes: int, weights: Floats | None = None
) -> Counter[tuple[int, int]]:
    codes = true.astype(np.int64) * n_classes + predicted
    present, counts = np.unique(codes, return_counts=True)
    sums = counts if weights is None else np.bincount(present.searchsorted(codes), weights)
    pairs = (divmod(code, n_classes) for code in present.tolist())
    return Counter(dict(zip(pairs, sums.tolist(), strict=True)))


def precision_recall_f1(true: Array, predicted: Array, right: Array) -> dict[str, pl.Series]:
    return {
        "precision": share_of(right, predicted),
        "recall": share_of(right, true),
        "f1": share_of(2 * right, true + predicted),
    }


def share_of(parts: Array, wholes: Array | float) -> pl.Series:
    return pl.Series(parts / np.where(wholes > 0, wholes, np.nan), nan_to_null=True)
