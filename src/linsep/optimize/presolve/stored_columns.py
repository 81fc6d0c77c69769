"""Restates the data in columns that are fewer and better behaved, with the same minimum."""

from dataclasses import dataclass

import numpy as np

from linsep.arrays import Floats
from linsep.losses.likelihood import Likelihood
from linsep.matrix.layouts import compensated
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import all_rows
from linsep.matrix.stats.moments import Moments
from linsep.matrix.stats.proportional import distinct_columns

_WEIGHTS_WORTH_MERGING = 20_000
# A column is centred if its mean is so many deviations from 0. A sparse one needs a copy for it.
_FAR, _FAR_IF_SPARSE = 1, 16


@dataclass(frozen=True)
class Presolved:
    """The stored columns: as they are for the certificate, and centred for the solvers."""

    columns: ColumnMap  # from them to the features
    likelihood: Likelihood
    moments: Moments
    centred: Likelihood
    origin: Floats  # for each row of weights

    def to_centred(self, weights: Floats) -> Floats:
        """In place: weights that give the same scores on the centred columns."""
        if self.origin.any():
            weights[-1] += self.origin @ weights
        return weights

    def intercepts(self, centred: Floats) -> Floats:
        """For the columns as they are."""
        if not len(far := np.flatnonzero(self.origin)):
            return centred[-1]
        origin, weights = -self.origin[None, far], centred[np.append(far, -1)]
        if (abs(origin) @ abs(weights[:-1])).max() < 1e4:
            return weights[-1] + origin[0] @ weights[:-1]
        # Huge terms can all but cancel, and their rounding would shift every score.
        return compensated.multiply(row := Dense.of(origin), all_rows(row), weights).sum(axis=0)[0]


def presolve(
    likelihood: Likelihood,
    columns: ColumnMap | None,
    has_intercept: bool,
    expands: bool,
    merges: bool,
) -> Presolved:
    """`expands` stores what `columns` would map, and `merges` stores multiples of a column once."""
    if columns is not None and (expands or not has_intercept):
        expand = columns.expand
        likelihood, columns = likelihood.with_layouts(lambda block: expand(block.layout)), None
    columns, moments = columns or ColumnMap.identity(likelihood.n_columns), likelihood.moments
    is_wide = likelihood.n_columns * likelihood.n_scores >= _WEIGHTS_WORTH_MERGING
    if likelihood.sparse_share == 1 and is_wide and merges:
        kept, merging = distinct_columns(likelihood.blocks, likelihood.n_columns)
        likelihood, columns = likelihood.with_columns(kept), columns.through(merging)
        moments = Moments(moments.mean[kept], moments.std[kept])
    origin = np.append(_origin(moments, likelihood.is_sparse) * has_intercept, 0)
    centred = likelihood
    if origin.any():
        centred = likelihood.with_layouts(lambda block, by: block.layout.shifted(by), origin[:-1])
    return Presolved(columns, likelihood, moments, centred, origin)


def _origin(moments: Moments, is_sparse: bool) -> Floats:
    """A timestamp's curvature would drown in its square. A mean that outliers set is no help."""
    mean, std = moments
    limits = np.maximum(_FAR_IF_SPARSE * std, 1) if is_sparse else _FAR * std
    far = np.flatnonzero(abs(mean) > limits)
    # With no more digits than it needs, it is a value that the column's own type can hold.
    grid = np.ldexp(std[far] > 0, np.frexp(std[far])[1] - 2, dtype=float)
    grid = np.maximum(grid, np.spacing(abs(mean[far])))
    origin = np.zeros(len(mean))
    origin[far] = (mean[far] / grid).round() * grid
    return origin
