import numpy as np
import pytest
from numpy.testing import assert_allclose

from linsep import MaxEnt


@pytest.mark.parametrize("huge", [999_999_999, 1e11, 3e38, 1e100])
@pytest.mark.parametrize("alpha", [0, 1, 100])
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_classes"), [(100, 2, 2), (30_000, 70, 2), (12_000, 70, 3)]
)
def test_one_huge_value_passes_for_neither_convergence_nor_separation(
    n_rows, n_columns, n_classes, alpha, huge
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    y = (X[:, :n_classes] + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    clean = MaxEnt(alpha=alpha).fit(X[1:], y[1:])
    X[0, 0], y[0] = huge, 0  # the weights that suit the other rows make this one certain
    assert_allclose(MaxEnt(alpha=alpha).fit(X, y).objective_, clean.objective_, rtol=1e-6)
