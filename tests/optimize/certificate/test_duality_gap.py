"""`gap_` against the true gap, which an independent dense solver finds."""

import dense_newton
import hard_problems
import numpy as np
import pytest
import scipy.sparse
from hard_problems import Case, check, draw
from oracles import counts_problem
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from linsep import MaxEnt, MaxEntChoice


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """The dense solver's small products are quicker so."""
    with threadpool_limits(1, "blas"):
        yield


def plain(X, y, **settings):
    return Case(X, y.astype(int), np.ones(len(y)), X.shape[1], "large", [], settings)


@pytest.mark.parametrize("seed", [*range(80), 764, 1395, 1780])
def test_hard_problems_are_proven_if_they_have_a_minimum(seed):
    model, _, truth = check(draw(seed))
    assert model.converged_ == truth.has_minimum


def test_those_problems_have_every_trait_and_size():
    cases = [draw(seed) for seed in range(80)]
    assert {trait for case in cases for trait in case.traits} == set(hard_problems.TRAITS)
    assert {case.size for case in cases} == {"small", "as large", "large"}


@pytest.mark.parametrize("seed", [seed for seed in range(80, 105) if draw(seed).size != "large"])
def test_the_bound_holds_far_from_the_minimum(seed):
    case = draw(seed)
    check(case, max_iter=1 + seed % 4)
    check(case, solver="lbfgs", l1_ratio=0, max_iter=20)


@pytest.mark.parametrize("solver", ["newton", "lbfgs", "gis", "iis"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize("pairs", ["all", "observed"])
def test_the_bound_is_sharp_for_every_solver(solver, n_classes, alpha, pairs):
    X, y = counts_problem(4, n_classes, n_rows=300)
    if pairs == "observed" and alpha:
        X[y == 1, 0] = 0
    case = plain(X, y, solver=solver, alpha=alpha, pairs=pairs)
    assert check(case, tol=1e-3)[0].converged_
    model = check(case)[0]
    assert model.converged_
    model, _, truth = check(case, tol=1e-15, max_iter=model.n_iter_ // 2)
    assert model.gap_ <= 3 * truth.gap + 1e-12


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("max_iter", [1, 2, 3, 100])
def test_the_bound_holds_for_choices(l1_ratio, max_iter):
    X, y = counts_problem(0, 3)
    rows, chosen = scipy.sparse.csr_array(np.kron(X, np.eye(3))), np.eye(3)[y].ravel()
    model = MaxEntChoice(l1_ratio=l1_ratio, max_iter=max_iter, tol=0)
    model.fit(rows, chosen, groups=np.arange(len(y)).repeat(3))
    W = model.coef_.reshape(-1, 3)
    ones = np.ones(W.shape)
    task = dense_newton.Task(X, y, np.ones(len(y)), ones - l1_ratio, ones * l1_ratio, ones > 0)
    true_gap = 1 - task.objective(dense_newton.minimise(task, W)[0]) / task.objective(W)
    assert true_gap - 1e-14 <= model.gap_
    assert max_iter < 100 or model.gap_ < 1e-10


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("seed", [3, 9])
def test_a_balance_before_and_after(seed, n_jobs):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(50_000, 42))
    y = 2 * X[:, 1] + X[:, 2:] @ rng.normal(size=40) / 42**0.5 + rng.logistic(size=len(X)) > 0
    X[:, 0] = np.exp(4 * X[:, 0])
    X[:, 1] += X[:, 0]
    model, *_ = check(plain(X, y, n_jobs=n_jobs))
    assert model.converged_
    assert model.score(X, y) > 0.77


def test_l1_with_rare_classes_and_next_to_no_penalty():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(6000, 90))
    y = (X @ rng.normal(size=(90, 4)) / 5 + rng.gumbel(size=(6000, 4))).argmax(axis=1)
    y[np.flatnonzero(y == 2)[4:]] = y[np.flatnonzero(y == 3)[9:]] = 0
    assert MaxEnt(alpha=1e-8, l1_ratio=1).fit(X, y).gap_ <= 1e-6


def with_a_code_in_two_columns(code):
    """Also the objective that the difference of those columns reaches, in which the code is 0."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 10))
    y = (1.5 * (X[:, 0] - X[:, 1]) + X[:, 2] + rng.logistic(size=len(X)) > 0).astype(int)
    X[rng.random(len(X)) < 0.02, :2] = code
    A, l2 = np.c_[X[:, 0] - X[:, 1], X[:, 2:], np.ones(len(X))], np.c_[[2, *[1] * 8, 0.0]]
    task = dense_newton.Task(A, y, np.ones(len(y)), l2, 0 * l2, l2 >= 0)
    return X, y, task.objective(dense_newton.minimise(task, 0 * l2)[0])


@pytest.mark.parametrize("code", [999, 1e9])
def test_a_code_in_two_columns(code):
    X, y, reachable = with_a_code_in_two_columns(code)
    assert MaxEnt().fit(X, y).objective_ <= reachable * (1 + 1e-6)


@pytest.mark.parametrize("solver", ["newton", "lbfgs"])
@pytest.mark.parametrize("alpha", [0, 1])
def test_a_code_that_drowns_two_columns_is_named(solver, alpha):
    X, y, _ = with_a_code_in_two_columns(1e20)
    with pytest.warns(ConvergenceWarning, match="values of 'x0', 'x1' are so huge"):
        assert not MaxEnt(alpha=alpha, solver=solver).fit(X, y).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_the_bound_does_not_underflow(l1_ratio):
    rng = np.random.default_rng(0)
    y = (X := rng.normal(size=(200, 3)))[:, 0] + rng.normal(size=200) > 0
    least = MaxEnt(l1_ratio=l1_ratio).fit(X, y).objective_ * 1e-170
    early = MaxEnt(alpha=1e-170, l1_ratio=l1_ratio, max_iter=1).fit(X, y, np.full(200, 1e-170))
    assert early.gap_ >= 1 - least / early.objective_ > 0
