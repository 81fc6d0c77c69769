"""Flat views of data with many columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from linsep.arrays import Floats, Integers
from linsep.encoding.expansion import ExpandedEncoding, plain_encoding
from linsep.encoding.features import Features
from linsep.matrix.blocks.rows import weighted_rows
from linsep.matrix.layouts.converting import as_dense
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.profile import profile_columns
from linsep.messages import Message


class View(NamedTuple):
    """A plane through the data. Its point (u, v) is `origin + u * steps[0] + v * steps[1]`."""

    points: Floats
    origin: Floats
    steps: Floats
    axis_names: tuple[str, str]
    expand: Callable[[Layout], Layout] | None = None  # from these columns to a model's features


class Centred:
    """`(X - mean) / divisors`. Sparse data stays sparse."""

    def __init__(self, layout: Layout, is_standardised: bool) -> None:
        if not layout.shape[1]:
            raise ValueError(
                Message("There are no features to draw. Has `min_count` dropped them all?")
            )
        profile = profile_columns(weighted_rows(layout), layout.shape[1])
        self.mean, self.n_varying = profile.mean, int((profile.std > 0).sum())
        self.divisors = np.where(is_standardised & (profile.std > 0), profile.std, 1.0)
        self._factors = (profile.std > 0) / self.divisors
        # Subtracting after a product loses the spread of a column that lies far from zero.
        origin = self.mean * (abs(self.mean) > 1e3 * profile.std)
        self._values = (layout.shifted(origin) if origin.any() else layout).as_array()
        self._rest = self.mean - origin
        if scipy.sparse.issparse(self._values):
            self._rest = np.asarray(self._values.mean(axis=0))

    def times(self, direction: Floats) -> Floats:
        scaled = direction * self._factors
        return self._values @ scaled - self._rest @ scaled

    def main_directions(self, count: int, across: Floats | None = None) -> Floats:
        """The directions of most variance, at right angles to the unit vector `across` if given."""
        size = len(self.mean)
        across = np.zeros(size) if across is None else across

        def covariance_times(direction: Floats) -> Floats:
            heights = self.times(direction.ravel() - across * (across @ direction.ravel()))
            product = (heights @ self._values - heights.sum() * self._rest) * self._factors
            return product - across * (across @ product)

        start = np.random.default_rng(0).normal(size=size)
        if size <= 20:
            vectors = np.linalg.eigh(np.array([covariance_times(each) for each in np.eye(size)]))[1]
        elif covariance_times(start).any():
            operator = LinearOperator((size, size), covariance_times, dtype=np.float64)
            vectors = eigsh(operator, count, v0=start, tol=1e-8)[1]
        else:
            vectors = np.zeros((size, count))
        directions = np.vstack([vectors.T[::-1], np.zeros((count, size))])[:count]
        # Where nothing else varies, the solver can return any direction, `across` included.
        directions -= np.outer(directions @ across, across)
        # The sign is arbitrary, so fix it to make pictures repeatable.
        largest = directions[np.arange(count), np.abs(directions).argmax(axis=1)]
        return directions * np.where(largest < 0, -1, 1)[:, None]


def pca_view(layout: Layout) -> View:
    centred = Centred(layout, is_standardised=True)
    directions = centred.main_directions(2)
    points = np.column_stack([centred.times(each) for each in directions])
    shares = points.var(axis=0) / max(centred.n_varying, 1)
    points *= shares > 1e-20  # not rounding noise, blown up to fill the axes
    first, second = (
        f"Component {at + 1} ({share:.2%} of the variance)" for at, share in enumerate(shares)
    )
    return View(points, centred.mean, directions * centred.divisors, (first, second))


def boundary_view(layout: Layout, normal: Floats, intercept: float) -> View:
    """Distance from a plane, against the main direction along it. No point changes sides."""
    centred, length = Centred(layout, is_standardised=False), float(np.linalg.norm(normal))
    unit = normal / length
    (along,) = centred.main_directions(1, across=unit)
    mean_distance = centred.mean @ unit + intercept / length
    points = np.c_[centred.times(along), centred.times(unit) + mean_distance]
    names = "Main direction along the boundary", "Distance from the boundary"
    return View(points, centred.mean - mean_distance * unit, np.array([along, unit]), names)


def own_view(features: Features, layout: Layout, labels: Integers) -> View | None:
    """Two columns themselves; or one, with each class at a height of its own.

    Those that `knots` and `degree` make from them do not count.
    """
    plain = plain_encoding(features.encoding)
    if not 0 < (n_columns := len(plain.features())) <= 2:
        return None
    points, names = as_dense(layout.as_array()[:, :n_columns]), features.names[:n_columns].tolist()
    expand = features.encoding.expand if isinstance(features.encoding, ExpandedEncoding) else None
    if n_columns == 2:
        return View(points, np.zeros(2), np.eye(2), (names[0], names[1]), expand)
    return View(np.c_[points, labels], np.zeros(1), np.eye(2, 1), (names[0], "Class"), expand)
