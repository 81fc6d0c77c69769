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


class Trial(NamedTuple):
    """The objective and its derivatives, one step along a line."""

    step: float
    value: float
    slope: float
    curvature: float
    blocks: Blocks[tuple[FittedBlock, Floats, float, float]]


class Line:
    """The objective along one direction. Scores are linear in the step, so trials need no data."""

    def __init__(self, objective: Objective, start: Point, direction: Floats) -> None:
        self.start = start
        self._objective = objective
        self._direction = direction
        self._changes = start.blocks.map(lambda fitted: (fitted, fitted.block.multiply(direction)))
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
        def evaluate(pair: tuple[FittedBlock, Floats]) -> tuple[FittedBlock, Floats, float, float]:
            (block, scores, _, _), change = pair
            loss, residuals = block.link.evaluate(scores, change, step)
            fitted = FittedBlock(block, scores, residuals, loss)
            return fitted, change, *block.link.derivatives(residuals, change)

        blocks = self._changes.map(evaluate)
        penalty_slope = self._penalty_slope + step * self._penalty_curvature
        penalty = self._penalty + step * (self._penalty_slope + penalty_slope) / 2
        return Trial(
            step,
            value=penalty + sum(each[0].loss for each in blocks.items),
            slope=penalty_slope + sum(each[2] for each in blocks.items),
            curvature=self._penalty_curvature + sum(each[3] for each in blocks.items),
            blocks=blocks,
        )

    def end_at(self, trial: Trial) -> Point:
        """The point that a trial reached. It takes over the line's arrays, which ends the line."""

        def add(each: tuple[FittedBlock, Floats, float, float], gradient: Floats) -> FittedBlock:
            fitted, change = each[:2]
            fitted.block.add_transposed(fitted.residuals, gradient)
            updates.scale_and_add(change, trial.step, fitted.scores, threads=1)
            return fitted._replace(scores=change)

        gradient, blocks = trial.blocks.sum_and_map(add, self._direction.shape, np.float64)
        updates.scale_and_add(self._direction, trial.step, self.start.weights, blocks.threads)
        loss = sum(fitted.loss for fitted in blocks.items)
        return self._objective.point(self._direction, loss, gradient, blocks)
