"""Iterative scaling: the update that GIS and IIS share.

Each (feature, label) pair has a weight. In each iteration all of them change at once, each by the
`delta` that solves

    sum over rows of  P(label | row) * feature * exp(delta * total)  +  the penalty's slope
        =  the pair's observed count,

where `total` is the sum of the features of that (row, label). Rows with equal totals are added up
first. The two solvers differ only in which totals they use.
"""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.losses.likelihood import Block
from linsep.matrix.array_api import to_host
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.jit.compiling import inline, kernel
from linsep.optimize.instance import Instance
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import Iterate

# From weights: the loss, and the expected counts indexed by feature, label and level of total.
Expectations = Callable[[Floats], tuple[float, Floats]]

# A pair that never occurs wants a weight of minus infinity. Its odds shrink by this factor instead.
_LARGEST_SHRINKAGE = 1000.0
_LARGEST_EXPONENT = 500.0


def default_max_iter(instance: Instance) -> int:
    return 100_000 if instance.problem.is_small else 10_000


def feature_totals(problem: Problem) -> Blocks[Floats]:
    """For each (row, label), the sum of the features whose pair with that label has a weight."""
    indicators = problem.unmapped(problem.weighted_pairs.astype(np.float64))
    n_classes = problem.likelihood.n_classes
    return problem.likelihood.blocks.map(_totals, indicators, n_classes)


def _totals(block: Block, indicators: Floats, n_classes: int) -> Floats:
    return to_host(block.multiply(indicators))[:, :n_classes]


def scale_iteratively(
    instance: Instance, start: Floats | None, levels: Floats, expect: Expectations
) -> Iterator[Iterate]:
    """`levels` are the distinct totals, ascending."""
    problem, penalty = instance.problem, instance.feature_penalty
    weights: Floats = np.zeros(problem.shape)
    value, expected = expect(weights)
    if start is not None and (warm := expect(start := instance.admitted(start)))[0] <= value:
        weights, (value, expected) = start, warm  # or else the start was for other data
    while True:
        _step(weights, problem.weighted_pairs, problem.observed_sums, expected, levels, penalty.l2)
        before = value
        if instance.is_penalised:
            # This changes no probability, and left alone it would take longer than all the rest.
            penalty.remove_shared_part(weights)
        value, expected = expect(weights)
        value += penalty.value(weights) if instance.is_penalised else 0
        is_slow = before - value <= instance.enough(value)
        yield Iterate(functools.partial(_finished, instance, weights), value, math.inf, is_slow)


def _finished(instance: Instance, weights: Floats) -> Floats:
    """A fixed number of iterations, with `tol=0`, gives the textbook's own weights."""
    weights = instance.feature_penalty.remove_shared_part(weights.copy())
    if instance.is_penalised or not instance.tol:
        return weights
    return instance.expand(instance.problem.presolved.to_centred(instance.contract(weights)))


@kernel
def _step(
    weights: Floats,
    pairs: Booleans,
    observed: Floats,
    expected: Floats,
    levels: Floats,
    penalty: Floats,
) -> None:
    has_one_score = weights.shape[1] < pairs.shape[1]  # two labels share it
    for feature in range(len(weights)):
        log_odds = weights[feature, 0]
        for label in range(pairs.shape[1]):
            if not pairs[feature, label]:
                continue
            if has_one_score:
                # The penalised weight is the second label's minus the first's. Where both move,
                # doubled curvature keeps the two steps together from overshooting.
                column, sign = 0, 2 * label - 1
                slope = penalty[feature] * sign * log_odds
                curvature = penalty[feature] * (2 if pairs[feature, 1 - label] else 1)
            else:
                column, sign = label, 1
                slope, curvature = penalty[feature] * weights[feature, label], penalty[feature]
            count = observed[feature, label] - slope
            delta = _solve_delta(expected[feature, label], levels, count, curvature)
            weights[feature, column] += sign * delta


@inline
def _solve_delta(expected: Floats, levels: Floats, count: float, curvature: float) -> float:
    """The root of `sum(expected * exp(delta * levels)) + curvature * delta = count`."""
    top, n_levels = 0.0, 0
    for index, level in enumerate(levels):
        if expected[index] > 0:
            top, n_levels = level, n_levels + 1
    if top == 0:
        return count / curvature if curvature > 0 else 0.0
    if curvature == 0 and count <= 0:
        return -math.log(_LARGEST_SHRINKAGE) / top

    delta = 0.0
    for _ in range(100):
        scaled = slope = 0.0
        for index, level in enumerate(levels):
            if expected[index] > 0:
                term = expected[index] * (math.exp(delta * level) if delta != 0 else 1.0)
                scaled, slope = scaled + term, slope + term * level
        target = count - curvature * delta
        if curvature == 0 and n_levels == 1:
            return min(math.log(target / scaled), _LARGEST_EXPONENT) / top  # the GIS step
        # Newton's method, on the equation or on its logarithm. Both are convex, so both steps
        # end at or above the root, and the lower is the better.
        step = (target - scaled) / (slope + curvature)
        if abs(step) * top > 0.1 and target > 0 and scaled > 0:
            step = min(step, math.log(target / scaled) / (slope / scaled + curvature / target))
        step = min(step, _LARGEST_EXPONENT / top - delta)
        delta += step
        if abs(step) * top < 1e-7:
            break
    return delta
