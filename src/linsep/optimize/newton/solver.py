"""The default solver."""

import functools
from collections.abc import Iterator

import numpy as np

from linsep.arrays import Floats
from linsep.optimize.instance import Instance
from linsep.optimize.lbfgs import quasi_newton
from linsep.optimize.newton.steps import Newton, Step, precise_steps
from linsep.optimize.newton.system import NewtonStep
from linsep.optimize.proximal.steps import proximal_iterates
from linsep.optimize.solvers import Iterate, Solver

_FULL_PRECISION = 1e-20


def iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    if not instance.objective.penalty.is_smooth:
        yield from proximal_iterates(instance, start)
        return
    # A small problem gets every digit, as that costs next to nothing.
    aim, roughest = (0.0, 1e-3) if instance.problem.is_small else (instance.tol, 0.1)
    point, is_warm = instance.first_point(start), start is not None
    if not (instance.problem.likelihood.has_rows or instance.problem.is_small):
        # A chain's product with the Hessian costs as much as its gradient, which tells more.
        point, is_warm = (yield from quasi_newton(instance, point, is_warm, 300)), True
    newton = Newton(instance.system, point, aim, roughest)
    del point  # the steps free each one's memory
    if is_warm:
        newton.start_warm()
    is_creeping, may_leap = False, instance.problem.likelihood.has_rows  # a leap needs log-odds
    while not newton.is_stalled:
        before, proposed = newton.last, newton.propose_leap() if is_creeping else newton.propose()
        if _is_last(before, proposed, aim):
            with newton.landed(proposed) as weights:
                expand = functools.partial(instance.expand, weights)
                yield Iterate(expand, before.point.value, proposed.gap, True, is_tentative=True)
        step = newton.take(proposed)
        is_near = step.gap <= aim * step.point.value or _has_slowed(instance, before, step)
        may_leap &= not is_creeping
        is_creeping = may_leap and 1e-20 < before.gain / 30 < step.gain < 1e-13
        del proposed, before  # as large as the next step's
        yield _iterate(instance, step, is_near)
    for step in precise_steps(instance.system, newton.last.point):
        yield _iterate(instance, step, True)


def _is_last(before: Step, proposed: NewtonStep, aim: float) -> bool:
    """Whether a step should land near enough. Then the certificate can be all that evaluates it."""
    point = before.point
    if not proposed.gap < aim * point.value:
        return False
    gain = -float(np.vdot(point.gradient, proposed.step)) / point.value
    # It misses by about the square of its gain, and the penalty's bound is that much looser.
    looseness = min(before.gap / (before.decrement or 1), 1000)
    return gain < before.gain / 10 and gain**2 * looseness < aim / 10


def _iterate(instance: Instance, step: Step, is_near: bool) -> Iterate:
    weights = functools.partial(instance.expand, step.point.weights)
    return Iterate(weights, step.point.value, step.decrement / 2, is_near)


def _has_slowed(instance: Instance, before: Step, after: Step) -> bool:
    """While each step gains digits, it is the cheapest way to a tighter bound."""
    enough = instance.enough(after.point.value)
    is_gaining = _FULL_PRECISION * after.point.value < after.decrement < before.decrement / 30
    is_tightening = instance.is_penalised and enough < after.gap < before.gap / 3
    return after.decrement <= enough and not (is_gaining or is_tightening)


def _default_max_iter(instance: Instance) -> int:
    takes_many = (
        instance.alpha * instance.problem.l1_ratio or not instance.problem.likelihood.has_rows
    )
    return 1000 if takes_many else 200


SOLVER = Solver(iterates, _default_max_iter, takes_l1=True)
