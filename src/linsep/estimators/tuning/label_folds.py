"""Folds where rows have several labels, and the threshold that they choose."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from linsep import progress
from linsep.arrays import Booleans, Floats
from linsep.estimators.tuning.alpha import Fold
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.scoring import score_rows
from linsep.optimize.label_path import LabelPath
from linsep.optimize.loop import Solution


class LabelFold(NamedTuple):
    path: LabelPath
    layout: Layout  # of the held-out rows, like the rest
    has_label: Booleans
    weights: Floats

    def scores(self, alpha: float) -> tuple[Solution, Floats]:
        weights = (solution := self.path.solve(alpha)[0]).weights
        return solution, score_rows(self.layout, weights[:-1].T, weights[-1], threads=1)

    def for_alpha(self) -> Fold:
        def solve(alpha: float) -> tuple[Solution, float]:
            solution, scores = self.scores(alpha)
            logs = log_expit(np.where(self.has_label, scores, -scores))
            # A label that the training part lacks would be infinitely wrong at every alpha.
            return solution, -float(
                self.weights @ logs[:, np.isfinite(solution.weights[-1])].sum(axis=1)
            )

        return Fold(solve, float(self.weights.sum()), self.path.slopes)


def best_threshold(folds: list[LabelFold], alpha: float) -> float:
    """Halfway between two held-out probabilities."""
    pieces: list[tuple[Floats, ...]] = []
    for fold in folds:
        progress.report("Tuning", len(pieces) / len(folds), "threshold")
        with progress.muted():
            shares = expit(fold.scores(alpha)[1])
        weights = np.broadcast_to(fold.weights[:, None], shares.shape)
        pieces.append((shares.ravel(), weights.ravel(), (weights * fold.has_label).ravel()))
    shares, weights, hits = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(-shares)
    shares = np.append(shares[order], 0)
    f1 = np.cumsum(hits[order]) / (np.cumsum(weights[order]) + hits.sum() + 1e-300)
    best = int((f1 * (shares[:-1] > shares[1:])).argmax())
    return float(shares[best : best + 2].mean())
