import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.vectors import exp, lanes_for, largest, load, padded_width, store, total


@kernel
def exponentiate(values, out, lanes):
    summed, top = 0.0, -np.inf
    for position in range(0, len(values), len(lanes)):
        vector = load(values, position, lanes)
        store(out, position, exp(vector))
        summed, top = summed + total(vector), max(top, largest(vector))
    return summed, top


def test_arithmetic_on_a_length_that_is_no_power_of_two():
    values = np.random.default_rng(0).uniform(-700, 700, 12_000)
    out = np.empty_like(values)
    assert_allclose(exponentiate(values, out, (0,) * 12), (values.sum(), values.max()))
    assert_allclose(out, np.exp(values), rtol=5e-16)


def test_exp_at_the_extremes():
    values, out = np.array([0, -800, -np.inf, np.nan] * 3), np.empty(12)
    exponentiate(values, out, (0,) * 12)
    assert_array_equal(out[:4], [1, 0, 0, np.nan])


def test_padding_keeps_the_lanes():
    for n_scores in range(1, 2000):
        assert padded_width(n_scores) >= n_scores
        assert lanes_for(padded_width(n_scores)) == lanes_for(n_scores)
