"""Draws points labelled by a random plane, inside kernels."""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.limits import check_made_features
from linsep.matrix.jit.aligned import unshared_zeros
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.randomness import scramble, uniform
from linsep.matrix.products import count_products, multiply_out, product_pairs


class Draw(NamedTuple):
    """Room for one run's data: its training rows, and then its test rows."""

    points: Floats
    labels: Integers
    noise: float
    equations: Floats  # scratch space, whose last column ends up as the plane's normal
    generator: Integers
    products: Integers  # the pairs of columns that make the points' further ones

    @classmethod
    def empty(cls, n_rows: int, dims: int, noise: float, degree: int = 1) -> "Draw":
        check_made_features(count_products(dims, degree))
        products = product_pairs(dims, degree)
        points, labels = np.empty((n_rows, dims + len(products))), np.empty(n_rows, np.int32)
        return cls(
            points,
            labels,
            float(noise),
            unshared_zeros((dims, dims + 1)),
            unshared_zeros(1, np.uint64),
            products,
        )


@kernel
def draw_points(draw: Draw, seed: np.uint64) -> None:
    points, labels, noise, equations, generator, products = draw
    generator[0] = scramble(~seed)  # far from the learner's own draws, which start at the seed
    dims = len(equations)
    # The plane through some points is the `normal` for which `point @ normal = 1` at each.
    for row in range(dims):
        for column in range(dims):
            equations[row, column] = 2 * uniform(generator) - 1
        equations[row, dims] = 1
    _solve(equations)
    is_origin_positive = uniform(generator) < 0.5

    for row in range(len(points)):
        height = 0.0
        for column in range(dims):
            points[row, column] = 2 * uniform(generator) - 1
            height += points[row, column] * equations[column, dims]
        is_flipped = uniform(generator) < noise
        labels[row] = (height > 1) ^ is_origin_positive ^ is_flipped
    multiply_out(points, products)


@inline
def _solve(equations: Floats) -> None:
    """Gauss-Jordan elimination. The last column becomes the solution."""
    size = len(equations)
    for step in range(size):
        best = step
        for row in range(step, size):
            if abs(equations[row, step]) > abs(equations[best, step]):
                best = row
        pivot = equations[best, step]
        for column in range(step, size + 1):
            scaled = equations[best, column] / pivot
            equations[best, column] = equations[step, column]
            equations[step, column] = scaled
        for row in range(size):
            factor = equations[row, step] if row != step else 0.0
            for column in range(step, size + 1):
                equations[row, column] -= factor * equations[step, column]
