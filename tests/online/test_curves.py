import numpy as np
import pytest
from numpy.testing import assert_allclose

from linsep import Perceptron, Pocket, RandomTarget, plot, trials

TARGET = RandomTarget(40, noise=0.1)
X, Y, *TEST = TARGET.sample(3)
START = {"coef_init": [0.5, -2], "intercept_init": 1}


def errors(coef, intercept, X, y):
    return np.mean(np.where(X @ np.ravel(coef) + intercept > 0, 1, -1) != y)


def test_starting_weights_against_a_plain_loop():
    weights, rows = np.array([0.5, 0.5, -2]), np.c_[np.full(40, 2), X]
    for _ in range(5):
        row = np.flatnonzero(np.where(rows @ weights > 0, 1, -1) != Y)[0]
        weights += Y[row] * rows[row]
    model = Pocket(pick="first", bias=2, max_updates=5, record=True).fit(X, Y, **START)
    assert_allclose([*model.last_intercept_ / 2, *model.last_coef_[0]], weights)
    assert_allclose(model.history_.coef[-1], model.last_coef_)


def test_a_good_start_stays_in_the_pocket():
    best = Pocket(random_state=0).fit(X, Y)
    again = Pocket(max_updates=2, random_state=1).fit(
        X, Y, coef_init=best.coef_, intercept_init=best.intercept_
    )
    assert (again.coef_ == best.coef_).all()
    with pytest.raises(ValueError, match=r"coef_init .* shape \(1, 2\)"):
        Pocket().fit(X, Y, coef_init=[1, 2, 3])


@pytest.mark.parametrize("data", [{"X": TARGET}, {"X": X, "y": Y, "test": TEST}])
def test_the_mean_curves_end_at_the_runs_results(data):
    result = trials(Pocket(max_updates=30), **data, runs=20, curves=True, random_state=0, **START)
    for name in ("train_error", "test_error", "last_test_error"):
        assert result.curves[name][-1] == pytest.approx(getattr(result, name).mean())
    assert len(plot.history(result).lines) == 4


def test_one_runs_picture():
    model = Pocket(max_updates=30, record=True, random_state=0).fit(X, Y, **START)
    lines = {each.get_label(): each.get_ydata() for each in plot.history(model, TEST).lines}
    steps = zip(model.history_.coef, model.history_.intercept, strict=True)
    expected = [errors(*START.values(), *TEST), *(errors(*each, *TEST) for each in steps)]
    assert_allclose(lines["Last, test"], expected)
    assert lines["Pocket, test"][-1] == errors(model.coef_, model.intercept_, *TEST)


@pytest.mark.filterwarnings("ignore:.* runs stopped without converging")
def test_capped_runs_count():
    whole, cut = (
        trials(Perceptron(pick="random", max_updates=cap), RandomTarget(10), random_state=0)
        .summary()
        .row(0, named=True)
        for cap in (10**6, 12)
    )
    assert (cut["median"], cut["runs"], cut["at_least"], whole["at_least"]) == (
        whole["median"],
        2000,
        True,
        False,
    )
    assert cut["mean"] < whole["mean"]
