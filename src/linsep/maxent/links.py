"""How scores become probabilities: the per-row arithmetic of the likelihood and its derivatives.

A link turns a block's scores into the residuals `row_weight * (P(label) - [label is true])`.
They are the loss's gradient in the scores, and its curvature follows from them as well.
"""

from typing import Protocol

from linsep.arrays import Floats, Integers


class Link(Protocol):
    """The targets of one block of rows."""

    def evaluate(self, scores: Floats, change: Floats, step: float) -> tuple[float, Floats]:
        """The loss and the residuals at `scores + step * change`."""

    def residuals(self, scores: Floats, change: Floats, step: float) -> Floats:
        """The same residuals, where the loss is not wanted."""

    def derivatives(self, residuals: Floats, change: Floats) -> tuple[float, float]:
        """The loss's first and second derivative along `change`."""

    def apply_curvature(self, residuals: Floats, change: Floats) -> None:
        """Overwrite `change` with its product with the loss's Hessian in the scores."""

    def variances(self, residuals: Floats) -> Floats:
        """That Hessian's diagonal, `row_weight * P * (1 - P)`."""

    def covariances(self, residuals: Floats, firsts: Integers, seconds: Integers) -> Floats:
        """The sizes of that Hessian's entries, a row for each pair of scores."""

    def observed(self) -> Floats:
        """Each row's weight under its true label, with a column for every label."""

    def movement(self, scores: Floats, change: Floats) -> float:
        """The most that `change` alters the log-odds of a label that is still possible."""
