"""Which weights may move: those that are not 0, and those most urged to leave 0."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linsep.arrays import Array, Booleans, Floats, Integers
from linsep.matrix.arithmetic import over_rows
from linsep.matrix.jit.compiling import kernel
from linsep.optimize.objective import Objective, Point
from linsep.optimize.penalty import Penalty

_FEWEST_ENTERING, _FEWEST_ROWS = 400, 2000
_GROWTH = 3
# Slopes of these shares of the penalty's may well pass it within a step, and within a few.
_NEAR, _NEAR_LATER = 0.9, 0.7


def working_rows(point: Point, penalty: Penalty, threads: int) -> tuple[Integers, bool]:
    """The rows of weights for the next steps, the intercept's last; and whether any had no room."""
    urges = np.empty(len(point.weights) - 1)
    arrays = penalty.l1, penalty.free, point.weights, point.gradient, urges
    over_rows(_row_urges, point.weights[:-1], threads, *arrays)
    rows = np.flatnonzero(urges > _NEAR_LATER)
    room = max(_FEWEST_ROWS, (1 + _GROWTH) * int(np.count_nonzero(urges == np.inf)))
    chosen = np.sort(_most_urgent(rows, urges[rows], room))
    return np.append(chosen, len(urges)), bool(np.count_nonzero(urges > 1) > room)


def _most_urgent(places: Integers, urges: Floats, room: int) -> Integers:
    return places if len(places) <= room else places[np.argpartition(-urges, room)[:room]]


@kernel
def _row_urges(
    start: int,
    stop: int,
    l1: Floats,
    free: Booleans,
    weights: Floats,
    gradient: Floats,
    urges: Floats,
) -> None:
    for row in range(start, stop):
        steepest, is_used = 0.0, False
        for label in range(weights.shape[1]):
            steepest = max(steepest, abs(gradient[row, label]) * free[row, label])
            is_used |= weights[row, label] != 0
        urges[row] = np.inf if is_used else steepest / l1[row] if steepest else 0.0


class WorkingSet(NamedTuple):
    """For one step."""

    objective: Objective  # with the moving weights as the free ones
    weights: Floats
    gradient: Floats

    @classmethod
    def around(cls, point: Point, objective: Objective) -> "WorkingSet":
        penalty, moving = objective.penalty, point.weights != 0
        moving[-1] = penalty.free[-1]
        sizes = abs(point.gradient)
        waiting = np.flatnonzero((sizes > _NEAR * penalty.l1[:, None]) & penalty.free & ~moving)
        urges = sizes.take(waiting) / penalty.l1[waiting // sizes.shape[1]]
        room = max(_FEWEST_ENTERING, (_GROWTH - 1) * int(np.count_nonzero(moving)))
        moving.put(_most_urgent(waiting, urges, room), True)
        return cls(
            replace(objective, penalty=replace(penalty, free=moving)), point.weights, point.gradient
        )

    @property
    def moving(self) -> Booleans:
        return self.objective.penalty.free

    def orthant(self, weights: Floats, gradient: Floats) -> tuple[Floats, Floats]:
        """The signs that these weights have or would take, and the objective's slopes then."""
        slopes = self.objective.penalty.least_slopes(weights, gradient)
        signs = np.where(weights != 0, np.sign(weights), -np.sign(slopes))
        signs[-1] = 0  # the intercept has no sign to keep
        return signs, slopes

    def least_curvature(self) -> Floats:
        """A weight that has overshot until its rows have no curvature left must still come back."""
        sizes = abs(self.weights).max(axis=1)
        return self.objective.penalty.l1 / np.where(sizes > 0, sizes, np.inf)


class Coordinates(NamedTuple):
    """Some weights as one vector: class by class, each with its intercept first."""

    places: Integers  # in the flat array of weights
    rows: Integers
    starts: Integers  # of the classes

    @classmethod
    def among(cls, moving: Booleans, n_scores: int) -> "Coordinates":
        rolled = np.roll(moving[:, :n_scores].T, 1, axis=1)
        rolled[:, 0] = True
        labels, rows = np.nonzero(rolled)
        rows = (rows - 1) % len(moving)
        return cls(
            rows * moving.shape[1] + labels, rows, labels.searchsorted(np.arange(n_scores + 1))
        )

    def of(self, weights: Array) -> Array:
        return weights.take(self.places)
