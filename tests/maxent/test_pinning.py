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
