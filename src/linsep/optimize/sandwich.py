"""The filling of the sandwich estimate: how the gradient varies between independent units."""

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Likelihood
from linsep.matrix.layouts.converting import as_dense


def gradient_spread(
    likelihood: Likelihood, weights: Floats, units: Integers, scores: list[int], rows: list[int]
) -> Floats:
    """The sum over the units of each one's gradient times itself, in those scores and rows.

    `units` numbers that of each of the likelihood's rows, from 0.
    """
    blocks, columns = likelihood.blocks.items, np.arange(likelihood.n_columns)
    cuts = np.cumsum([len(block.rows) for block in blocks])[:-1]
    last_blocks = np.zeros(units.max() + 1, np.int64)
    np.maximum.at(last_blocks, units, cuts.searchsorted(np.arange(len(units)), "right"))
    size = len(scores) * len(rows)
    # A unit's gradient is kept only until its last block.
    spread, open_codes, open_sums = np.zeros((size, size)), units[:0], np.zeros((0, size))
    for at, (block, codes) in enumerate(zip(blocks, np.split(units, cuts), strict=True)):
        own = block.log_odds(weights)
        residuals, values = block.loss.residuals(own, own, 0.0), block.values(columns)[:, rows]
        present, places = np.unique(np.append(codes, open_codes), return_inverse=True)
        where, shape = (places[: len(codes)], np.arange(len(codes))), (len(present), len(codes))
        parts = (
            scipy.sparse.csr_array((residuals[:, score], where), shape) @ values for score in scores
        )
        sums = np.hstack(list(map(as_dense, parts)))
        sums[places[len(codes) :]] += open_sums
        is_done = last_blocks[present] == at
        spread += sums[is_done].T @ sums[is_done]
        open_codes, open_sums = present[~is_done], sums[~is_done]
    return spread
