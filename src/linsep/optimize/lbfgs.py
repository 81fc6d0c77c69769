"""L-BFGS in its compact form (Byrd, Nocedal and Schnabel, 1994), from Newton's preconditioner."""

import functools
import math
from collections.abc import Generator, Iterator

import numpy as np
from scipy.linalg import solve_triangular

from linsep.arrays import Floats
from linsep.optimize.instance import Instance
from linsep.optimize.line_search import search_line
from linsep.optimize.newton.hessian import smoothing_after
from linsep.optimize.newton.preconditioner import Inverse
from linsep.optimize.objective import Line, Objective, Point
from linsep.optimize.solvers import Iterate, Solver

_MEMORY = 12
_ROUGH_STEPS = 20  # until then the curvature changes too quickly to repay a factorisation
# A preconditioner serves until the objective has fallen to the first share. The second is enough
# once the steps have doubled.
_STALE, _STALE_LATER = 0.4, 0.99


def iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    yield from quasi_newton(instance, instance.first_point(start), start is not None, math.inf)


def quasi_newton(
    instance: Instance, point: Point, is_warm: bool, most_steps: float
) -> Generator[Iterate, None, Point]:
    """Returns the point at which it could gain no more, or had taken `most_steps`."""
    objective, system, memory = instance.objective, instance.system, _Memory(point.gradient)
    n_steps, gain = _ROUGH_STEPS * is_warm, point.value * (not is_warm)
    while n_steps < most_steps:
        first_value, first_step = point.value, n_steps
        smoothing = smoothing_after(gain / (point.value or 1))
        memory.use(system.preconditioner(point.scores, smoothing, n_steps >= _ROUGH_STEPS))
        del point.scores
        while n_steps < most_steps:
            before, direction = point.value, memory.direction()
            point, length = _step(objective, point, direction)
            gain, n_steps = before - point.value, n_steps + 1
            gap, enough = (
                memory.learn(direction, length, point.gradient),
                instance.enough(point.value),
            )
            expand = functools.partial(instance.expand, point.weights)
            yield Iterate(expand, point.value, gain, gap <= enough or gain <= enough / 1000)
            share = _STALE_LATER if n_steps >= 2 * first_step + _ROUGH_STEPS else _STALE
            is_first_due = first_step < _ROUGH_STEPS == n_steps
            if gain <= 0 or is_first_due or point.value < share * first_value:
                break
        if gain <= 0:
            if point.value >= first_value and not system.use_float64():
                break
            memory = _Memory(point.gradient)
    return point


def _step(objective: Objective, point: Point, direction: Floats) -> tuple[Point, float]:
    """The whole step is nearly always good enough, and takes one pass with no scores to keep."""
    slope, length = float(np.vdot(point.gradient, direction)), 1.0
    while length > 1e-3 and slope < 0:
        tried = objective.at(point.weights + direction * length)
        if (rise := tried.value - point.value) < 1e-3 * length * slope:
            return tried, length
        # To the lowest point of the parabola that fits, within reason.
        length *= max(0.1, -slope * length / (rise - slope * length) / 2)
    line = Line(objective, point, direction.astype(np.float64))
    trial = search_line(line, longest=8.0)
    return (point, 0.0) if trial is None else (line.end_at(trial), trial.step)


class _Memory:
    """The last steps, the gradient's change in each, and the preconditioner times that."""

    def __init__(self, gradient: Floats) -> None:
        self._gradient, self._shape = gradient.ravel(), gradient.shape
        self._vectors, self._changes = np.empty((0, 2, 0)), np.empty((0, 0))
        self._products = np.zeros((_MEMORY, 2, _MEMORY))  # of the vectors with each change
        self._slopes = np.zeros((_MEMORY, 2))  # and with the gradient
        self._order: list[int] = []  # the slots in use, the oldest first

    def use(self, inverse: Inverse) -> None:
        if not self._order or inverse.dtype != self._vectors.dtype:
            self._order, self._changes = [], np.empty((_MEMORY, self._gradient.size), inverse.dtype)
            self._vectors = np.empty((_MEMORY, 2, self._gradient.size), inverse.dtype)
        self._inverse, held = inverse, len(self._order)
        for slot, change in enumerate(self._changes[:held]):
            self._vectors[slot, 1] = inverse.apply(change.reshape(self._shape)).step.ravel()
        self._products[:held, 1, :held] = self._vectors[:held, 1] @ self._changes[:held].T
        self._take(self._gradient)
        self._slopes[:held] = (self._held() @ self._gradient).reshape(-1, 2)

    def _take(self, gradient: Floats) -> float:
        self._gradient = gradient.astype(self._inverse.dtype).ravel()
        solved, _, gap = self._inverse.apply(self._gradient.reshape(self._shape))
        self._solved = solved.ravel()
        return gap

    def learn(self, direction: Floats, length: float, gradient: Floats) -> float:
        """From a step of this length. Gives the preconditioner's guess at the gap."""
        old_gradient, old_solved, old_slopes = self._gradient, self._solved, self._slopes.copy()
        gap, change = self._take(gradient), self._gradient - old_gradient
        step, solved = direction.ravel() * length, self._solved - old_solved
        own = float(step @ change), float(solved @ change)
        if is_curved := min(own) > 0:
            slot = self._order.pop(0) if len(self._order) == _MEMORY else len(self._order)
            self._vectors[slot, 0], self._vectors[slot, 1] = step, solved
            self._changes[slot] = change
            self._order.append(slot)
        self._slopes[: len(self._order)] = (self._held() @ self._gradient).reshape(-1, 2)
        if is_curved:
            self._products[:, :, slot] = self._slopes - old_slopes
            self._products[slot, :, slot] = own
        return gap

    def direction(self) -> Floats:
        if not (order := self._order):
            return -self._solved.reshape(self._shape)
        steps, solved = (np.triu(self._products[order, at][:, order]) for at in (0, 1))
        solved += np.triu(solved, 1).T
        scale, slopes = steps[-1, -1] / solved[-1, -1], self._slopes[order]
        first = solve_triangular(steps, slopes[:, 0], check_finite=False)
        pulls = steps.diagonal() * first + scale * (solved @ first - slopes[:, 1])
        shares = np.empty((len(order), 2), self._vectors.dtype)
        shares[order, 0] = -solve_triangular(steps, pulls, trans="T", check_finite=False)
        shares[order, 1] = scale * first
        direction = shares.ravel() @ self._held()
        direction -= float(scale) * self._solved
        return direction.reshape(self._shape)

    def _held(self) -> Floats:
        return self._vectors[: len(self._order)].reshape(-1, self._vectors.shape[2])


SOLVER = Solver(iterates, lambda _: 10_000)
