"""The weights that one step may move: those that are not 0, and those most urged to leave 0."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.optimize.objective import Objective, Point

_FEWEST_ENTERING = 200


class WorkingSet(NamedTuple):
    """Each array has only the `rows` of weights in which some may move. The intercept's is last."""

    rows: Integers
    objective: Objective  # in those rows, with the moving weights as the free ones
    weights: Floats
    gradient: Floats

    @classmethod
    def around(cls, point: Point, objective: Objective, slopes: Floats) -> "WorkingSet":
        penalty, moving = objective.penalty, point.weights != 0
        moving[-1] = penalty.free[-1]
        waiting = np.flatnonzero((slopes != 0) & ~moving)
        room = max(_FEWEST_ENTERING, math.ceil(moving.sum() / 2))
        if len(waiting) > room:
            urges = abs(slopes.flat[waiting]) / penalty.l1[waiting // slopes.shape[1]]
            waiting = waiting[np.argpartition(-urges, room)[:room]]
        moving.flat[waiting] = True
        rows = np.append(np.flatnonzero(moving[:-1].any(axis=1)), len(moving) - 1)
        likelihood = objective.likelihood.with_columns(rows[:-1])
        narrow = Objective(likelihood, replace(penalty.of_rows(rows), free=moving[rows]))
        return cls(rows, narrow, point.weights[rows], point.gradient[rows])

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
