import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from linsep import MaxEnt


@pytest.mark.parametrize("n_separated", [0, 1, 100])
@pytest.mark.parametrize("is_hidden_in_a_sum", [False, True])
def test_a_few_separated_rows_among_many(n_separated, is_hidden_in_a_sum):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 30))
    y = X[:, 1] + rng.logistic(size=len(X)) > 0
    X[:, 0] = X[:, 5] + X[:, 6] if is_hidden_in_a_sum else 1
    X[np.flatnonzero(y)[:n_separated], 0] -= 1
    if n_separated:
        with pytest.warns(ConvergenceWarning, match="No finite optimum.*'x0'"):
            assert not MaxEnt(alpha=0).fit(X, y).converged_
    else:
        assert MaxEnt(alpha=0).fit(X, y).converged_


@pytest.mark.parametrize("seed", [213, 374, 514])
def test_a_narrowly_separated_class_among_mixed_ones(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(1000, 4)), rng.integers(1, 5, 1000)
    y[X[:, 0] + X[:, 1] > 1] = 0
    with pytest.warns(ConvergenceWarning, match="No finite optimum.*'x0'"):
        assert not MaxEnt(alpha=0).fit(X, y).converged_
