"""The measures of a model that chooses one row in each group."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.evaluation.intervals import Spread
from linsep.evaluation.measures import Evaluation
from linsep.model.chooser import Chooser
from linsep.splits import RowFacts


@dataclass(frozen=True, repr=False)
class ChoiceEvaluation(Evaluation):
    """Its rows are those that were chosen, and its baseline is a choice by lot."""

    right_by_lot: float = 0.0
    unit = "choice"

    @classmethod
    def of_groups(
        cls, model: Chooser, scores: Floats, counts: Floats, facts: RowFacts, n_unseen: int
    ) -> "ChoiceEvaluation":
        assert facts.groups is not None
        rows, groups = np.flatnonzero(counts), facts.groups
        credits, losses = (
            model.credits(scores, groups)[rows],
            -model.log_shares(scores, groups)[rows],
        )
        n_right, weights = round(credits.sum()), counts[rows]
        # Several choices in one group are independent, unless they are only its shares.
        units = RowFacts(weights, groups[rows] if (weights % 1).any() else None)
        return cls(
            classes=model.classes,
            outcomes=Counter({(1, 1): n_right, (1, 0): len(rows) - n_right}),
            masses=Counter({(1, 1): credits @ weights, (1, 0): (1 - credits) @ weights}),
            spread=Spread.of(credits, losses, units),
            loss=float(losses @ weights),
            scores=(),
            majority=1,
            unseen_features=n_unseen,
            right_by_lot=float((weights / np.bincount(groups)[groups[rows]]).sum()),
        )

    def __add__(self, other: Any) -> "ChoiceEvaluation":
        both: Any = super().__add__(other)
        return replace(both, right_by_lot=self.right_by_lot + other.right_by_lot)

    @property
    def baseline(self) -> float:
        return self.right_by_lot / self.masses.total()

    @property
    def f1(self) -> None:
        return None
