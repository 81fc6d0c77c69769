"""What a loss offers: its arithmetic on the scores of one block of rows.

The residuals, `row_weight * (P(label) - [label is true])`, are the loss's gradient in the scores.
Its curvature follows from them as well.
"""

from typing import Protocol

from linsep.arrays import Floats, Integers
from linsep.matrix.layouts.layout import Layout


class Loss(Protocol):
    """It holds the block's labels and row weights."""

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        """The loss and the residuals at `scores + step * change`."""

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        """The same residuals, where the loss is not wanted."""

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        """The loss's first and second derivative along `change`."""

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        """Overwrite `change` with its product with the loss's Hessian in the scores."""

    def variances(self, residuals: Floats) -> Floats:
        """That Hessian's diagonal."""

    def hessian(self, layout: Layout, rows: Integers, residuals: Floats) -> Floats:
        """The Hessian in the weights of the layout's columns and the intercept, class by class."""

    def observed(self) -> Floats:
        """Each row's weight under its true label, with a column for every label."""

    def log_odds(self, scores: Floats) -> Floats:
        """Scores with the same probabilities, in which one of each example's outcomes has 0.

        It may overwrite `scores`.
        """

    def rival_leads(self, scores: Floats) -> Floats:
        """In main memory: how far each outcome's score lies above that of a true one."""
