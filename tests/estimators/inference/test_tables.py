import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from oracles import counts_problem

from linsep import MaxEnt


def assert_matches(table, peer):
    expected = [np.ravel(each, "F") for each in (peer.params, peer.bse, peer.tvalues, peer.pvalues)]
    assert_allclose(table[:, 1:5].to_numpy().T, expected, atol=1e-5)


@pytest.mark.parametrize("n_rows", [200, 30_000])
@pytest.mark.parametrize(("n_classes", "peer"), [(2, sm.Logit), (3, sm.MNLogit)])
def test_against_statsmodels(n_classes, peer, n_rows):
    X, y = counts_problem(0, n_classes, n_rows, n_columns=4 if n_rows == 200 else 25)
    table = MaxEnt(alpha=0).fit(X + 5, y).summary(X + 5, y)
    assert table.columns[:5] == ["name", "coef", "std_error", "z", "p_value"]
    assert table["name"][0] == "intercept"
    assert_matches(table, peer(y, sm.add_constant(X + 5)).fit(disp=False))


def test_the_reference_class_and_category_are_stated():
    X, y = counts_problem(0, 3, n_rows=400)
    town = np.array(list("bacc"))[X[:, 0].astype(int)]
    frame = pl.DataFrame({"town": town, "n": X[:, 1]})
    table = MaxEnt(alpha=0).fit(frame, y).summary(frame, y, reference=2)
    assert table.filter(pl.col("note") == "reference category")[
        "name", "class", "against"
    ].rows() == [("town=a", 0, 2), ("town=a", 1, 2)]
    design = np.c_[np.ones(len(y)), town == "b", town == "c", X[:, 1]]
    assert_matches(
        table.filter(pl.col("note").is_null()), sm.MNLogit((y + 1) % 3, design).fit(disp=False)
    )


def test_collinear_columns_are_named():
    X, y = counts_problem(0, 2, n_rows=200, n_columns=3)
    wide = np.c_[X, X[:, 0] - 2 * X[:, 2]]
    with pytest.warns(UserWarning, match="'x3' is collinear with .*'x0', 'x2'"):
        table = MaxEnt(alpha=0).fit(wide, y).summary(wide, y)
    assert table.row(4)[1:5] == (None,) * 4
    assert_matches(table[:4], sm.Logit(y, sm.add_constant(X)).fit(disp=False))


def test_summary_refuses_what_it_cannot_vouch_for():
    X, y = counts_problem(0, 2)
    with pytest.raises(ValueError, match="alpha=0"):
        MaxEnt().fit(X, y).summary(X, y)
    with pytest.raises(ValueError, match="not at the optimum"):
        MaxEnt(alpha=0).fit(X, y).summary(X, y[::-1])


@pytest.mark.parametrize("alpha", [0, 2])
def test_constraints(alpha):
    X, y = counts_problem(0, 3)
    X[y == 1, 0] = 0
    model = MaxEnt(alpha=alpha, pairs="observed", fit_intercept=False).fit(
        X[:, 1 - bool(alpha) :], y
    )
    table = model.constraints(X[:, 1 - bool(alpha) :], y)
    assert len(table) == model.n_weights_
    assert table.row(0)[:3] == ("x0", 0, X[y == 0, 1 - bool(alpha)].sum())
    assert_allclose(
        table["observed"] - table["expected"], alpha * model.coef_.T[model.coef_.T != 0], atol=1e-7
    )


def test_summary_refuses_other_data_that_the_model_nearly_fits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 2))
    y, other = X[:, 0] + rng.logistic(size=(2, len(X))) > 0
    with pytest.raises(ValueError, match="Give its training data"):
        MaxEnt(alpha=0).fit(X, y).summary(X, other)


def test_summary_names_a_column_that_is_lost_in_rounding():
    rng = np.random.default_rng(0)
    start, wait = 1.7e9 + rng.integers(0, 3e7, 1000), rng.exponential(5, 1000).round()
    X, y = np.c_[start, start + wait], wait / 5 + rng.logistic(size=1000) > 1
    with pytest.raises(ValueError, match="so nearly repeat 'x1'"):
        MaxEnt(alpha=0).fit(X, y).summary(X, y)
