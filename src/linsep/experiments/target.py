"""`RandomTarget`."""

from dataclasses import dataclass

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.checks import check_count, check_number
from linsep.online.targets import Draw, draw_points


@dataclass(frozen=True)
class RandomTarget:
    """Data for `trials` that is new in each run.

    Points are uniform in [-1, 1], and are labelled -1 or 1 by a plane through `dims` random points.

    Parameters
    ----------
    rows : int
        Training rows.
    dims : int, default 2
    noise : float, default 0.0
        The chance that a label is flipped, in test rows too.
    test_rows : int, default 1000
        Further points from the same plane, on which each run's test error is measured.

    Examples
    --------
    >>> X, y, X_test, y_test = RandomTarget(10).sample(seed=0)
    >>> X.shape, X_test.shape
    ((10, 2), (1000, 2))
    """

    rows: int
    dims: int = 2
    noise: float = 0.0
    test_rows: int = 1000

    def __post_init__(self) -> None:
        for name in ("rows", "dims", "test_rows"):
            check_count(name, getattr(self, name), least=1)
        check_number("noise", self.noise, least=0, most=1)

    def sample(self, seed: int) -> tuple[Floats, Integers, Floats, Integers]:
        """The training and test data of the run that has this seed."""
        check_count("seed", seed, least=0)
        draw = Draw.empty(self.rows + self.test_rows, self.dims, self.noise)
        draw_points(draw, np.uint64(seed))
        X, y = draw.points, 2 * draw.labels.astype(np.int64) - 1
        return X[: self.rows], y[: self.rows], X[self.rows :], y[self.rows :]
