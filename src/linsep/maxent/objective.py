"""The likelihood plus the penalty: all that Newton's method and L-BFGS see of a problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.blocks.memory import Blocks
from linsep.maxent import updates
from linsep.maxent.likelihood import Block, Likelihood


@dataclass
class Point:
    weights: Floats
    value: float
    gradient: Floats
    loss: float
    likelihood: Likelihood

    @cached_property
    def scores(self) -> Blocks[Floats]:
        """All that a point keeps for each row. Higher derivatives follow from it."""
        return self.likelihood.scores(self.weights)


@dataclass(frozen=True)
class Objective:
    likelihood: Likelihood
    penalty: Floats  # for each row of weights; the intercept's is 0
    free: Booleans  # the weights that may move. Gradients at the others mean nothing
    is_level: Booleans  # the rows of weights that sum to 0 over the classes at the optimum

    @property
    def threads(self) -> int:
        return self.likelihood.blocks.threads

    def at(self, weights: Floats) -> Point:
        return self.point(weights, *self.likelihood.evaluate(weights))

    def point(self, weights: Floats, loss: float, gradient: Floats) -> Point:
        """The point with this loss. Its gradient takes over the loss's."""
        doubled_penalty, _ = updates.add_penalty(self.penalty, weights, gradient, self.threads)
        return Point(weights, loss + doubled_penalty / 2, gradient, loss, self.likelihood)


def restricted(objective: Objective, point: Point, columns: Integers) -> tuple[Objective, Point]:
    """The same, as a function of some columns' weights, which include all that are not 0."""
    rows, likelihood = np.append(columns, -1), objective.likelihood.with_columns(columns)
    parts = objective.penalty[rows], objective.free[rows], objective.is_level[rows]
    at = Point(point.weights[rows], point.value, point.gradient[rows], point.loss, likelihood)
    return Objective(likelihood, *parts), at


class Trial(NamedTuple):
    """The objective and its derivatives, one step along a line."""

    step: float
    loss: float
    value: float
    slope: float
    curvature: float


class Line:
    """The objective along one direction. Scores are linear in the step, so trials need no data."""

    def __init__(self, objective: Objective, start: Point, direction: Floats) -> None:
        self.start = start
        self._objective = objective
        self._direction = direction
        self._whole_step: Sequence[Any] = ()
        self._changes = objective.likelihood.blocks.map(Block.multiply, direction)
        self._penalty_slope, self._penalty_curvature, self.slope = updates.line_products(
            objective.penalty, start.weights, start.gradient, direction, objective.threads
        )

    def movement(self) -> float:
        """The most that a whole step alters any row's log-odds."""
        # That step is always tried first, and trying it here saves a round of the blocks.
        movements, self._whole_step = zip(*self._gather(_move_and_try), strict=True)
        return max(movements)

    def trial(self, step: float) -> Trial:
        by_block = (step == 1 and self._whole_step) or self._gather(_try, step)
        loss, slope, curvature = (float(sum(each)) for each in zip(*by_block, strict=True))
        penalty_slope = self._penalty_slope + step * self._penalty_curvature
        penalty = self.start.value - self.start.loss
        penalty += step * (self._penalty_slope + penalty_slope) / 2
        curvature += self._penalty_curvature
        return Trial(step, loss, penalty + loss, penalty_slope + slope, curvature)

    def end_at(self, trial: Trial) -> Point:
        """The point that a trial reached. It uses up the line, and its start's gradient."""
        objective, likelihood, step = self._objective, self._objective.likelihood, trial.step
        line = self.start.scores, self._changes, step
        del self._changes, self.start.scores, self.start.gradient  # room for their successors
        gradient = likelihood.gradient_along(*line)
        updates.scale_and_add(self._direction, step, self.start.weights, objective.threads)
        point = objective.point(self._direction, trial.loss, gradient)
        point.scores = likelihood.light_blocks.map(_moved, *line)
        return point

    def _gather(self, compute: Callable[..., Any], *args: Any) -> list[Any]:
        blocks = self._objective.likelihood.light_blocks
        return blocks.gather(compute, self.start.scores, self._changes, *args)


def _move_and_try(block: Block, scores: Floats, change: Floats) -> tuple[float, Any]:
    return block.link.movement(scores, change), _try(block, scores, change, 1.0)


def _try(block: Block, scores: Floats, change: Floats, step: float) -> tuple[float, float, float]:
    loss, residuals = block.link.evaluate(scores, change, step)
    return loss, *block.link.derivatives(residuals, change)


def _moved(_: Block, scores: Floats, change: Floats, step: float) -> Floats:
    moved = change * float(step)
    moved += scores
    return moved
