"""Arithmetic on whole sets of weights.

With millions of weights this costs as much as the passes over the data, so each function is one
pass on all threads. Sums are gathered in float64, a row at a time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.array_api import beside
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads
from linsep.matrix.jit.aligned import aligned_empty
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import Lanes, filled, lanes_for, load, multiply_add, store, total

_EIGHT = (0,) * 8


def over_rows(work: Callable[..., Any], like: Floats, threads: int, *args: Any) -> list[Any]:
    """Run the kernel `work(start, stop, *args)` on each thread's share of the rows."""
    threads = useful_threads(like.size, threads)
    if threads == 1:
        return [work(0, len(like), *args)]
    shares = split_evenly(len(like), threads)
    return run_each(lambda share: work(share.start, share.stop, *args), shares)


def _summed(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(map(sum, zip(*results, strict=True)))


def add_penalty(
    penalty: Floats, weights: Floats, gradient: Floats, threads: int
) -> tuple[float, float]:
    """`gradient += penalty * weights`. Returns the weights' products with that term and the sum."""
    arrays = penalty, weights, gradient
    return _summed(over_rows(_add_penalty, weights, threads, lanes_for(weights.shape[1]), *arrays))


def line_products(
    penalty: Floats, weights: Floats, gradient: Floats, direction: Floats, threads: int
) -> tuple[float, float, float]:
    """The penalty's slope and curvature along `direction`, and the gradient's slope."""
    arrays = penalty, weights, gradient, direction
    return _summed(
        over_rows(_line_products, weights, threads, lanes_for(weights.shape[1]), *arrays)
    )


def scale_and_add(target: Floats, factor: float, addend: Floats, threads: int) -> None:
    """`target = factor * target + addend`."""
    over_rows(_combine, target, threads, target, factor, addend, target)


def add_multiple(target: Floats, factor: float, addend: Floats, threads: int) -> None:
    """`target += factor * addend`."""
    over_rows(_combine, target, threads, addend, factor, target, target)


def copy_scaled(target: Floats, factor: float, source: Floats, threads: int) -> None:
    """`target = factor * source`, in the target's precision."""

    def copy(start: int, stop: int) -> None:
        target[start:stop] = source[start:stop]
        if factor != 1:
            target[start:stop] *= factor

    over_rows(copy, target, threads)


@kernel
def _add_penalty(
    start: int, stop: int, lanes: Lanes, penalty: Floats, weights: Floats, gradient: Floats
) -> tuple[float, float]:
    width = weights.shape[1]
    with_term = with_sum = 0.0
    for row in range(start, stop):
        terms = sums = filled(weights, 0.0, lanes)
        for position in range(row * width, (row + 1) * width, len(lanes)):
            weight = load(weights, position, lanes)
            term = weight * penalty[row]
            summed = load(gradient, position, lanes) + term
            store(gradient, position, summed)
            terms, sums = multiply_add(weight, term, terms), multiply_add(weight, summed, sums)
        with_term += total(terms)
        with_sum += total(sums)
    return with_term, with_sum


@kernel
def _line_products(
    start: int,
    stop: int,
    lanes: Lanes,
    penalty: Floats,
    weights: Floats,
    gradient: Floats,
    direction: Floats,
) -> tuple[float, float, float]:
    width = weights.shape[1]
    slopes = curvatures = descents = filled(weights, 0.0, lanes)
    for row in range(start, stop):
        for position in range(row * width, (row + 1) * width, len(lanes)):
            step = load(direction, position, lanes)
            slopes = multiply_add(step * penalty[row], load(weights, position, lanes), slopes)
            curvatures = multiply_add(step * penalty[row], step, curvatures)
            descents = multiply_add(step, load(gradient, position, lanes), descents)
    return total(slopes), total(curvatures), total(descents)


@kernel
def _combine(
    start: int, stop: int, scaled: Floats, factor: float, other: Floats, out: Floats
) -> None:
    position, stop = start * out.shape[1], stop * out.shape[1]
    while position + len(_EIGHT) <= stop:
        first, second = load(scaled, position, _EIGHT), load(other, position, _EIGHT)
        store(out, position, multiply_add(first, factor, second))
        position += len(_EIGHT)
    for rest in range(position, stop):
        store(out, rest, multiply_add(load(scaled, rest, (0,)), factor, load(other, rest, (0,))))


def in_precision(array: Floats, dtype: Any, factor: float = 1.0, threads: int = 1) -> Floats:
    if not isinstance(array, np.ndarray):  # it is on a device
        return beside(array, array * factor, np.dtype(dtype))
    if array.dtype == dtype and factor == 1:
        return array
    converted = aligned_empty(array.shape, dtype)
    copy_scaled(converted, factor, array, threads)
    return converted
