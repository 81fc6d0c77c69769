"""Finds a direction in which an unpenalised objective falls for ever, and the columns it needs.

Such a direction raises the odds of some rows' true labels and lowers none. Newton's steps come to
follow it, once all else has settled.
"""

import itertools

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Block
from linsep.matrix.array_api import namespace
from linsep.optimize.instance import Instance
from linsep.optimize.least_weights import least_weights
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.steps import Newton
from linsep.optimize.newton.system import NewtonSystem
from linsep.optimize.objective import Objective, Point
from linsep.optimize.presolve.huge_values import HugeValues, find_huge_values

_MOST_STEPS = 60
_MOST_TRIED = 12  # columns
_NOISE = 1e-6  # in a step, as a share of its largest part
_HUGE = 1e4  # times a typical value
_OUT_OF_SIGHT = 50  # log-odds at which a label no longer shows in any sum


def separating_columns(instance: Instance, weights: Floats) -> Integers | None:
    """The most important first. If a few separate by themselves, only as many as that takes."""
    problem, objective = instance.problem, instance.objective
    mean, std = problem.presolved.moments
    spreads = np.append(std if problem.fit_intercept else np.hypot(mean, std), 1)
    start = problem.presolved.to_centred(instance.contract(weights))
    huge = find_huge_values(problem.presolved, _HUGE)
    if (direction := _endless_direction(objective, start, spreads, huge)) is None:
        return None
    direction = least_weights(problem, objective, direction, instance.variances)
    parts = abs(direction[:-1]).max(axis=1) * spreads[:-1]
    order = np.argsort(-parts)[: np.count_nonzero(parts > 1e-3 * parts.max())]

    def separate(columns: Integers) -> bool:
        rows = np.append(np.sort(columns), -1)
        free = objective.penalty.free[rows]
        free[np.isin(rows, problem.redundancy.redundant), : problem.shape[1]] = True
        penalty = objective.penalty.of_rows(rows).on_face(free)
        narrow = Objective(objective.likelihood.with_columns(rows[:-1]), penalty)
        _, places, kept = np.intersect1d(rows, huge.columns, return_indices=True)
        own = HugeValues(places, huge.limits[kept])
        return _endless_direction(narrow, np.zeros(free.shape), spreads[rows], own) is not None

    needed = order[:_MOST_TRIED]
    if len(order) == 1 or not separate(needed):
        return order
    for column in needed[::-1]:
        if len(needed) > 1 and separate(needed[needed != column]):
            needed = needed[needed != column]
    return needed


def _endless_direction(
    objective: Objective, start: Floats, spreads: Floats, huge: HugeValues
) -> Floats | None:
    blocks, system = objective.likelihood.blocks, NewtonSystem(objective, needs_float64=True)
    steps = Newton(system, objective.at(start), roughest=1e-3)
    for point, _, gain, *_ in itertools.islice(steps, _MOST_STEPS):
        step, start = point.weights - start, point.weights
        for guess in (start, step, *([_flat_part(system, point)] if gain < 1e-10 else [])):
            parts = abs(guess).max(axis=1) * spreads
            for direction in (guess, guess * (parts > 100 * _NOISE * parts.max())[:, None]):
                verdicts = blocks.gather(_judge, point.scores, direction, huge)
                if all(harmless for harmless, _ in verdicts) and any(gain for _, gain in verdicts):
                    return direction
        if not gain > 1e-28:
            break
    return None


def _flat_part(system: NewtonSystem, point: Point) -> Floats:
    """The part of the weights that only certain rows see, scaled down to about one step."""
    hessian, part = Hessian(system.objective, point.scores, np.float64), point.weights
    doubtful = point.scores.map(lambda scores: namespace(scores).clip(scores, -14.0, 14.0))
    for _ in range(3):
        part = part + system.solve(doubtful, hessian.times(part)[0], 1e-12).step
    return part / 25


def _judge(block: Block, scores: Floats, direction: Floats, huge: HugeValues) -> tuple[bool, bool]:
    """Whether no rival gains on a true label beyond noise, and whether one loses much."""
    change = block.multiply(direction)
    leads, gains = block.loss.rival_leads(scores), block.loss.rival_leads(change)
    # A rival may gain if it will still be out of sight once those that lose are.
    if ((gains > _NOISE) & (leads + _OUT_OF_SIGHT * gains > -_OUT_OF_SIGHT)).any():
        return False, False
    # Beside a row with a huge value, what happens to all the others would pass for noise.
    values = abs(scipy.sparse.csr_array(block.values(huge.columns))[:, :-1]) / huge.limits
    is_ordinary = (values > 1).sum(axis=1) == 0
    return True, bool(gains[is_ordinary].min(initial=0) < -0.5)
