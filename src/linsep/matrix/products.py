"""The products of columns up to a degree, in the order x0², x0·x1, x1², x0³ and so on."""

import math
from itertools import combinations_with_replacement

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import kernel


def count_products(n_columns: int, degree: int) -> int:
    return math.comb(n_columns + degree, n_columns) - n_columns - 1


def products_of(n_columns: int, degree: int) -> list[tuple[int, ...]]:
    """The factors of each."""
    degrees, columns = range(2, degree + 1 if n_columns else 0), range(n_columns)
    return [each for power in degrees for each in combinations_with_replacement(columns, power)]


def product_pairs(n_columns: int, degree: int) -> Integers:
    """Each as two earlier columns of a table in which the products follow their factors."""
    products = products_of(n_columns, degree)
    places = {each: at for at, each in enumerate([*zip(range(n_columns)), *products])}
    return np.array([(each[0], places[each[1:]]) for each in products], np.uint32).reshape(-1, 2)


@kernel
def multiply_out(table: Floats, pairs: Integers) -> None:
    """Fill in its last columns."""
    first = table.shape[1] - len(pairs)
    for row in range(len(table)):
        for at in range(len(pairs)):
            table[row, first + at] = table[row, pairs[at, 0]] * table[row, pairs[at, 1]]
