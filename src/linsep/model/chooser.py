"""`Chooser`: a model that chooses one row in each group of candidates."""

from dataclasses import dataclass

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.choice import Runs
from linsep.model.linear import Classifier


@dataclass(frozen=True, kw_only=True)
class Chooser(Classifier):
    """Its classes are 0 and 1, for a row that is chosen. The intercept is 0."""

    gives = "a choice among groups of rows"

    def log_shares(self, scores: Floats, groups: Integers) -> Floats:
        order, logs = np.argsort(groups, kind="stable"), np.empty(len(scores))
        logs[order] = Runs.of(groups[order]).log_softmax(scores[order])
        return logs

    def credits(self, scores: Floats, groups: Integers) -> Floats:
        """The best rows of each group share 1. Files often list the chosen row first, so a score
        must not settle ties by the order.
        """
        np.maximum.at(best := np.full(groups.max() + 1, -np.inf), groups, scores)
        is_best = scores == best[groups]
        return is_best / np.bincount(groups, is_best)[groups]

    def best_rows(self, scores: Floats, groups: Integers) -> Integers:
        """1 for the first of the best rows in each group, and 0 for the rest."""
        order, chosen = np.lexsort((-scores, groups)), np.zeros(len(scores), np.int64)
        chosen[order[Runs.of(groups[order]).starts]] = 1
        return chosen
