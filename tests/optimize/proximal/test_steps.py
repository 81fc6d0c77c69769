import numpy as np
import oracles
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import counts_problem
from scipy.special import softmax

from linsep import MaxEnt
from linsep.optimize import loop


def assert_optimal(model, X, y, tolerance, divisors=1.0):
    """A weight's slope is exactly the L1 penalty's, or within it for a weight of 0."""
    errors = softmax(oracles.all_scores(model, X), axis=1) - (y[:, None] == model.classes_)
    errors, l1 = errors[:, -len(model.coef_) :], model.alpha * model.l1_ratio * divisors
    slopes = (
        (X.T @ errors).T + model.alpha * (1 - model.l1_ratio) * divisors**2 * model.coef_
    ) / l1
    is_zero = model.coef_ == 0
    assert is_zero.any()
    assert not is_zero.all()
    assert_allclose(slopes[~is_zero], -np.sign(model.coef_[~is_zero]), atol=tolerance)
    assert (abs(slopes[is_zero]) <= 1 + tolerance).all()
    assert_allclose(errors.sum(axis=0) * model.fit_intercept, 0, atol=tolerance * 100)


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize("scale", [None, "std"])
def test_optimality(n_classes, l1_ratio, scale):
    X, y = counts_problem(0, n_classes, n_columns=15)
    X = np.c_[X, X[:, 0], 1e3 * X[:, 1] + 1e4]
    model = MaxEnt(alpha=4, l1_ratio=l1_ratio, scale=scale).fit(X, y)
    assert_optimal(model, X, y, 1e-5, X.std(axis=0) if scale else 1.0)


def test_wide_sparse_data_and_a_smaller_file(tmp_path):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((500, 5000), density=0.005, rng=rng, format="csr") * 5
    y = (X @ rng.normal(size=(5000, 3))).argmax(axis=1)
    (model := MaxEnt(l1_ratio=1).fit(X, y)).save(tmp_path / "l1")
    MaxEnt().fit(X, y).save(tmp_path / "l2")
    assert_optimal(model, X, y, 1e-5)
    assert (tmp_path / "l1").stat().st_size < 0.6 * (tmp_path / "l2").stat().st_size


def test_a_penalty_that_leaves_nothing():
    model = MaxEnt(alpha=1e4, l1_ratio=1).fit(*counts_problem(0, 3))
    assert model.converged_
    assert not model.coef_.any()


def test_other_solvers_refuse_it():
    with pytest.raises(ValueError, match="l1_ratio above 0 needs the default solver"):
        MaxEnt(l1_ratio=1, solver="gis").fit(*counts_problem(0, 2))


def test_a9a(data):
    X, y = data.a9a()
    model = MaxEnt(l1_ratio=1).fit(X, y)
    assert model.objective_ <= 10557.99
    assert_optimal(model, X, y, 1e-5)


def signal(n_rows, n_columns, n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, :n_classes] + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)


def test_a_timestamp_does_not_hide_the_optimum():
    X, y = signal(20_000, 10, 3)
    X[:, 1] = X[:, 1] * 1e7 + 1.7e9
    model = MaxEnt(l1_ratio=1).fit(X, y)
    # Its penalty is next to nothing, and about the same as that of a smaller column.
    X[:, 1] = (X[:, 1] - 1.7e9) / 1e3
    assert model.converged_
    assert model.objective_ == pytest.approx(MaxEnt(l1_ratio=1).fit(X, y).objective_, rel=1e-7)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_columns_far_from_zero_without_an_intercept(l1_ratio):
    X, y = signal(2000, 20, 5)
    X += np.geomspace(1, 1e4, 20)
    model = MaxEnt(alpha=30, l1_ratio=l1_ratio, fit_intercept=False, max_iter=50).fit(X, y)
    assert_optimal(model, X, y, 1e-3)


def test_a_weak_penalty_still_centres_the_classes():
    X, y = signal(5000, 100, 5)
    model = MaxEnt(alpha=1e-2, l1_ratio=1, max_iter=40).fit(X, y)
    assert not np.median(model.coef_, axis=0).any()


def test_a_signal_between_two_timestamps():
    rng = np.random.default_rng(0)
    X, wait = rng.normal(size=(70_000, 30)), rng.exponential(3, 70_000)
    y = wait / 3 + X[:, 2] + rng.logistic(size=len(X)) > 1
    X[:, 0] = 1.7e9 + rng.uniform(0, 3e7, len(X))
    X[:, 1] = X[:, 0] + wait
    assert MaxEnt(l1_ratio=1).fit(X, y).coef_[0, 1] == pytest.approx(1 / 3, abs=0.02)


def test_a_weight_comes_back_from_where_its_rows_have_no_curvature():
    X, y = counts_problem(0, 2, n_columns=15)
    X = np.c_[X, (y == 1) & (np.arange(len(y)) < 20)]
    model = MaxEnt(alpha=2, l1_ratio=1, warm_start=True).fit(X, y, np.full(len(y), 1e6))
    expected = model.coef_.copy()
    model.coef_[0, -1] = 2000
    assert_allclose(model.fit(X, y, np.full(len(y), 1e6)).coef_, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("job", "alpha", "minimum"),
    [("comp", 0.1, 935.1499), ("newsgroups", 0.1, 3514.9746), ("banking77", 1, 6296.9155)],
)
def test_known_minima_on_text(data, job, alpha, minimum):
    X, y = data.banking77() if job == "banking77" else data.newsgroups()
    model = MaxEnt(alpha=alpha, l1_ratio=1).fit(
        X, np.char.startswith(y, "comp.") if job == "comp" else y
    )
    assert model.objective_ == pytest.approx(minimum, rel=1e-6)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_columns_that_are_multiples_of_each_other(l1_ratio):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((600, 2500), density=0.004, rng=rng, format="csr") * 5
    y = (X @ rng.normal(size=(2500, 3))).argmax(axis=1)
    X = scipy.sparse.hstack([X, 2 * X, 2 * X], format="csr")
    model = MaxEnt(l1_ratio=l1_ratio, tol=1e-9).fit(X, y)
    assert_optimal(model, X, y, 1e-3)
    assert l1_ratio < 1 or not model.coef_[:, :2500].any()


@pytest.mark.parametrize("spare_iterations", [2, 1000])
def test_no_fit_ends_on_a_proof_that_was_cut_short(spare_iterations, monkeypatch):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((1000, 5000), density=0.005, rng=rng, format="csr") * 5
    y, allowances, certify = (X @ rng.normal(size=(5000, 3))).argmax(axis=1), [], loop.certify
    max_iter = MaxEnt(l1_ratio=1).fit(X, y).n_iter_ + spare_iterations

    def only_at_any_cost(instance, weights, allowance):
        allowances.append(allowance)
        proof = certify(instance, weights, allowance)
        return proof if allowance == np.inf else proof._replace(gap=np.inf)

    monkeypatch.setattr(loop, "certify", only_at_any_cost)
    model = MaxEnt(l1_ratio=1, max_iter=max_iter).fit(X, y)
    assert allowances[0] < allowances[-1] == np.inf
    assert model.converged_
    assert_optimal(model, X, y, 1e-5)
