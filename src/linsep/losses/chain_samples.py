"""Draws short rows whose Gram matrix is about a chain's Hessian in its scores.

That Hessian is the covariance of a path's cells. Drawing a path from its end, each token adds the
variance of one choice. So a row is the difference between two paths that part at one token and
then share their luck until they meet again. Unlike a block for each label, this shows that
neighbouring tokens' weights can stand in for each other.
"""

from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.chain import Chain, Curvature
from linsep.matrix.jit.compiling import inline, reassociating_kernel
from linsep.matrix.jit.randomness import uniform

_LONGEST = 6  # tokens in a row
_SPARE_ROWS = 1000  # beyond two for each token, so that a tiny problem has an accurate sample


def draw_rows(
    chain: Chain, curvature: Curvature, quantum: float, owed: float
) -> tuple[Any, Floats]:
    """A SciPy array by cells, with a row for each `quantum` of variance; and the rows' weights."""
    (beliefs, extra_cells, extras), n_tokens = curvature, len(chain.labels)
    marginals = beliefs.marginals
    doubts = np.maximum(np.einsum("tk,tk->t", marginals[:n_tokens], 1 - marginals[:n_tokens]), 0)
    ends, share = np.cumsum(np.append(doubts, extras), dtype=np.float64), owed / (quantum or 1)
    quantum = max(quantum, ends[-1] / (2 * n_tokens + _SPARE_ROWS), 1e-300)
    drawn = ends[:-1].searchsorted(np.arange(share * quantum, ends[-1], quantum), "right")
    tokens = drawn[drawn < n_tokens]
    singles, counts = np.unique(drawn[drawn >= n_tokens], return_counts=True)
    places = chain.bounds.searchsorted(tokens, "right")
    cells, starts = (
        np.empty(len(tokens) * (4 * _LONGEST + 2), np.int32),
        np.zeros(len(tokens) + 1, np.int32),
    )
    masses, generator = np.zeros(len(tokens)), np.array([n_tokens], np.uint64)
    where, scratch = (
        (tokens, chain.bounds[places - 1], chain.bounds[places]),
        np.empty((2, len(beliefs.steps))),
    )
    arrivals = np.ascontiguousarray(beliefs.steps[:, : len(beliefs.steps)].T)
    _draw(where, arrivals, beliefs.filtered, marginals, generator, scratch, cells, starts, masses)
    parts = (
        np.append(np.resize([1.0, -1.0], starts[-1]), np.ones(len(singles))),
        np.append(cells[: starts[-1]], extra_cells[singles - n_tokens]),
        np.append(starts, starts[-1] + 1 + np.arange(len(singles))),
    )
    weights = quantum * np.append(masses / doubts[tokens] / 2, counts)
    return scipy.sparse.csr_array(parts, (len(weights), marginals.size)), weights


@inline
def _pick(masses: Floats, luck: float) -> int:
    left = 0.0
    for mass in masses:
        left += luck * mass
    for label in range(len(masses) - 1):
        left -= masses[label]
        if left < 0:
            return label
    return len(masses) - 1


@inline
def _given(arrivals: Floats, filtered: Floats, token: int, later: int, odds: Floats) -> float:
    """The odds of a token's labels, given the next one's or else -1.

    Returns the chance that two draws differ.
    """
    whole, squares = 1e-150, 0.0
    for label in range(len(odds)):
        odds[label] = filtered[token, label] * (arrivals[later, label] if later >= 0 else 1.0)
        whole, squares = whole + odds[label], squares + odds[label] ** 2
    for label in range(len(odds)):
        odds[label] /= whole
    return max(1 - squares / whole**2, 0.0)


@reassociating_kernel
def _draw(
    where: Any,
    arrivals: Floats,
    filtered: Floats,
    marginals: Floats,
    generator: Integers,
    scratch: Floats,
    cells: Integers,
    starts: Integers,
    masses: Floats,
) -> None:
    (tokens, firsts, stops), (n_tokens, width) = where, filtered.shape
    odds, shares, end = scratch[0], scratch[1], 0
    for row, token in enumerate(tokens):
        later = -1
        if token + 1 < stops[row]:
            for label in range(len(odds)):
                shares[label] = marginals[token + 1, label]
                is_likely = shares[label] > 1e-5
                shares[label] *= _given(arrivals, filtered, token, label, odds) if is_likely else 0
                masses[row] += shares[label]
            later = _pick(shares, uniform(generator))
        differing = _given(arrivals, filtered, token, later, odds)
        masses[row] = differing if later < 0 else masses[row]
        for label in range(len(odds)):
            shares[label] = odds[label] * (1 - odds[label])
        one = _pick(shares, uniform(generator))
        odds[one] = 0
        other, later_one, later_other = _pick(odds, uniform(generator)), later, later
        for at in range(token, token - _LONGEST - 1, -1):
            if later_one >= 0:
                cells[end] = (n_tokens + one) * width + later_one
                cells[end + 1], end = (n_tokens + other) * width + later_other, end + 2
            if one == other or at == token - _LONGEST:
                break
            cells[end], cells[end + 1], end = at * width + one, at * width + other, end + 2
            if at == firsts[row]:
                break
            later_one, later_other, luck = one, other, uniform(generator)
            _given(arrivals, filtered, at - 1, later_one, odds)
            one = _pick(odds, luck)
            _given(arrivals, filtered, at - 1, later_other, odds)
            other = _pick(odds, luck)
        starts[row + 1] = end
