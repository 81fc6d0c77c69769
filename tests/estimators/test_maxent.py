import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import D8_X, D8_Y, counts_problem

from linsep import MaxEnt


def test_extreme_scores():
    model = MaxEnt().fit(np.eye(3), [0, 1, 2])
    model.coef_, model.intercept_ = np.eye(3), np.zeros(3)
    scores = [[-1000, -1001, -1002], [1002, 1001, 1000]]
    assert_allclose(model.predict_proba(scores), [[0.6652, 0.2447, 0.0900]] * 2, atol=5e-5)
    assert_allclose(model.predict_log_proba([[0, -2000, 0]])[0, 1], -2000 - np.log(2))


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3}])
@pytest.mark.parametrize("scale", [None, "std", "range"])
def test_whole_weights_are_repeated_rows(class_weight, scale):
    X, y = counts_problem(0, 3)
    X[0] = 50
    weights = np.arange(len(y)) % 4
    model = MaxEnt(class_weight=class_weight, scale=scale)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).coef_
    assert_allclose(model.fit(X, y, sample_weight=weights).coef_, repeated, atol=1e-9)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_bad_weights(bad):
    with pytest.raises(ValueError, match=r"sample_weight must be .* entry 2"):
        MaxEnt().fit(D8_X, D8_Y, sample_weight=[1, 1, bad, 1, 1, 1, 1, 1])


@pytest.mark.parametrize(("scale", "spread"), [("std", np.std), ("range", np.ptp)])
def test_scale_is_like_dividing_the_columns(scale, spread):
    X, y = counts_problem(0, 3)
    X = np.c_[X[:, :4] * [1, 1e5, 1e-5, -2], X[:, 4] > 0, np.full(len(X), 7)]
    divisors = np.append(spread(X[:, :4], axis=0), [1, 1])
    divided = MaxEnt().fit(X / divisors, y)
    assert_allclose(MaxEnt(scale=scale).fit(X, y).coef_ * divisors, divided.coef_, atol=1e-9)


@pytest.mark.parametrize("solver", ["newton", "lbfgs", "gis", "iis"])
def test_a_class_without_rows_has_probability_zero(solver):
    model = MaxEnt(solver=solver, alpha=0).fit(D8_X, 2 * D8_Y, classes=[0, 1, 2])
    assert model.converged_
    assert_allclose(model.predict_proba([[1]]), [[0.25, 0, 0.75]], atol=2e-3)
    assert_allclose([model.coef_.sum(), model.intercept_[[0, 2]].sum()], 0, atol=1e-12)


def test_threshold():
    assert MaxEnt(alpha=0, threshold=0.2).fit(D8_X, D8_Y).predict([[0], [1]]).tolist() == [1, 1]
    assert MaxEnt(alpha=0, threshold=0.8).fit(D8_X, D8_Y).predict([[0], [1]]).tolist() == [0, 0]


def test_rows_without_known_features_get_the_intercept():
    model = MaxEnt().fit([{"a": 1}, {"b": "x"}, {"b": "y"}], [0, 1, 1])
    assert_array_equal(
        model.decision_function([{}, {"z": 3, "b": "new"}]), [model.intercept_[0]] * 2
    )


@pytest.mark.parametrize("solver", ["newton", "lbfgs", "gis", "iis"])
@pytest.mark.parametrize("X", [[{}] * 4, np.zeros((4, 2))])
def test_no_features_at_all(solver, X):
    assert_allclose(
        MaxEnt(solver=solver).fit(X, [0, 1, 1, 1]).predict_proba(X)[:, 1], 0.75, atol=1e-3
    )


@pytest.mark.parametrize("solver", ["gis", "iis"])
def test_iterative_scaling_refuses_negative_values(solver):
    with pytest.raises(ValueError, match=r"row 1: .*column 'b' has -2"):
        MaxEnt(solver=solver).fit([{"a": 1}, {"b": -2}], [0, 1])
