"""L-BFGS (Liu and Nocedal, 1989), from the Hessian's centred diagonal at the start."""

import functools
from collections import deque
from collections.abc import Iterator

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.instance import Instance
from linsep.optimize.line_search import search_line
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.preconditioner import Preconditioner
from linsep.optimize.objective import Line
from linsep.optimize.solvers import Iterate, Solver

_MEMORY = 10

Pair = tuple[Floats, Floats, float]  # a step, the gradient's change, and their product


def iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    objective, point = instance.objective, instance.first_point(start)
    hessian = Hessian(objective, point.scores, np.float64)
    diagonal, pairs = Preconditioner(hessian, *hessian.moments()), deque[Pair](maxlen=_MEMORY)
    del hessian
    while True:
        weights, gradient, value = point.weights, point.gradient, point.value
        line = Line(objective, point, _direction(gradient, pairs, diagonal))
        if (trial := search_line(line, longest=8.0)) is not None:
            point = line.end_at(trial)
        gain = value - point.value
        expand = functools.partial(instance.expand, point.weights)
        yield Iterate(expand, point.value, gain, gain <= instance.enough(point.value) / 100)
        step, change = point.weights - weights, point.gradient - gradient
        if gain > 0 and (product := float(np.vdot(step, change))) > 0:
            pairs.append((step, change, product))
        elif pairs:
            pairs.clear()
        else:
            return


def _direction(gradient: Floats, pairs: deque[Pair], diagonal: Preconditioner) -> Floats:
    """The two-loop recursion."""
    pull, shares = -gradient, []
    for step, change, product in reversed(pairs):
        shares.append(np.vdot(step, pull) / product)
        pull -= shares[-1] * change
    direction = diagonal.apply(pull).step
    if pairs:
        direction *= pairs[-1][2] / (diagonal.apply(pairs[-1][1]).decrement or 1)
    for (step, change, product), share in zip(pairs, reversed(shares), strict=True):
        direction += (share - np.vdot(change, direction) / product) * step
    return direction


SOLVER = Solver(iterates, lambda _: 10_000)
