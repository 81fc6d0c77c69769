import numpy as np
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from oracles import counts_problem
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from statsmodels.discrete.conditional_models import ConditionalLogit

from linsep import MaxEnt, MaxEntChoice, candidates, load

SOLVERS = ["newton", "lbfgs", "gis", "iis"]


def choices(n_groups=150, n_columns=3):
    """Groups of 1 to 5 rows with one choice each, in a random order."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(n_groups).repeat(rng.integers(1, 6, n_groups)))
    X = rng.random((len(groups), n_columns))
    utility = X @ rng.normal(size=n_columns) * 3 + rng.gumbel(size=len(X))
    best = np.full(n_groups, -np.inf)
    np.maximum.at(best, groups, utility)
    return X, (utility == best[groups]).astype(int), groups


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (["AB"], [3 / 20, 3 / 20, 7 / 30, 7 / 30, 7 / 30]),
        (["AB", "AC"], [0.185857, 0.114143, 0.314143, 0.192929, 0.192929]),
    ],
)
def test_li_hang(solver, features, expected):
    functions = [lambda _, label, letters=letters: label in letters for letters in features]
    X, y, groups = candidates(functions, [None] * 10, "ABCDE", "AABCCCDDEE")
    model = MaxEntChoice(alpha=0, solver=solver, tol=1e-13).fit(X, y, groups=groups)
    assert_allclose(model.predict_proba(X, groups=groups)[:5], expected, atol=1e-6)
    counted = MaxEntChoice(alpha=0, solver=solver).fit(X[:5], [2, 1, 3, 2, 2], groups=["g"] * 5)
    assert_allclose(counted.objective_, model.objective_, rtol=1e-6)


@pytest.mark.parametrize(
    "settings", [*({"solver": each} for each in SOLVERS), {"l1_ratio": 0.6}], ids=str
)
def test_one_hot_rows_give_maxent(settings):
    X, y = counts_problem(0, 3)
    rows = scipy.sparse.csr_array(np.kron(X, np.eye(3)))
    model = MaxEntChoice(tol=1e-11, **settings).fit(
        rows, np.eye(3)[y].ravel(), np.arange(len(y)).repeat(3)
    )
    plain = MaxEnt(fit_intercept=False, l1_ratio=model.l1_ratio).fit(X, y)
    assert_allclose(model.objective_, plain.objective_, rtol=1e-10)
    assert_allclose(model.coef_, plain.coef_.T.ravel(), atol=2e-4)


def test_summary_against_statsmodels():
    X, y, groups = choices()
    with pytest.warns(Warning, match="Dropped"):  # the groups of one row
        peer = ConditionalLogit(y, X, groups=groups).fit(method="newton", disp=False)
    X = np.c_[X + 1.7e9 * (groups[:, None] % 2) * [1, 0, 0], groups]
    with pytest.warns(UserWarning, match="'x3' is constant"):
        table = MaxEntChoice(alpha=0).fit(X, y, groups).summary(X, y, groups)
    assert_allclose(
        table[:3, 1:5].to_numpy().T, [peer.params, peer.bse, peer.tvalues, peer.pvalues], atol=1e-5
    )


def test_blocks_never_split_a_group():
    X, y, groups = choices(20_000, 12)
    one, many = (MaxEntChoice(n_jobs=n_jobs).fit(X, y, groups) for n_jobs in (1, 3))
    assert_allclose(
        [one.objective_, many.objective_],
        many.coef_ @ many.coef_ / 2 - y @ many.predict_log_proba(X, groups),
        rtol=1e-6,
    )


def test_constraints_explain_save_and_load(tmp_path):
    X, y, groups = choices()
    model = MaxEntChoice(alpha="cv").fit(X, y, groups)
    table = model.constraints(X, y, groups)
    assert_allclose(table["observed"] - table["expected"], model.alpha_ * model.coef_, atol=1e-8)
    assert_allclose(model.explain(X[:1])["contribution"].sum(), model.decision_function(X)[0])
    assert model.explain(top=1)["feature"][0] == f"x{abs(model.coef_ * X.std(axis=0)).argmax()}"
    model.save(tmp_path / "model")
    assert_array_equal(
        load(tmp_path / "model").predict_proba(X, groups), model.predict_proba(X, groups)
    )
    assert_array_equal(np.bincount(groups, model.predict(X, groups)), 1)


def test_groups_reach_it_through_metadata_routing():
    X, y, groups = choices()
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            MaxEntChoice(), {"alpha": [1, 2]}, cv=GroupKFold(3), error_score="raise"
        )
        assert search.fit(X, y, groups=groups).best_score_ > 0.5


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_feature_that_is_never_chosen_has_no_finite_weight(solver):
    with pytest.warns(ConvergenceWarning, match="No finite optimum.* by 'never', so"):
        MaxEntChoice(alpha=0, solver=solver).fit([{"a": 1}, {}, {"never": 1}], [2, 1, 0], [0] * 3)


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ([1, 0], None, "needs groups"),
        ([1, -1], [0, 0], "not negative"),
        ([0, 0], [0, 0], "all 0"),
        ([1, 0], [0], "groups has 1"),
    ],
)
def test_bad_input(y, groups, message):
    with pytest.raises(ValueError, match=message):
        MaxEntChoice().fit([[0], [1]], y, groups)


@pytest.mark.parametrize("solver", SOLVERS)
def test_groups_without_a_rival(solver):
    model = MaxEntChoice(solver=solver).fit([[1.0], [2.0]], [1, 1], groups=[0, 1])
    assert (model.coef_.tolist(), model.converged_) == ([0], True)


@pytest.mark.parametrize(
    ("base", "dtype"), [(1000, np.float64), (0, np.float32), (100, np.float32)]
)
def test_a_rounded_copy_of_a_column_is_redundant(base, dtype):
    rng, groups = np.random.default_rng(1), np.arange(900) // 3
    a, b = rng.normal(size=(2, 900))
    y = np.eye(3)[(b - a + rng.gumbel(size=900)).reshape(300, 3).argmax(axis=1)].ravel()
    price = (a + base * (1 + rng.random(300))[groups]).astype(dtype)
    X = np.c_[price, b.astype(dtype), price * dtype(1.2)]
    whole, plain = (
        MaxEntChoice(alpha=0).fit(own, y, groups).predict_proba(own, groups)
        for own in (X, X[:, :2])
    )
    assert whole == pytest.approx(plain, abs=1e-4)


def test_small_differences_between_large_values_count():
    rng, groups = np.random.default_rng(0), np.arange(900) // 3
    waits = 128.0 * rng.integers(4, size=(900, 1))
    y = np.eye(3)[(rng.gumbel(size=900) - waits[:, 0] / 200).reshape(300, 3).argmax(axis=1)].ravel()
    near, far = (
        MaxEntChoice(alpha=0).fit(X, y, groups) for X in (waits, (waits + 2**30).astype(np.float32))
    )
    assert far.objective_ == pytest.approx(near.objective_)
