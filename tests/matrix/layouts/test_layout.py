from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from linsep.losses.likelihood import padded
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import Rows, weighted_rows
from linsep.matrix.layouts.converting import fastest_layout, specialised, stacked, to_sparse
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Selection, all_rows
from linsep.matrix.layouts.packed import Packed
from linsep.matrix.layouts.scoring import score_rows
from linsep.matrix.layouts.sparse import Sparse
from linsep.matrix.stats import gram
from linsep.matrix.stats.finite import all_finite, locate
from linsep.matrix.stats.moments import column_moments
from linsep.matrix.stats.profile import profile_columns
from linsep.matrix.stats.proportional import distinct_columns

LAYOUTS = {
    "float64": Dense.of,
    "float32": lambda X: Dense.of(X.astype(np.float32)),
    "uint8": lambda X: Dense.of(X.astype(np.uint8)),
    "csr": lambda X: Sparse.from_scipy(scipy.sparse.csr_array(X)),
    "csr with a unit": lambda X: to_sparse(Dense.of(X * 4), threads=1)._replace(unit=0.25),
    "compact csr": lambda X: to_sparse(Dense.of(X.astype(np.uint8)), threads=2),
}
rng = np.random.default_rng(0)
X = 1.0 * rng.integers(0, 200, (103, 37)) * (rng.random((103, 37)) < 0.3)
X[5], X[:, 7] = 0, 0
ROWS = np.flatnonzero(rng.random(103) < 0.7).astype(np.uint32)
WITH_ONES = np.c_[X, np.ones(len(X))][ROWS]


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return LAYOUTS[request.param](X)


@pytest.mark.parametrize(("n_scores", "dtype"), [(1, "f8"), (3, "f8"), (10, "f4"), (45, "f8")])
def test_products(layout, n_scores, dtype):
    weights = padded(np.random.default_rng(1).random((38, n_scores))).astype(dtype)
    tolerance = 1e-5 if dtype == "f4" else 1e-13
    scores = layout.multiply(ROWS, weights)
    assert_allclose(scores, WITH_ONES @ weights, rtol=tolerance)
    for power in (1, 2):
        total = np.ones_like(weights)
        layout.add_transposed(ROWS, scores, total, squared=power == 2)
        assert_allclose(total, 1 + WITH_ONES.T**power @ scores, rtol=tolerance)


@pytest.mark.parametrize("n_scores", [1, 3, 6, 21])
def test_scores_are_summed_in_column_order(layout, n_scores):
    weights = np.random.default_rng(2).normal(size=(n_scores, 38))
    terms = np.c_[np.ones(len(X)), X][:, None, :] * weights
    scores = score_rows(layout, weights[:, 1:], weights[:, 0], threads=2)
    assert_array_equal(scores, terms.cumsum(axis=2)[:, :, -1])


@pytest.mark.parametrize("non_zeros", [0, 1000], ids=["pairs", "blas"])
def test_gram(layout, non_zeros):
    columns, weights = np.array([0, 3, 7, 20, 36]), np.linspace(0, 1, len(ROWS))
    result = np.zeros((6, 6))
    samples = [Rows(layout, ROWS[part], weights[part]) for part in (slice(9), slice(9, None))]
    gram.add_gram(samples, Selection.of(columns, 37), non_zeros, result)
    chosen = WITH_ONES[:, [-1, *columns]]
    assert_allclose(result, np.triu(chosen.T * weights @ chosen))


def test_take_and_shift(layout):
    origin = np.arange(37.0) % 3 * 100
    taken = layout.shifted(origin).subset(ROWS).as_array()
    assert_array_equal(scipy.sparse.csr_array(taken).toarray(), X[ROWS] - origin)


