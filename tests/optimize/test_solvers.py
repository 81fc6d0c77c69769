import warnings

import dense_newton
import numpy as np
import oracles
import pytest
import scipy.sparse
from hard_problems import task_of
from numpy.testing import assert_allclose
from oracles import D8_X, D8_Y, counts_problem
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from linsep import Encoder, MaxEnt
from linsep.optimize.iterative_scaling import iis

SOLVERS = ["newton", "lbfgs", "gis", "iis"]
SETTINGS = [
    {},
    {"alpha": 0},
    {"alpha": 30, "fit_intercept": False},
    {"scale": "std", "class_weight": "balanced"},
    {"scale": "range", "pairs": "observed"},
    {
        "pairs": "observed",
        "fit_intercept": False,
        "encoder": Encoder(binarize=1, categorical="all"),
    },
    {"encoder": Encoder(binarize=1, categorical=[0, 2])},
]


def least_objective(model, X, y, row_weights=None):
    """From the dense solver, for the features that the model has."""
    X, y = model.encoder_.transform(X), np.unique(y, return_inverse=True)[1]
    X = X.toarray() if scipy.sparse.issparse(X) else np.asarray(X, float)
    row_weights = np.ones(len(y)) if row_weights is None else row_weights
    if model.class_weight == "balanced":
        totals = np.bincount(y, row_weights)
        row_weights = row_weights * (totals.mean() / totals)[y]
    X, y, row_weights = (each[row_weights > 0] for each in (X, y, row_weights))
    spreads = np.sqrt(np.cov(X.T, aweights=row_weights, bias=True).diagonal() if model.scale else 1)
    divisors = np.ptp(X, axis=0) if model.scale == "range" else spreads
    task, W = task_of(model, X / divisors, y, row_weights)
    return float(task.objective(dense_newton.minimise(task, 0 * W)[0]))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_every_solver_reaches_the_minimum(solver, n_classes, settings):
    X, y = counts_problem(1, n_classes)
    if settings.get("pairs"):
        X[y == 1, 0] = 0
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    model = MaxEnt(solver=solver, **settings).fit(X, y, sample_weight=weights)
    true_gap = 1 - least_objective(model, X, y, weights) / model.objective_
    assert -1e-13 <= true_gap <= model.gap_ + 1e-13 <= 1e-6
    assert (np.diff(model.history_.objective) <= 1e-12 * model.objective_).all()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_objective_is_the_stated_one(solver, n_classes):
    X, y = counts_problem(2, n_classes)
    weights = np.linspace(0.1, 3, len(y))
    model = MaxEnt(alpha=2, solver=solver, tol=1e-11).fit(X, y, sample_weight=weights)
    peer = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12)
    peer.fit(X, y, sample_weight=weights)
    assert_allclose(model.objective_, oracles.objective(model, X, y, weights), rtol=1e-12)
    assert_allclose(model.coef_, peer.coef_, atol=1e-4)
    assert_allclose(model.intercept_, peer.intercept_, atol=2e-4)


@pytest.mark.parametrize("solver", ["gis", "iis"])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("pairs", ["all", "observed"])
def test_iterative_scaling_takes_the_textbook_steps(solver, n_classes, pairs):
    X, y = counts_problem(3, n_classes)
    X *= np.random.default_rng(0).uniform(0.5, 1, X.shape)
    if pairs == "observed":
        X[y == 0, 1] = 0
    model = MaxEnt(solver=solver, alpha=0, pairs=pairs, max_iter=4, tol=0).fit(X, y)
    expected = oracles.iterative_scaling(X, y, n_classes, solver, pairs == "observed", 4)
    assert_allclose(model.predict_proba(X), expected, atol=1e-11)


def test_iis_with_rounded_totals_reaches_the_same_optimum(monkeypatch):
    monkeypatch.setattr(iis, "_MOST_SUMS", 1)
    X, y = counts_problem(3, 3)
    X *= np.random.default_rng(0).uniform(0.5, 1, X.shape)
    model = MaxEnt(solver="iis").fit(X, y)
    assert (np.diff(model.history_.objective) <= 0).all()
    assert_allclose(model.objective_, least_objective(model, X, y), rtol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "X",
    [D8_X, D8_X + 1e4, D8_X + 1.7e9, D8_X * 1e-6, D8_X * 1e6, np.c_[D8_X, [[0, 5]] * 8]],
    ids=["plain", "+1e4", "+1.7e9", "*1e-6", "*1e6", "constants"],
)
def test_units_do_not_matter(solver, sparse, X):
    X = scipy.sparse.csr_array(X) if sparse else X
    model = MaxEnt(alpha=0, solver=solver, max_iter=2000)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(X, D8_Y)
    assert model.converged_ == (not caught)
    if model.converged_ or solver in ("newton", "lbfgs"):
        tolerance = 1e-6 if solver == "newton" else 2e-3
        assert_allclose(model.predict_proba(X)[[0, -1], 1], [0.25, 0.75], atol=tolerance)


