"""Solves for the Newton step by preconditioned conjugate gradients."""

from typing import NamedTuple

from linsep.arrays import Floats
from linsep.matrix.jit.aligned import aligned_zeros
from linsep.maxent.hessian import Hessian
from linsep.maxent.preconditioner import Inverse
from linsep.maxent.updates import add_multiple, in_precision, scale_and_add


class NewtonStep(NamedTuple):
    direction: Floats
    products: int
    is_solved: bool  # False if the products ran out first


def solve_newton_step(
    hessian: Hessian,
    preconditioner: Inverse,
    gradient: Floats,
    reduction: float,
    enough_gap: float,
    most_products: int,
) -> NewtonStep:
    """Stop once the residual has shrunk by `reduction`, or would leave less than `enough_gap`."""
    threads = hessian.threads
    residual = in_precision(gradient, hessian.dtype, -1.0, threads)
    solution = aligned_zeros(gradient.shape, hessian.dtype)
    search, size, *_ = preconditioner.apply(residual)
    target_size, products = reduction * size, 0
    while products < most_products:
        product, curvature = hessian.times(search)
        products += 1
        if not (curvature > 0 and size > 0):  # only rounding is left
            break
        add_multiple(solution, size / curvature, search, threads)
        add_multiple(residual, -size / curvature, product, threads)
        left = preconditioner.apply(residual, product)
        if left.size <= target_size or left.gap <= enough_gap:
            break
        scale_and_add(search, left.size / size, left.step, threads)
        size = left.size
        del product, left  # before the next are made
    return NewtonStep(solution, products, products < most_products)