def test_profile_is_right_and_has_the_same_bits_in_every_layout(layout):
    weights = np.linspace(1, 2, len(X))
    profile = profile_columns(Blocks([Rows(layout, ROWS, weights[ROWS])]), 37)
    assert_allclose(profile.mean, np.average(X[ROWS], axis=0, weights=weights[ROWS]))
    assert_allclose(profile.std**2, np.cov(X[ROWS].T, aweights=weights[ROWS], ddof=0).diagonal())
    assert_array_equal([profile.low, profile.high], [X[ROWS].min(axis=0), X[ROWS].max(axis=0)])
    assert_array_equal(
        profile, profile_columns(Blocks([Rows(Dense.of(X), ROWS, weights[ROWS])]), 37)
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_statistics_of_blocks_add_up(layout, threads):
    weights, cuts = np.linspace(1, 2, len(X)), [0, 1, 40, 41, 90, 103]
    sections = [(layout.section(*ends), weights[slice(*ends)]) for ends in pairwise(cuts)]
    blocks = Blocks([Rows(each, all_rows(each), own) for each, own in sections], threads)
    mean, variance = np.average(X, 0, weights), np.cov(X.T, aweights=weights, ddof=0).diagonal()
    assert_allclose(column_moments(blocks, 37), [mean, variance**0.5])
    assert_allclose(profile_columns(blocks, 37)[:4], [mean, variance**0.5, X.min(0), X.max(0)])


def test_sections_and_columns_stack_up_again(layout):
    columns = np.array([0, 7, 8, 36])
    narrow = layout.with_columns(Selection.of(columns, 37))
    whole = stacked([narrow.section(0, 6), Dense.of(X[6:9, columns]), narrow.section(9, 103)])
    assert_array_equal(scipy.sparse.csr_array(whole.as_array()).toarray(), X[:, columns])


@pytest.mark.parametrize(
    ("stray", "dtype"), [(0, "u1"), (0.3, "f8"), (-1, "f8"), (256 / 255, "f8")]
)
def test_multiples_of_one_step_are_kept_in_bytes(stray, dtype):
    pixels = np.tile(np.minimum(X + 56 * (X > 0), 255) / 255, (200, 1))
    pixels[1, 1] = stray
    compact = fastest_layout(Dense.of(pixels), 0.4, threads=2, is_exact=False)
    assert compact.values.dtype == dtype
    assert_allclose(compact.as_array().toarray(), pixels, rtol=1e-15)
    assert_array_equal(fastest_layout(Dense.of(pixels), 0.4, 2).as_array().toarray(), pixels)


def test_profile_keeps_the_spread_of_timestamps():
    layout = Dense.of(1.7e9 + np.array([[0.0], [1], [0], [1]]))
    assert profile_columns(weighted_rows(layout), 1).std == 0.5


@pytest.mark.parametrize("name", ["float64", "float32", "csr"])
@pytest.mark.parametrize(("row", "column"), [(0, 0), (50, 3), (102, 36)])
def test_finds_what_is_not_finite(name, row, column):
    bad = X.copy()
    bad[row, column] = -np.inf
    layout = LAYOUTS[name](bad)
    assert all_finite(LAYOUTS[name](X), 2)
    assert not all_finite(layout, 2)
    assert locate(layout, np.isinf(layout.values)) == (row, column, -np.inf)


def test_merged_columns_give_back_the_matrix():
    wide = np.c_[X, 2 * X[:, :5], np.eye(103)[:, [1, 1, 2]] * [3, 7, 1]]
    layout = LAYOUTS["csr"](wide)
    halves = [weighted_rows(layout.section(*ends)).items[0] for ends in ((0, 50), (50, 103))]
    kept, columns = distinct_columns(Blocks(halves, threads=2), 45)
    merged = layout.with_columns(Selection.of(kept, 45))
    assert merged.n_columns == 36 + 2
    stored = np.c_[merged.to_scipy().toarray(), np.ones(103)]
    assert_allclose(columns.feature_sums(stored.T)[:-1].T, wide)


@pytest.mark.parametrize("is_packed", [False, True])
def test_rows_of_ones(is_packed):
    rng = np.random.default_rng(0)
    bits = (rng.random((2000, 9)) < 0.3).repeat(3, axis=1)
    packed = specialised(LAYOUTS["compact csr"](bits), for_one_score=True)
    assert isinstance(packed, Packed)
    packed = packed if is_packed else packed.plain
    weights, total = rng.normal(size=(28, 1)), np.zeros((28, 1))
    with_ones, scores = np.c_[bits, np.ones(2000)][ROWS], packed.multiply(ROWS, weights)
    packed.add_transposed(ROWS, scores, total)
    assert_allclose(scores, with_ones @ weights)
    assert_allclose(total, with_ones.T @ scores)
