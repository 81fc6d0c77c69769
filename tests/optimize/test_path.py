import numpy as np
import pytest
from oracles import counts_problem

from linsep import MaxEnt, load, plot


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_each_model_is_that_of_a_single_fit(l1_ratio, n_classes, tmp_path):
    X, y = counts_problem(0, n_classes, n_columns=15)
    models = MaxEnt(l1_ratio=l1_ratio, scale="std").path(X, y)
    assert [each.alpha for each in models] == sorted((each.alpha_ for each in models), reverse=True)
    assert abs(models[0].coef_).max() <= (0 if l1_ratio else abs(models[-1].coef_).max() / 10)
    assert models[1].coef_.any()
    for model in models[::3]:
        assert model.converged_
        assert model.objective_ == pytest.approx(
            MaxEnt(**model.get_params()).fit(X, y).objective_, rel=1e-6
        )
    models[5].save(tmp_path / "m")
    assert load(tmp_path / "m").alpha == models[5].alpha
    assert len(plot.path(models, top=3).get_legend().get_texts()) == 3


def test_given_alphas_may_end_at_zero():
    assert [each.alpha_ for each in MaxEnt().path(*counts_problem(0, 2), [0, 3, 1])] == [3, 1, 0]


def test_tuning_ignores_a_nearly_constant_column_but_not_a_small_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 40))
    y = X[:, 0] + 2 * X[:, 1] + rng.logistic(size=600) > 0
    assert (
        MaxEnt(alpha="cv").fit(np.c_[X, 1e-7 * rng.normal(size=600)], y).cv_curve_.alpha.min()
        > 1e-2
    )
    X[:, 1] *= 1e-4
    assert MaxEnt(alpha="cv").fit(X, y).alpha_ < 1e-5
