import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from linsep import MaxEnt


@pytest.mark.parametrize("n_classes", [2, 3])
def test_wide_columns_far_from_zero_without_an_intercept(n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 2000)) + np.geomspace(1, 1e4, 2000), np.arange(150) % n_classes
    model = MaxEnt(fit_intercept=False, max_iter=30).fit(X, y)
    # The optimum lies among the combinations of the rows, where the problem is small.
    basis = np.linalg.qr(X.T)[0]
    peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-9)
    expected = peer.fit(X @ basis, y).coef_ @ basis.T
    assert model.converged_
    assert abs(model.coef_ - expected).max() < 1e-4 * abs(expected).max()


@pytest.mark.parametrize("alpha", [0, 1e-6, 1e-2, 1])
def test_categories_that_stand_in_for_the_intercept(alpha):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(45_000, 50))
    y = X[:, 10] + rng.logistic(size=len(X)) > 0
    X[:, 3:7] = np.eye(4)[rng.integers(0, 4, len(X))]
    X[:, :2] += 1e5
    model = MaxEnt(alpha=alpha, fit_intercept=False).fit(X, y)
    assert model.converged_
    assert model.objective_ == pytest.approx(MaxEnt().fit(X, y).objective_, rel=1e-3)
