"""Solves for the Newton step by preconditioned conjugate gradients."""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.arithmetic import add_multiple, in_precision, scale_and_add
from linsep.matrix.jit.aligned import aligned_zeros
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.preconditioner import Inverse


class Solved(NamedTuple):
    step: Floats
    products: int
    gap: float  # the preconditioner's, for what is left


def conjugate_gradient(
    hessian: Hessian,
    preconditioner: Inverse,
    gradient: Floats,
    reduction: float,
    enough_gap: float,
    most_products: int,
) -> Solved:
    """Stop once the decrement has shrunk by `reduction`, or less than `enough_gap` is left."""
    threads = hessian.threads
    residual = in_precision(gradient, hessian.dtype, -1.0, threads)
    solution = aligned_zeros(gradient.shape, hessian.dtype)
    search, decrement, gap = preconditioner.apply(_consistent(residual, hessian))
    target, products = reduction * decrement, 0
    while products < most_products:
        product, curvature = hessian.times(search)
        products += 1
        if not (curvature > 0 and decrement > 0):  # only rounding is left
            break
        add_multiple(solution, decrement / curvature, search, threads)
        add_multiple(residual, -decrement / curvature, product, threads)
        left = preconditioner.apply(_consistent(residual, hessian), product)
        if (gap := left.gap) <= enough_gap or left.decrement <= target:
            break
        scale_and_add(search, left.decrement / decrement, left.step, threads)
        decrement = left.decrement
        del product, left  # before the next are made
    return Solved(solution, products, gap)


def _consistent(residual: Floats, hessian: Hessian) -> Floats:
    """Rounding leaves a part that all classes share, which no step could remove."""
    is_solved_far = hessian.dtype == np.float64
    return hessian.objective.penalty.remove_shared_part(residual) if is_solved_far else residual
