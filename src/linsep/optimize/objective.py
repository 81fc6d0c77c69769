"""The likelihood plus the penalty, at a point and along a line."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from linsep.arrays import Floats
from linsep.losses.likelihood import Block, Likelihood
from linsep.matrix import arithmetic
from linsep.matrix.blocks.memory import Blocks
from linsep.optimize.penalty import Penalty


@dataclass
class Point:
    weights: Floats
    value: float
    gradient: Floats  # of all but the L1 penalty
    loss: float
    likelihood: Likelihood

    @cached_property
    def scores(self) -> Blocks[Floats]:
        """All that a point keeps for each row. Higher derivatives follow from it."""
        return self.likelihood.scores(self.weights)


@dataclass(frozen=True)
class Objective:
    likelihood: Likelihood
    penalty: Penalty

    @property
    def threads(self) -> int:
        return self.likelihood.blocks.threads

    def at(self, weights: Floats) -> Point:
        return self.point(weights, *self.likelihood.evaluate(weights))

    def point(self, weights: Floats, loss: float, gradient: Floats) -> Point:
        """The point with this loss. Its gradient takes over the loss's."""
        doubled_l2, _ = arithmetic.add_penalty(self.penalty.l2, weights, gradient, self.threads)
        value = loss + doubled_l2 / 2 + self.penalty.l1_value(weights)
        return Point(weights, value, gradient, loss, self.likelihood)


class Trial(NamedTuple):
    """The objective and its derivatives, one step along a line."""

    step: float
    loss: float
    value: float
    slope: float
    curvature: float


class Line:
    """The objective along one direction. Scores are linear in the step, so trials need no data.

    Slopes count the L1 penalty by its chord from the start to a whole step.
    """

    def __init__(self, objective: Objective, start: Point, direction: Floats) -> None:
        self.start, self._objective, self._direction = start, objective, direction
        self._changes = objective.likelihood.blocks.map(Block.log_odds, direction)
        self._l2_slope, self._l2_curvature, slope = arithmetic.line_products(
            objective.penalty.l2, start.weights, start.gradient, direction, objective.threads
        )
        self._l1_slope = objective.penalty.l1_change(start.weights, direction, 1.0)
        self.slope = slope + self._l1_slope

    def trial(self, step: float) -> Trial:
        start, blocks = self.start, self._objective.likelihood.light_blocks
        by_block = blocks.gather(_try, start.scores, self._changes, step)
        loss, slope, curvature = (float(sum(each)) for each in zip(*by_block, strict=True))
        l2_slope = self._l2_slope + step * self._l2_curvature
        penalty = start.value - start.loss + step * (self._l2_slope + l2_slope) / 2
        penalty += self._objective.penalty.l1_change(start.weights, self._direction, step)
        slope += l2_slope + self._l1_slope
        return Trial(step, loss, loss + penalty, slope, curvature + self._l2_curvature)

    def end_at(self, trial: Trial) -> Point:
        """The point that a trial reached. It uses up the line, and its start's gradient."""
        objective, likelihood, step = self._objective, self._objective.likelihood, trial.step
        line = self.start.scores, self._changes, step
        del self._changes, self.start.scores, self.start.gradient  # room for their successors
        gradient = likelihood.gradient_along(*line)
        arithmetic.scale_and_add(self._direction, step, self.start.weights, objective.threads)
        point = objective.point(self._direction, trial.loss, gradient)
        point.scores = likelihood.light_blocks.map(_moved, *line)
        return point


def _try(block: Block, scores: Floats, change: Floats, step: float) -> tuple[float, float, float]:
    loss, residuals = block.loss.evaluate(scores, change, step)
    return loss, *block.loss.derivatives(residuals, change)


def _moved(_: Block, scores: Floats, change: Floats, step: float) -> Floats:
    moved = change * float(step)
    moved += scores
    return moved