@pytest.mark.parametrize("solver", ["gis", "iis"])
@pytest.mark.parametrize("alpha", [1, 0])
def test_one_very_long_row(solver, alpha):
    X, y = [["s"]] * 4 + [[f"f{index}" for index in range(1100)]], list("AAABB")
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = MaxEnt(solver=solver, alpha=alpha, max_iter=3000).fit(X, y)
    assert np.isfinite(model.coef_).all()
    assert (np.diff(model.history_.objective) <= 1e-12).all()
    assert model.converged_ == (not caught)
    if model.converged_:
        # The long row's features share one weight, as a single feature of this size would have it.
        X = [[1, 0]] * 4 + [[0, 1100**0.5]]
        assert_allclose(model.objective_, least_objective(MaxEnt().fit(X, y), X, y), rtol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 1, 2, 3], [0, 0, 1, 1]),
        ([0, 0, 1, 1], [0, 1, 1, 1]),
        ([1, 2, 2, 3], [0, 0, 1, 1]),
        ([1, 1, 2, 2, 2, 3], [0, 1, 0, 1, 2, 2]),
    ],
)
def test_separated_data_has_no_optimum(solver, x, y):
    X = np.c_[np.repeat([1, 2], len(x)), x * 2]
    with pytest.warns(ConvergenceWarning, match="No finite optimum.* by 'x1', so"):
        model = MaxEnt(alpha=0, solver=solver).fit(X, y * 2)
    assert not model.converged_
    assert np.isfinite(model.coef_).all()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_signal_hidden_between_nearly_equal_columns(n_classes):
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(20_000, 120))
    y = (plain[:, 1 : n_classes + 1] + rng.gumbel(size=(20_000, n_classes))).argmax(axis=1)
    X = plain * 1e9
    X[:, 1] = X[:, 0] + 1e3 * plain[:, 1]
    model = MaxEnt().fit(X, y)
    peer = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-8).fit(plain, y)
    assert_allclose(model.objective_, len(y) * log_loss(y, peer.predict_proba(plain)), rtol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_tol_zero_runs_every_iteration_in_silence(solver):
    model = MaxEnt(solver=solver, tol=0, max_iter=60).fit(D8_X, D8_Y)
    assert (model.n_iter_, len(model.history_.seconds), model.converged_) == (60, 60, False)


@pytest.mark.parametrize("solver", SOLVERS)
def test_running_out_of_iterations_is_reported(solver):
    with pytest.warns(ConvergenceWarning, match="reached max_iter=1 .* Raise max_iter"):
        assert not MaxEnt(solver=solver, max_iter=1).fit(*counts_problem(0, 3)).converged_


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_warm_start_goes_on_from_the_last_fit(solver):
    X, y = counts_problem(0, 3)
    model = MaxEnt(solver=solver, warm_start=True, tol=0, max_iter=2)
    first = model.fit(X, y).objective_
    assert model.fit(X, y).history_.objective[0] < first


def test_merged_columns_and_float32_do_not_change_the_optimum():
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((600, 9000), density=0.002, rng=rng, format="csr") * 5
    y = (X @ rng.normal(size=(9000, 3))).argmax(axis=1)
    model = MaxEnt().fit(X, y)
    peer = LogisticRegression(solver="newton-cg", tol=1e-9).fit(X, y)
    peer.alpha = 1
    assert_allclose(model.objective_, oracles.objective(model, X, y), rtol=1e-12)
    assert_allclose(model.objective_, oracles.objective(peer, X, y), rtol=1e-6)


@pytest.mark.parametrize("n_classes", [3, 6])
def test_one_class_of_many_that_two_features_set_apart(n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 5)), rng.integers(1, n_classes, 600)
    y[X[:, 1] + X[:, 3] > 1.5] = 0
    with pytest.warns(ConvergenceWarning, match="No finite optimum.* by 'x[13]', 'x[13]'"):
        assert not MaxEnt(alpha=0).fit(X, y).converged_


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shift", [1e6, 1.7e9])
def test_a_warm_start_from_other_data_does_no_harm(solver, shift):
    model = MaxEnt(solver=solver, warm_start=True, max_iter=500).fit(D8_X, D8_Y)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(D8_X + shift, D8_Y)
    assert model.converged_ == (solver in ("newton", "lbfgs"))
    assert model.converged_ == (model.objective_ < least_objective(model, D8_X, D8_Y) * (1 + 1e-6))


@pytest.mark.parametrize("factor", [1e160, 1e-170])
def test_values_whose_squares_are_out_of_range_are_refused(factor):
    with pytest.raises(ValueError, match="'x0' are too large or too small"):
        MaxEnt(alpha=0).fit(D8_X * factor, D8_Y)
