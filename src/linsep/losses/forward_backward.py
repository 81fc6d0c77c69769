"""The forward-backward algorithm on scaled probabilities (Rabiner, 1989), and its derivative.

Arrays have a row for each token and a padded column for each label. `bounds` are where the
sentences start, and the end. `steps` is the exponential of the transition weights, less their
largest.

The forward pass leaves each token's probabilities given the sentence up to it, `filtered`, and the
`inverses` of those given only what comes before it. Its marginals times those are its `ratios`, and
the marginal of labels j and k at tokens t and t + 1 is `filtered[t, j] * steps[j, k] *
ratios[t + 1, k]`.
"""

import math
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import (
    Lanes,
    exp,
    filled,
    largest,
    load,
    maximum,
    multiply_add,
    store,
    total,
)

# Scaling loses only what is e**-708 of a token's best, and no two transitions can make up for that.
WIDEST_SPREAD = 300.0


def reversed_steps(steps: Floats) -> Floats:
    """The transpose, padded alike."""
    back = np.zeros_like(steps)
    back[:, : len(steps)] = steps[:, : len(steps)].T
    return back


@inline
def _times(vectors: Floats, row: int, matrix: Floats, offset: int, lanes: Lanes) -> Any:
    """Some lanes of `vectors[row] @ matrix`."""
    sums, width = filled(matrix, 0.0, lanes), matrix.shape[1]
    for label in range(len(matrix)):
        sums = multiply_add(load(matrix, label * width + offset, lanes), vectors[row, label], sums)
    return sums


@kernel
def exponentiate(
    scores: Floats,
    change: Floats,
    step: float,
    padding: Floats,
    labels: Integers,
    odds: Floats,
    lanes: Lanes,
) -> float:
    """Of each score less its token's best. Returns how far the labels' own trail those, in all."""
    width, deficit = scores.shape[1], 0.0
    for token in range(len(labels)):
        bests = filled(scores, -math.inf, lanes)
        for offset in range(0, width, len(lanes)):
            position = token * width + offset
            own = multiply_add(load(change, position, lanes), step, load(scores, position, lanes))
            own = own + load(padding, offset, lanes)
            store(odds, position, own)
            bests = maximum(own, bests)
        best = largest(bests)
        deficit += best - odds[token, labels[token]]
        for position in range(token * width, (token + 1) * width, len(lanes)):
            store(odds, position, load(odds, position, lanes) - best)
    for position in range(0, odds.size, len(lanes)):
        store(odds, position, exp(load(odds, position, lanes)))
    return deficit


@kernel
def subtract_labels(labels: Integers, marginals: Floats) -> None:
    for token, label in enumerate(labels):
        marginals[token, label] -= 1


@kernel
def round_down(exact: Floats, least: float, rounded: Floats) -> None:
    """A copy in a lower precision, with 0 for whatever is below `least` or above its inverse."""
    for at in range(len(exact)):
        rounded[at] = exact[at] if (exact[at] > least) & (exact[at] * least < 1) else 0


@kernel
def forward(
    bounds: Integers, steps: Floats, filtered: Floats, inverses: Floats, lanes: Lanes
) -> float:
    """`filtered` comes in as `exponentiate` left it. Returns the log of the sum over all paths."""
    width, logs, product = steps.shape[1], 0.0, 1.0
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            sums = filled(steps, 0.0, lanes)
            for offset in range(0, width, len(lanes)):
                prior, position = filled(steps, 1.0, lanes), token * width + offset
                if token > bounds[sentence]:
                    prior = _times(filtered, token - 1, steps, offset, lanes)
                store(inverses, position, filled(steps, 1.0, lanes) / maximum(prior, 1e-300))
                joint = load(filtered, position, lanes) * prior
                store(filtered, position, joint)
                sums = sums + joint
            mass = total(sums)
            for position in range(token * width, (token + 1) * width, len(lanes)):
                store(filtered, position, load(filtered, position, lanes) * (1 / mass))
            product *= mass
            if product < 1e-100 or product > 1e100:
                logs, product = logs + math.log(product), 1.0
    return logs + math.log(product)


@kernel
def backward(
    bounds: Integers,
    back_steps: Floats,
    filtered: Floats,
    inverses: Floats,
    ratios: Floats,
    marginals: Floats,
    lanes: Lanes,
) -> None:
    """`ratios` can be `inverses` itself. It is 0 at a first token, which no transition reaches."""
    width = back_steps.shape[1]
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for token in range(last, first - 1, -1):
            for offset in range(0, width, len(lanes)):
                position = token * width + offset
                own = load(filtered, position, lanes)
                if token < last:
                    own = own * _times(ratios, token + 1, back_steps, offset, lanes)
                store(marginals, position, own)
                store(ratios, position, own * load(inverses, position, lanes) * (token > first))


@kernel
def forward_change(
    bounds: Integers,
    steps: Floats,
    filtered: Floats,
    inverses: Floats,
    change: Floats,
    prior_change: Floats,
    filtered_change: Floats,
    lanes: Lanes,
) -> None:
    """The forward pass's derivative along a `change` of the scores (Tsuboi et al., 2011).

    `prior_change` comes in as what the last transition's weights do to `filtered @ steps`. It
    leaves as the whole change in the logarithm of that, and `change` as that of `filtered`.
    """
    width = steps.shape[1]
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            means = filled(steps, 0.0, lanes)
            for offset in range(0, width, len(lanes)):
                prior, position = filled(steps, 0.0, lanes), token * width + offset
                if token > bounds[sentence]:
                    prior = _times(filtered_change, token - 1, steps, offset, lanes)
                    prior = prior + load(prior_change, position, lanes)
                    prior = prior * load(inverses, position, lanes)
                store(prior_change, position, prior)
                own = load(change, position, lanes) + prior
                store(change, position, own)
                means = multiply_add(own, load(filtered, position, lanes), means)
            mean = total(means)
            for position in range(token * width, (token + 1) * width, len(lanes)):
                own = load(change, position, lanes) - mean
                store(change, position, own)
                store(filtered_change, position, own * load(filtered, position, lanes))


@kernel
def backward_change(
    bounds: Integers,
    back_steps: Floats,
    filtered: Floats,
    inverses: Floats,
    marginals: Floats,
    change: Floats,
    prior_change: Floats,
    later_change: Floats,
    lanes: Lanes,
) -> None:
    """It leaves the change in the marginals in `change`, and that in `ratios` in `prior_change`.

    `later_change` is what the next transition's weights do to `back_steps @ ratios`.
    """
    width = back_steps.shape[1]
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for token in range(last, first - 1, -1):
            for offset in range(0, width, len(lanes)):
                position = token * width + offset
                marginal = load(marginals, position, lanes)
                own = marginal * load(change, position, lanes)
                if token < last:
                    later = _times(prior_change, token + 1, back_steps, offset, lanes)
                    later = later + load(later_change, position, lanes)
                    own = multiply_add(later, load(filtered, position, lanes), own)
                store(change, position, own)
                own = own - marginal * load(prior_change, position, lanes)
                own = own * load(inverses, position, lanes)
                store(prior_change, position, own * (token > first))
