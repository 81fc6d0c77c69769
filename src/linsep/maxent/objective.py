"""The likelihood plus the penalty: all that Newton's method and L-BFGS see of a problem."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.matrix.blocks import Blocks
from linsep.maxent import updates
from linsep.maxent.likelihood import FittedBlock, Likelihood


class Point(NamedTuple):
    weights: Floats
    value: float
    gradient: Floats
    blocks: Blocks[FittedBlock]


@dataclass(frozen=True)
class Objective:
    likelihood: Likelihood
    penalty: Floats  # for each row of weights; the intercept's is 0
    free: Booleans  # the weights that may move. Gradients at the others mean nothing
    is_level: Booleans  # the rows of weights that sum to 0 over the classes at the optimum

    def at(self, weights: Floats) -> Point:
        return self.point(weights, *self.likelihood.evaluate(weights))

    def point(
        self, weights: Floats, loss: float, gradient: Floats, blocks: Blocks[FittedBlock]
    ) -> Point:
        """The point with this loss. Its gradient takes over the loss's."""
        doubled_penalty, _ = updates.add_penalty(self.penalty, weights, gradient, blocks.threads)
        return Point(weights, loss + doubled_penalty / 2, gradient, blocks)


def restricted(objective: Objective, point: Point, columns: Integers) -> tuple[Objective, Point]:
    """The same, as a function of the weights of some columns only, for its Hessian's sake."""
    rows, layouts = np.append(columns, -1), {}
    fitted = []
    for each in point.blocks.items:
        whole = each.block.layout
        if id(whole) not in layouts:
            layouts[id(whole)] = whole.with_columns(columns)
        fitted.append(each._replace(block=each.block._replace(layout=layouts[id(whole)])))
    n_values = sum(layout.values.size for layout in layouts.values())
    likelihood = replace(objective.likelihood, n_columns=len(columns), n_values=n_values)
    parts = objective.penalty[rows], objective.free[rows], objective.is_level[rows]
    blocks = Blocks(fitted, point.blocks.threads)
    return Objective(likelihood, *parts), Point(
        point.weights[rows], point.value, point.gradient[rows], blocks
    )


class _Tried(NamedTuple):
    """One block, one step along a line. Its scores are still those of the start."""

    fitted: FittedBlock
    change: Floats
    slope: float
    curvature: float


def _try(start: FittedBlock, change: Floats, step: float) -> _Tried:
    loss, residuals = start.block.link.evaluate(start.scores, change, step)
    slope, curvature = start.block.link.derivatives(residuals, change)
    return _Tried(FittedBlock(start.block, start.scores, residuals, loss), change, slope, curvature)


class Trial(NamedTuple):
    """The objective and its derivatives, one step along a line."""

    step: float
    value: float
    slope: float
    curvature: float
    blocks: Blocks[_Tried]


class Line:
    """The objective along one direction. Scores are linear in the step, so trials need no data."""

    def __init__(self, objective: Objective, start: Point, direction: Floats) -> None:
        self.start = start
        self._objective = objective
        self._direction = direction
        # The whole step is always tried first, and trying it here saves waking the threads again.
        self._whole_step: Blocks[_Tried] | None = start.blocks.map(
            lambda fitted: _try(fitted, fitted.block.multiply(direction), 1.0)
        )
        pairs = zip(start.blocks.items, self._whole_step.items, strict=True)
        self._changes = Blocks(
            [(fitted, tried.change) for fitted, tried in pairs], start.blocks.threads
        )
        self._penalty_slope, self._penalty_curvature, self.slope = updates.line_products(
            objective.penalty, start.weights, start.gradient, direction, start.blocks.threads
        )
        self._penalty = start.value - sum(fitted.loss for fitted in start.blocks.items)

    def movement(self) -> float:
        """The most that a whole step alters any row's log-odds."""

        def of_block(pair: tuple[FittedBlock, Floats]) -> float:
            fitted, change = pair
            return fitted.block.link.movement(fitted.residuals, change)

        return max(self._changes.map(of_block, self._objective.likelihood.n_rows > 100_000).items)

    def trial(self, step: float) -> Trial:
        blocks, self._whole_step = self._whole_step, None
        if blocks is None or step != 1:
            del blocks  # frees its memory for the next
            blocks = self._changes.map(lambda pair: _try(pair[0], pair[1], step))
        penalty_slope = self._penalty_slope + step * self._penalty_curvature
        penalty = self._penalty + step * (self._penalty_slope + penalty_slope) / 2
        return Trial(
            step,
            value=penalty + sum(each.fitted.loss for each in blocks.items),
            slope=penalty_slope + sum(each.slope for each in blocks.items),
            curvature=self._penalty_curvature + sum(each.curvature for each in blocks.items),
            blocks=blocks,
        )

    def end_at(self, trial: Trial) -> Point:
        """The point that a trial reached. It takes over the line's arrays, which ends the line."""

        def add(each: _Tried, gradient: Floats) -> FittedBlock:
            fitted, change = each.fitted, each.change
            fitted.block.add_transposed(fitted.residuals, gradient)
            updates.scale_and_add(change, trial.step, fitted.scores, threads=1)
            return fitted._replace(scores=change)

        gradient, blocks = trial.blocks.sum_and_map(add, self._direction.shape, np.float64)
        updates.scale_and_add(self._direction, trial.step, self.start.weights, blocks.threads)
        loss = sum(fitted.loss for fitted in blocks.items)
        return self._objective.point(self._direction, loss, gradient, blocks)
