"""`MultiLabelEvaluation`: the measures where a row can have several labels."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from scipy.special import log_expit

from linsep.arrays import Array, Floats
from linsep.estimators.data.label_sets import LabelSets
from linsep.estimators.data.labels import weights_for
from linsep.evaluation.intervals import Interval, Spread
from linsep.evaluation.measures import share_of
from linsep.model.multilabel import MultiLabel
from linsep.splits import RowFacts


@dataclass(frozen=True, repr=False)
class MultiLabelEvaluation:
    """What `evaluate` gives for a `MultiLabelMaxEnt`. Those on different rows add up with `+`.

    Attributes
    ----------
    micro_f1, macro_f1 : float
        Over all pairs of a row and a label, and the mean over the labels. A label that the model
        lacks counts as missed in the first. One that is neither true nor predicted has 0 in the
        second.
    rows, errors, accuracy, baseline
        A row is right if all its labels are. The baseline predicts no label.
    log_loss : float
        The mean over the rows, of the sum over the labels that training showed both ways.
    unknown_labels, unseen_features, duplicates, shared
        As in `Evaluation`.

    Examples
    --------
    >>> from linsep import MultiLabelMaxEnt, evaluate
    >>> X, y = [[0, 0], [9, 0], [0, 9], [9, 9]], [[], ["a"], ["b"], ["a", "b"]]
    >>> evaluate(MultiLabelMaxEnt().fit(X, y), X, y).micro_f1
    1.0
    """

    classes: Array
    counts: Floats  # for each label, by weight: how often it is true, predicted, and both
    rows: int
    errors: int
    n_bare: float  # rows without a label
    n_missed: float  # labels that the model lacks
    unknown_labels: int
    loss: float
    spread: Spread
    unseen_features: int
    duplicates: int | None = None
    shared: Counter[Hashable] = field(default_factory=Counter)
    roc_auc, unit = None, "row"

    @classmethod
    def of(
        cls,
        model: MultiLabel,
        true: LabelSets,
        scores: Floats,
        facts: RowFacts,
        unseen_features: int,
    ) -> "MultiLabelEvaluation":
        has, chosen, is_unknown = true.has_label, model.choose(scores), true.n_unknown > 0
        logs = log_expit(np.where(has, scores, -scores))[:, np.isfinite(model.intercept)]
        weights, losses = weights_for(len(scores), facts.weights), -logs.sum(axis=1)
        is_wrong = (has != chosen).any(axis=1) | is_unknown
        return cls(
            model.classes,
            np.array([weights @ each for each in (has, chosen, has & chosen)]),
            len(scores),
            int(is_wrong.sum()),
            float(weights @ (~has.any(axis=1) & ~is_unknown)),
            float(weights @ true.n_unknown),
            int(is_unknown.sum()),
            float(weights @ losses),
            Spread.of(~is_wrong, losses, facts),
            unseen_features,
        )

    def __add__(self, other: "MultiLabelEvaluation") -> "MultiLabelEvaluation":
        if not np.array_equal(self.classes, other.classes):
            raise ValueError("Only evaluations with the same classes add up.")
        pairs = {name: (value, getattr(other, name)) for name, value in vars(self).items()}
        del pairs["classes"], pairs["spread"]
        sums = {name: None if a is None or b is None else a + b for name, (a, b) in pairs.items()}
        return replace(self, spread=self.spread.joined(other.spread), **sums)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        f1 = f"micro_f1={self.micro_f1:.4f}, macro_f1={self.macro_f1:.4f}"
        return f"MultiLabelEvaluation({f1}, rows={self.rows})"

    @property
    def accuracy(self) -> float:
        return float(self.spread.sums[1]) / self._weight

    @property
    def baseline(self) -> float:
        return self.n_bare / self._weight

    @property
    def log_loss(self) -> float:
        return self.loss / self._weight

    @property
    def intervals(self) -> dict[str, Interval]:
        return {"accuracy": self.spread.of_accuracy(), "log_loss": self.spread.of_loss()}

    @property
    def _weight(self) -> float:
        return float(self.spread.sums[0])

    @property
    def micro_f1(self) -> float:
        true, predicted, right = self.counts.sum(axis=1).tolist()
        return 2 * right / (true + self.n_missed + predicted or 1)

    @property
    def macro_f1(self) -> float:
        true, predicted, right = self.counts
        return float(np.mean(2 * right / np.maximum(true + predicted, 1e-300)))

    def per_class(self) -> pl.DataFrame:
        """`class`, `rows`, `precision`, `recall` and `f1` for each label."""
        true, predicted, right = self.counts
        shares = {"precision": share_of(right, predicted), "recall": share_of(right, true)}
        f1 = share_of(2 * right, true + predicted)
        return pl.DataFrame(
            {"class": self.classes.tolist(), "rows": true.round().astype(int), **shares, "f1": f1}
        )
