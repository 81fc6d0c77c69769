"""The exact method: the widest margin on a few rows, adding those that it gets wrong.

By Lawson and Hanson's reduction, the shortest weights that give every row a signed score of at
least 1 come from one non-negative least-squares problem. If that has no residual there are no such
weights, and its solution is a witness.
"""

import numpy as np
import scipy.linalg
from scipy.optimize import nnls

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.rows import spread_rows
from linsep.separable.proofs import Separator, TwoClasses, Witness, separator_along
from linsep.separable.witnesses import sharpened

_ROUNDS = 60
_MOST_VALUES = 5_000_000
# The intercept is a weight on this constant. A large one makes it all but free.
_CONSTANT = 100.0


def solve(
    data: TwoClasses, margins: Floats | None, in_own_units: bool
) -> Separator | Witness | None:
    """Start from the rows with the least `margins`. The widest margin depends on the units."""
    n_rows, batch = len(data.signs), 2 * min(data.layout.shape) + 50
    rows = spread_rows(n_rows, batch) if margins is None else np.argsort(margins)[:batch]
    rows = np.union1d(rows, [data.signs.argmin(), data.signs.argmax()]).astype(np.int64)
    direction: Floats = np.zeros(data.layout.shape[1])
    for _ in range(_ROUNDS):
        progress.report("Proving", None, f"{len(rows):,} rows near the boundary")
        if len(rows) * min(data.layout.shape[1], data.layout.values.size) > _MOST_VALUES:
            break
        try:
            weights, direction, residual = _widest_margin(data, rows, in_own_units)
        except RuntimeError:  # SciPy's cap on iterations
            break
        if residual < 1e-9 and not in_own_units and (witness := sharpened(data, weights)):
            return witness
        heights, support = data.project(direction), np.flatnonzero(weights)
        upper, lower = (heights[support][data.signs[support] == sign] for sign in (1, -1))
        if not (len(upper) and len(lower)):
            break
        margins = data.signs * (heights - (upper.min() + lower.max()) / 2)
        nearer = np.setdiff1d(np.flatnonzero(margins < (1 - 1e-7) * margins[support].min()), rows)
        if not len(nearer) or (margins.min() > 0 and not in_own_units):
            break
        kept = np.union1d(support, rows[np.argsort(margins[rows])[:batch]])
        rows = np.union1d(kept, nearer[np.argsort(margins[nearer])[:batch]])
    return separator_along(data, direction)


def _widest_margin(
    data: TwoClasses, rows: Integers, in_own_units: bool
) -> tuple[Floats, Floats, float]:
    """A weight for each row of the data, the plane's normal, and the least-squares residual."""
    values, columns = data.dense(rows)
    values -= np.median(values, axis=0)
    spread = np.abs(values).max(axis=0, initial=0)
    spread = np.full(len(spread), spread.max(initial=0)) if in_own_units else spread
    values /= np.where(spread > 0, spread, 1)
    signs = data.signs[rows]
    system = np.vstack([values.T * signs, _CONSTANT * signs, np.ones(len(rows))])
    found, residual = nnls(
        system, np.eye(1, len(system), len(system) - 1)[0], maxiter=10 * len(rows)
    )

    # The rows in use lie on the margin. Solving for that is more accurate than their weighted sum.
    used = np.flatnonzero(found)
    differences, rises = values[used[1:]] - values[used[0]], signs[used[1:]] - signs[used[0]]
    normal = scipy.linalg.lstsq(differences, rises, cond=1e-16)[0] if differences.size else 0
    weights, direction = np.zeros(len(data.signs)), np.zeros(data.layout.shape[1])
    weights[rows], direction[columns] = found, normal / np.where(spread > 0, spread, np.inf)
    return weights, direction, residual
