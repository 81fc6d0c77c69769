"""Coordinate descent on each class's own block of the Hessian, plus the L1 penalty.

The blocks come from rows that are drawn by their curvature. They are held as Gram matrices or as
those rows' columns, whichever is quicker.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.blocks.rows import Rows
from linsep.matrix.blocks.threads import run_all, run_each, useful_threads
from linsep.matrix.layouts.layout import Selection
from linsep.matrix.stats.column_copy import column_copy, mean_length
from linsep.matrix.stats.gram import add_gram, gram_row_cost
from linsep.optimize.newton import budget
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.proximal.sweeps import Columns, Diagonals, Grams, sweep_columns, sweep_grams
from linsep.optimize.proximal.working_set import Coordinates

_FEWEST_ROWS, _MOST_SWEEPS = 500, 12
_USUAL_SWEEPS = 40  # over all the uses of one set of blocks
_MOST_GRAM_ENTRIES = 50_000_000


class _Held(NamedTuple):
    blocks: Any
    sums: Floats  # of each coordinate's column, by the rows' weights
    squares: Floats
    costs: Floats  # of a sweep over each class, in rough nanoseconds


class CoordinateDescent:
    def __init__(
        self, hessian: Hessian, moving: Coordinates, damping: float, floor: Floats
    ) -> None:
        """`damping` adds that share to the diagonal, whose least value is `floor`."""
        likelihood, penalty = hessian.objective.likelihood, hessian.objective.penalty
        sizes, firsts = np.diff(moving.starts), moving.starts[:-1]
        is_centred = np.repeat(penalty.free[-1, : len(sizes)], sizes)

        def centred(sums: Floats, squares: Floats) -> tuple[Floats, Floats, Floats]:
            totals = np.repeat(np.maximum(squares[firsts], 1e-300), sizes)
            means = is_centred * sums / totals
            return means, totals, np.maximum(squares - means * sums, 1e-6 * squares)

        sums, squares = (moving.of(each).astype(np.float64) for each in hessian.moments())
        self._held = held = _held_blocks(hessian, moving, squares[firsts])
        (*_, exact), (means, totals, sampled) = centred(sums, squares), centred(*held[1:3])
        self.ridge = np.maximum(damping * exact, floor - exact)
        # Columns that few drawn rows have can seem collinear, or be missing. That shows here.
        doubt = exact * np.minimum(abs(1 - sampled / (exact + 1e-300)), 1) ** 2
        extra = self.ridge + doubt + penalty.l2[moving.rows] + 1e-6 * held.squares + 1e-300
        self.diagonal = sampled + extra
        self.diagonal[firsts] = np.where(is_centred[firsts], totals[firsts], 1e300)
        self._diagonals = Diagonals(moving.starts, means, totals, self.diagonal, extra)

        # The sweeps cost about as much as a product with the true Hessian.
        cost = held.costs.sum()
        self._n_sweeps = 2 * int(
            np.clip(budget.product_cost(likelihood) / cost, 2, _MOST_SWEEPS) / 2
        )
        threads = min(useful_threads(int(cost * self._n_sweeps) // 2, hessian.threads), len(sizes))
        cuts = np.cumsum(held.costs).searchsorted(cost * np.arange(1, threads) / threads).tolist()
        self._shares = list(zip([0, *cuts], [*cuts, len(sizes)], strict=True))

    def minimise(self, weights: Floats, slopes: Floats, l1: Floats) -> Floats:
        """Some sweeps from these weights, at which the smooth part has these slopes."""
        target, blocks = weights.copy(), self._held.blocks
        sweep: Any = sweep_grams if isinstance(blocks, Grams) else sweep_columns
        job = self._diagonals, weights, slopes, l1, target
        run_each(lambda share: sweep(*share, self._n_sweeps, job, blocks), self._shares)
        return target


def _held_blocks(hessian: Hessian, moving: Coordinates, class_totals: Floats) -> _Held:
    sizes, n_columns = np.diff(moving.starts), hessian.objective.likelihood.n_columns
    # With one score the sweeps are most of the work, and otherwise the products are.
    n_rows = np.maximum((4 if len(sizes) == 1 else 16) * sizes, _FEWEST_ROWS)
    samples, columns, width = hessian.samples(class_totals, n_rows, np.arange(n_columns))
    by_class = np.split(moving.rows, moving.starts[1:-1])
    chosen = [Selection.of(columns[rows[1:]], width) for rows in by_class]
    n_drawn = np.array([sum(len(each.rows) for each in own) for own in samples])
    lengths = list(map(mean_length, samples, chosen))
    making = n_drawn @ np.array(list(map(gram_row_cost, sizes, lengths)))
    by_grams, by_columns = sizes**2 / 6 + 10 * sizes, 1.2 * n_drawn * lengths + 15 * sizes
    is_gram_quicker = making + _USUAL_SWEEPS * by_grams.sum() < _USUAL_SWEEPS * by_columns.sum()
    if is_gram_quicker and sizes @ sizes < _MOST_GRAM_ENTRIES:
        return _Held(*_grams(samples, chosen, lengths, hessian), by_grams)
    copies = run_all(
        lambda at: column_copy(samples[at], chosen[at]), range(len(sizes)), hessian.threads
    )
    values, rows, counts, sums, squares = map(np.concatenate, zip(*copies, strict=True))
    starts, offsets = np.append(0, np.cumsum(counts)), np.append(0, np.cumsum(n_drawn))
    blocks = Columns(values, rows, starts.view(np.uint64), offsets, np.empty(offsets[-1]))
    return _Held(blocks, sums, squares, by_columns)


def _grams(
    samples: list[Sequence[Rows]], chosen: list[Selection], lengths: list[float], hessian: Hessian
) -> tuple[Grams, Floats, Floats]:
    sizes = np.array([len(each.columns) + 1 for each in chosen])
    offsets = np.append(0, np.cumsum(sizes**2))
    entries = np.zeros(offsets[-1], hessian.dtype)

    def fill(label: int) -> tuple[Floats, Floats]:
        gram = entries[offsets[label] : offsets[label + 1]].reshape(sizes[label], -1)
        add_gram(samples[label], chosen[label], lengths[label], gram)
        gram += np.triu(gram, 1).T
        return gram[0], gram.diagonal()

    moments = zip(*run_all(fill, range(len(sizes)), hessian.threads), strict=True)
    sums, squares = (np.concatenate(each, dtype=np.float64) for each in moments)
    return Grams(entries, offsets, np.empty(sizes.sum(), hessian.dtype)), sums, squares
