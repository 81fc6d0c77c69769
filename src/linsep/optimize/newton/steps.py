"""The steps of Newton's method: a direction from conjugate gradients, and a line search."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from linsep.arrays import Floats
from linsep.losses.likelihood import Block
from linsep.matrix.arithmetic import add_multiple, in_precision
from linsep.matrix.array_api import namespace
from linsep.optimize.certificate.dual_sums import finest_sums
from linsep.optimize.line_search import search_line, whole_step_or_less
from linsep.optimize.newton.hessian import smoothing_after
from linsep.optimize.newton.system import NewtonStep, NewtonSystem
from linsep.optimize.objective import Line, Objective, Point

_MOST_STALLS = 3
_ALL_BUT_CERTAIN = 12  # log-odds
_LEAST_SLOPE = 1e-26  # as a share of the objective. A search along less would follow rounding


class Step(NamedTuple):
    point: Point
    length: float  # as a share of Newton's
    gain: float  # what it promised, as a share of the objective
    # Guesses at what is left, from the preconditioner: its decrement, and the penalty's bound.
    decrement: float
    gap: float


class Newton:
    """`propose` gives a direction, and `take` moves along it."""

    def __init__(
        self, system: NewtonSystem, point: Point, aim: float = 0.0, roughest: float = 0.1
    ) -> None:
        """A relative gap of `aim` is all that is needed."""
        self._system, self._aim, self._roughest = system, aim, roughest
        self.last = Step(point, 1.0, 1.0, point.value, math.inf)
        self._stalls, self._least_slope = 0, math.inf

    def start_warm(self) -> None:
        """The point is probably near the minimum, where accurate steps and a good factor repay."""
        self.last = self.last._replace(gain=1e-2, decrement=1e-3 * self.last.point.value)
        self._system.factorise_soon()

    def __iter__(self) -> Iterator[Step]:
        while not self.is_stalled:
            yield self.take(self.propose())

    @property
    def is_stalled(self) -> bool:
        return self._stalls >= _MOST_STALLS

    def propose(self) -> NewtonStep:
        point, _, gain, decrement, _ = self.last
        # The nearer the minimum, the more an accurate step repays, and the less one can overshoot.
        left = decrement / point.value if decrement > 0 < point.value else 1e-20
        reduction = max(math.sqrt(left), 1e-2) if left > 1e-5 else max(left, 1e-9, 1e-21 / left)
        reduction, enough_gap = min(reduction, self._roughest), self._aim * point.value / 2
        return self._system.solve(
            point.scores, point.gradient, reduction, enough_gap, smoothing_after(gain), point.value
        )

    def propose_leap(self) -> NewtonStep:
        """As if labels that are all but impossible were so.

        A row with a huge value has curvature long after its loss has stopped showing, and that
        holds its column back for as many steps as the value has bits.
        """
        point, objective = self.last.point, self._system.objective
        scores = point.scores.map(_certain)
        gradient = objective.likelihood.gradient_along(scores, scores, 0.0)
        gradient = objective.point(point.weights, point.loss, gradient).gradient
        self._system.retarget(objective)
        return self._system.solve(scores, gradient, 1e-3)

    @contextmanager
    def landed(self, proposed: NewtonStep) -> Iterator[Floats]:
        """The weights after a whole step, for a while. Meanwhile the point gives up its memory."""
        point, objective = self.last.point, self._system.objective
        del point.gradient, point.scores
        add_multiple(point.weights, 1.0, proposed.step, objective.threads)
        yield point.weights
        add_multiple(point.weights, -1.0, proposed.step, objective.threads)
        point.gradient = objective.at(point.weights).gradient

    def take(self, proposed: NewtonStep) -> Step:
        objective, before, inverse = self._system.objective, self.last, proposed.inverse
        line, value = Line(objective, point := before.point, proposed.step), before.point.value
        # Without a penalty, a long step could carry separated rows past what float64 can show.
        longest = 8.0 if objective.penalty.l2.any() else 2.0
        is_visible = -line.slope > _LEAST_SLOPE * value
        if trial := search_line(line, longest) if is_visible else whole_step_or_less(line):
            point = line.end_at(trial)
        gradient = in_precision(point.gradient, inverse.dtype, 1.0, objective.threads)
        _, decrement, gap = inverse.apply(gradient)
        length, gain = trial.step if trial else 0.0, -line.slope / (value or 1)
        self.last = Step(point, length, gain, max(decrement, 0), gap)

        if value - point.value > 1e-15 * value or decrement < before.decrement / 2:
            self._stalls = 0
        elif not self._system.use_float64():
            # A row with a huge value can be moving yet, long after its loss has stopped showing.
            slope = float(abs(point.gradient[objective.penalty.free]).max(initial=0))
            self._stalls = 0 if slope < self._least_slope / 2 else self._stalls + 1
            self._least_slope = min(slope, self._least_slope)
        return self.last


def precise_steps(system: NewtonSystem, point: Point) -> Iterator[Step]:
    """For where rounding has stalled those: from the finest sums, and solved to the last digit."""
    least_gain, stalls = math.inf, 0
    while stalls < _MOST_STALLS:
        newton = Newton(system, point := _precise_point(system.objective, point.weights))
        yield (step := newton.take(system.solve(point.scores, point.gradient, 1e-16)))
        stalls = 0 if 0 < step.gain < least_gain / 2 or step.gain > 1e-5 else stalls + 1
        point, least_gain = step.point, min(least_gain, step.gain)


def _precise_point(objective: Objective, weights: Floats) -> Point:
    sums, blocks = finest_sums(objective.likelihood), objective.likelihood.blocks
    scores = blocks.map(sums.scores, weights)
    sums.add(_residuals, scores)
    point = objective.point(weights, sum(blocks.gather(_loss, scores)), sums.gradient)
    point.scores = scores
    return point


def _certain(scores: Floats) -> Floats:
    return namespace(scores).where(abs(scores) > _ALL_BUT_CERTAIN, 100 * scores, scores)


def _loss(block: Block, scores: Floats) -> float:
    return block.loss.evaluate(scores, scores, 0.0)[0]


def _residuals(block: Block, scores: Floats) -> Floats:
    return block.loss.residuals(scores, scores, 0.0)
