"""Minimises the quadratic model plus the L1 penalty, by accelerated coordinate descent.

Sweeps on approximate blocks propose a point, and a product with the true Hessian gives its slopes.
The next sweeps start at the best combination of the last points. While no weight changes its sign,
that is the method of conjugate gradients; and a weight that they all have at 0 stays there.
"""

import math
from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.jit.aligned import aligned_zeros
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.proximal.coordinate_descent import CoordinateDescent
from linsep.optimize.proximal.working_set import Coordinates, WorkingSet

_MOST_PRODUCTS, _MEMORY = 60, 16
_PATIENCE = 3  # points in a row that are no better, after which the memory is cleared


class _Point(NamedTuple):
    weights: Floats
    slopes: Floats  # of the smooth part
    value: float = 0.0


def descent_target(
    working: WorkingSet, hessian: Hessian, damping: float, reduction: float, reach: float
) -> tuple[Floats, int]:
    """Weights to move toward, and how many products that took.

    No weight goes further toward 0 than would cost its share of `reach` in curvature.
    """
    moving = Coordinates.among(working.moving, hessian.objective.likelihood.n_scores)
    floor, l1 = (
        1e-6 * working.least_curvature()[moving.rows],
        working.objective.penalty.l1[moving.rows],
    )
    descent = CoordinateDescent(hessian, moving, damping, floor)
    weights, radius = moving.of(working.weights), np.sqrt(reach / len(l1) / descent.diagonal)
    beyond = weights - weights.clip(-radius, radius)  # without it, a weight meets 0 that soon
    start = _Point(weights - beyond, moving.of(working.gradient) * moving.of(working.moving))
    spread, memory = (
        aligned_zeros(working.weights.shape, hessian.dtype),
        _Memory(descent.diagonal, l1),
    )
    # Classes that compete for the same rows would together go up to twice too far.
    stiffness = 1.3 if len(moving.starts) > 2 else 1.0
    origin = best = start
    enough, n_worse = math.nan, 0
    for n_products in range(1, _MOST_PRODUCTS + 1):  # noqa: B007
        weights = descent.minimise(origin.weights, origin.slopes / stiffness, l1 / stiffness)
        step = weights - origin.weights
        if not (promise := -step @ origin.slopes - l1 @ (abs(weights) - abs(origin.weights))) > 0:
            break
        spread.put(moving.places, step)
        product = moving.of(hessian.times(spread)[0]) + descent.ridge * step
        slopes = origin.slopes + product
        value = (weights - start.weights) @ (start.slopes + slopes) / 2
        point = _Point(weights, slopes, value + l1 @ (abs(weights) - abs(start.weights)))
        if point.value < best.value:
            best, n_worse, enough = (
                point,
                0,
                reduction * float(promise) if best is start else enough,
            )
            if promise <= enough:
                break
        elif origin is best or (n_worse := n_worse + 1) == _PATIENCE:
            stiffness *= max(step @ product / promise, 1) if origin is best else 1
            origin, n_worse, memory.count = best, 0, 0
            continue
        origin = memory.best_with(point)
    target = working.weights.copy()
    target.put(moving.places, best.weights + beyond)
    target[-1] *= working.moving[-1]
    return target, n_products


class _Memory:
    def __init__(self, diagonal: Floats, l1: Floats) -> None:
        self._weights, self._slopes = np.empty((2, _MEMORY, len(l1)))
        self._roots, self._l1, self.count = np.sqrt(diagonal), l1, 0

    def best_with(self, point: _Point) -> _Point:
        """Its value is not worked out. Springs hold the point's zeros, in place of kinks."""
        held = min(self.count, _MEMORY)
        steps, products = self._weights[:held] - point.weights, self._slopes[:held] - point.slopes
        self._weights[self.count % _MEMORY], self._slopes[self.count % _MEMORY] = point[:2]
        self.count += 1
        if not held:
            return point
        zeros = np.flatnonzero((point.weights == 0) & (self._l1 > 0))
        pulls = point.slopes + self._l1 * np.sign(point.weights)
        pulls[zeros], springs = 0, steps[:, zeros] * self._roots[zeros]
        matrix = steps @ products.T + springs @ springs.T
        units = 1 / np.sqrt(abs(matrix.diagonal()) + 1e-300)
        matrix = (matrix + matrix.T) / 2 * units * units[:, None]
        if not np.isfinite(matrix).all():
            return point
        shares = -units * np.linalg.lstsq(matrix, units * (steps @ pulls), rcond=1e-7)[0]
        return _Point(point.weights + shares @ steps, point.slopes + shares @ products)
