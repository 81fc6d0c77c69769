import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from linsep import Encoder, MaxEnt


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


def names_in_the_warning(model, X, y):
    with pytest.warns(ConvergenceWarning, match="No finite optimum") as caught:
        model.fit(X, y)
    assert model.gap_ == np.inf
    return [name for name in model.feature_names_ if repr(name) in str(caught[0].message)]


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_only_the_features_that_separate_are_named(seed, n_classes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 8)) * np.geomspace(1e-3, 1e3, 8)
    y = rng.integers(1, n_classes, 400)
    y[X[:, 2] / X[:, 2].std() + X[:, 6] / X[:, 6].std() > 0.5] = 0
    assert names_in_the_warning(MaxEnt(alpha=0), X, y) == ["x2", "x6"]


@pytest.mark.parametrize("solver", ["newton", "gis"])
def test_the_names_are_right_after_min_count(solver):
    rows = [["a", "b"], ["b"], ["a"], []] * 4 + [["a", "sure"]] * 3
    for at in range(10):
        rows[at] = [*rows[at], f"a rare word {at}"]
    y = ([0] * 4 + [1] * 4) * 2 + [1] * 3
    model = MaxEnt(alpha=0, solver=solver, encoder=Encoder(min_count=2))
    assert names_in_the_warning(model, rows, y) == ["sure"]
