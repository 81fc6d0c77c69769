import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import statsmodels.api as sm
from numpy.testing import assert_allclose

from linsep import MaxEnt


def assert_as_without(X, y, n_independent, row_weights=None, atol=1e-6, **settings):
    """The probabilities of the independent columns alone, from the least standardised weights."""
    model = MaxEnt(alpha=0, **settings).fit(X, y, row_weights)
    X, row_weights = X.astype(float), np.ones(len(y)) if row_weights is None else row_weights
    A = sm.add_constant(X[:, :n_independent])
    peer = sm.GLM(y, A, sm.families.Binomial(), var_weights=row_weights).fit(tol=1e-12)
    assert_allclose(model.predict_proba(X)[:, 1], peer.predict(A), atol=atol)
    Z = (X - X.mean(axis=0)) / model.feature_std_
    scores = A @ peer.params
    least = np.linalg.lstsq(Z, scores - scores.mean(), rcond=1e-5)[0]
    assert_allclose(model.coef_[0] * model.feature_std_, least, atol=10 * atol)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(10))
def test_celsius_and_fahrenheit(seed, dtype):
    rng = np.random.default_rng(seed)
    celsius = rng.normal(15, 8, 300).round(1)
    y = (celsius - 15) / 5 + rng.logistic(size=300) > 0
    assert_as_without(np.c_[celsius, celsius * 1.8 + 32].astype(dtype), y, 1)


@pytest.mark.parametrize("solver", ["newton", "lbfgs", "gis", "iis"])
@pytest.mark.parametrize("has_weights", [False, True])
def test_a_category_beside_the_intercept(solver, has_weights):
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(2000), np.eye(4)[rng.choice(4, 2000, p=[0.7, 0.2, 0.07, 0.03])]]
    y = X @ [2, -1, 0, 1, -2] + rng.logistic(size=len(X)) > 0
    row_weights = rng.uniform(1e4, 1e6, len(y)) if has_weights else None
    assert_as_without(X, y, 4, row_weights, atol=1e-4, solver=solver, tol=1e-12)


def test_a_large_problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 40)) * np.geomspace(1e-3, 1e3, 40) + 5
    y = X[:, 20] + rng.logistic(size=len(X)) > 5
    assert_as_without(np.c_[X, X[:, 20:23].sum(axis=1), 3 * X[:, 0]], y, 40, atol=1e-3)


def test_more_columns_than_are_examined():
    rng = np.random.default_rng(0)
    shops = np.arange(2200).repeat(10)
    wins = rng.integers(1, 10, 2200)
    y = np.arange(len(shops)) % 10 < wins[shops]
    model = MaxEnt(alpha=0).fit(X := scipy.sparse.eye_array(2200, format="csr")[shops], y)
    assert_allclose(model.predict_proba(X)[:, 1], wins[shops] / 10, atol=1e-3)
    log_odds = np.log(wins / (10 - wins))
    assert_allclose(model.coef_[0], log_odds - log_odds.mean(), atol=1e-2)


def test_a_small_true_difference_is_no_redundancy():
    rng = np.random.default_rng(0)
    first, signal = rng.normal(size=(2, 1000))
    y = signal + rng.logistic(size=1000) > 0
    X = np.c_[first, first + 1e-9 * signal]
    expected = sm.Logit(y, sm.add_constant(np.c_[first, signal])).fit(disp=False)
    assert MaxEnt(alpha=0).fit(X, y).objective_ == pytest.approx(-expected.llf, rel=1e-6)


def test_summary_names_only_the_columns_that_are_involved():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 4)) * [1, 1e6, 1e-6, 1], columns=[*"abcd"])
    X["close"], X["sum"] = X["a"] + 0.01 * rng.normal(size=500), X["a"] + 1e6 * X["c"]
    y = X["a"] + rng.logistic(size=500) > 0
    with pytest.warns(UserWarning, match="collinear") as caught:
        MaxEnt(alpha=0).fit(X, y).summary(X, y)
    assert [name for name in X if f"'{name}'" in str(caught[0].message)] == ["a", "c", "sum"]
    assert "intercept" not in str(caught[0].message)
