"""The certificate's Q: probabilities near the model's, moved by the curvature times some change.

Such a move keeps each row's sum at 1. It takes from a label a share of its probability that is no
more than the spread of the row's change, so small changes keep every probability above 0.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from linsep.arrays import Floats
from linsep.losses.likelihood import Block, Likelihood, padded
from linsep.matrix.array_api import namespace, tiled, to_host
from linsep.matrix.blocks.memory import Blocks
from linsep.optimize.certificate.dual_sums import DualSums


class _Move(NamedTuple):
    """A change in one block's `row_weights * (Q - Y)`. The first is from 0 to the residuals."""

    residuals: Floats
    totals: Floats  # of each column of those
    size: float  # the loss for the first, and for the others Pearson's chi-square
    drop: float  # the largest share of its probability that a label could lose


class DualPoint:
    """All that the bound needs of it: `sums` of its residuals, and its `divergence` from P."""

    def __init__(self, sums: DualSums, weights: Floats, has_intercept: bool) -> None:
        self.sums, blocks = sums, sums.likelihood.blocks
        self._starts = blocks.map(_start, sums.scores, weights)
        self._distance = self._drop = 0.0
        self._hessian = blocks.total(_intercept_hessian, self._starts) if has_intercept else None
        totals, losses, _ = zip(*self._starts.using(1).gather(_facts), strict=True)
        self.loss: float = sum(losses)
        self._add(self._starts, np.sum(totals, axis=0))

    @property
    def divergence(self) -> float:
        """KL is at most this much of chi-square, whose roots add up over the moves at worst."""
        return self._distance**2 * (1 + self._drop) / 2

    def move(self, likelihood: Likelihood, step: Floats) -> None:
        """Along a step in the weights of `likelihood`, which has the same rows."""
        moves = likelihood.blocks.map(_move, self._starts, step, (1 - self._drop) / 4)
        totals, sizes, drops = zip(*moves.using(1).gather(_facts), strict=True)
        self._distance, self._drop = self._distance + math.sqrt(sum(sizes)), self._drop + max(drops)
        self._add(moves, self.sums.gradient[-1] + sum(totals))

    def _add(self, moves: Blocks[_Move], totals: Floats) -> None:
        """With them goes a move of the intercepts that brings each class's total to 0."""
        shift = None if self._hessian is None else self._refit(self._hessian, totals)
        self.sums.add(_residuals, self._starts, moves, shift)

    def _refit(self, hessian: Floats, totals: Floats) -> Floats:
        # The damping is for shifts that change nothing, or only probabilities of next to 0.
        scales = 1 / np.sqrt(hessian.diagonal() + 1e-300)
        matrix = hessian * scales * scales[:, None] + 1e-10 * np.eye(len(scales))
        shift = -scales * dposv(matrix, scales * totals[: len(scales)])[1]
        shift -= shift.mean() * (len(shift) > 1)
        drop = float(max(shift.max(), 0) - min(shift.min(), 0))
        if drop > (room := (1 - self._drop) / 2):
            shift, drop = shift * (room / drop), room
        self._distance += math.sqrt(max(shift @ hessian @ shift, 0))
        self._drop += drop
        return padded(shift[None])


def _start(block: Block, scores_of: Callable[[Block, Floats], Floats], weights: Floats) -> _Move:
    scores = scores_of(block, weights)
    loss, residuals = block.loss.evaluate(scores, scores, 0.0)
    return _Move(residuals, _totals(residuals), loss, 0.0)


def _move(block: Block, start: _Move, step: Floats, limit: float) -> _Move:
    """Labels that are all but impossible can get any change, so it is clipped."""
    xp, residuals = namespace(start.residuals), start.residuals
    change = xp.clip(block.log_odds(step), -limit, limit)
    drop = 2 * float(xp.max(xp.where(residuals == 0, 0.0, abs(change))))
    _, chi_square = block.loss.derivatives(residuals, change)
    block.loss.apply_curvature(residuals, change)
    return _Move(change, _totals(change), max(chi_square, 0.0), drop)


def _totals(residuals: Floats) -> Floats:
    return to_host(namespace(residuals).ones_like(residuals[:, 0]) @ residuals)


def _facts(move: _Move) -> tuple[Floats, float, float]:
    return move[1:]


def _intercept_hessian(block: Block, start: _Move) -> Floats:
    return block.hessian(start.residuals, np.arange(0))


def _residuals(block: Block, start: _Move, move: _Move, shift: Floats | None) -> Floats:
    if shift is None:
        return move.residuals
    change = tiled(move.residuals, shift, len(block.rows))
    block.loss.apply_curvature(start.residuals, change)
    change += move.residuals
    return change
