import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import counts_problem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score

from linsep import Encoder, MaxEnt, load, plot


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_curve_against_scikit_learn(n_classes):
    (X, y), folds, alphas = counts_problem(0, n_classes), StratifiedKFold(3), [100, 10, 1, 0.1]
    model = MaxEnt(alpha="cv", alphas=alphas[::-1], folds=folds).fit(X, y)
    peers = (
        LogisticRegression(C=1 / alpha, solver="newton-cholesky", tol=1e-10) for alpha in alphas
    )
    expected = [
        -cross_val_score(peer, X, y, cv=folds, scoring="neg_log_loss").mean() for peer in peers
    ]
    assert_allclose(model.cv_curve_.log_loss, expected, rtol=1e-6)
    assert model.alpha_ == alphas[np.argmin(expected)]
    assert_array_equal(model.coef_, MaxEnt(alpha=model.alpha_).fit(X, y).coef_)


@pytest.mark.parametrize("unit", [1e-5, 1e6])
def test_the_default_path_follows_the_units(unit):
    X, y = counts_problem(0, 2)
    plain, scaled = (MaxEnt(alpha="cv").fit(each, y) for each in (X, X * unit))
    assert_allclose(scaled.alpha_, plain.alpha_ * unit**2)


def test_the_encoder_learns_inside_each_fold():
    # Each word occurs twice in all, so a fold that holds one of them out must drop it.
    X, y = [[f"w{row // 2}"] for row in range(40)], np.arange(40) // 2 % 2
    halves = np.arange(0, 40, 2), np.arange(1, 40, 2)
    model = MaxEnt(alpha="cv", alphas=[0.1], folds=[halves], encoder=Encoder(min_count=2)).fit(X, y)
    assert_allclose(model.cv_curve_.log_loss, np.log(2))


def test_the_curve_is_saved_and_drawn(tmp_path):
    X, y = counts_problem(0, 2)
    y[0] = 2  # a class with fewer rows than folds
    MaxEnt(alpha="cv", l1_ratio=1).fit(X, y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert np.isfinite(model.cv_curve_.log_loss).all()
    assert_array_equal(plot.cv_curve(model).lines[0].get_xdata(), model.cv_curve_.alpha)


def test_folds_by_group():
    (X, y), groups, splitter = counts_problem(0, 2), np.arange(90) // 9, GroupKFold(3)
    with pytest.raises(ValueError, match="needs groups"):
        MaxEnt(alpha="cv", folds=splitter).fit(X, y)
    tuned = MaxEnt(alpha="cv", alphas=[1], folds=splitter.split(X, y, groups)).fit(X, y)
    scores = cross_val_score(MaxEnt(), X, y, groups=groups, cv=splitter, scoring="neg_log_loss")
    weights = [len(held) for _, held in splitter.split(X, y, groups)]
    assert_allclose(tuned.cv_curve_.log_loss, np.average(-scores, weights=weights), rtol=1e-5)


def test_a_small_class_is_held_out_too():
    X, y = np.random.default_rng(2).normal(size=(200, 50)), np.arange(200) < 4
    entropy = -0.02 * np.log(0.02) - 0.98 * np.log(0.98)  # nothing can do better on noise
    assert MaxEnt(alpha="cv").fit(X, y).cv_curve_.log_loss.min() == pytest.approx(entropy, rel=0.1)
    with pytest.raises(ValueError, match="the second largest has 4"):
        MaxEnt(alpha="cv", folds=5).fit(X, y)


def test_folds_as_masks():
    (X, y), mask = counts_problem(0, 2), np.arange(90) % 3 > 0
    folds = [(mask, ~mask)], [(np.flatnonzero(mask), np.flatnonzero(~mask))]
    assert_array_equal(
        *(MaxEnt(alpha="cv", folds=each).fit(X, y).cv_curve_.log_loss for each in folds)
    )
    with pytest.raises(ValueError, match="No fold holds out a class"):
        MaxEnt(alpha="cv", folds=[(y == 0, y == 1)]).fit(X, y)


@pytest.mark.parametrize("seed", range(4))
def test_l1_waits_for_the_weights_to_enter(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(12, size=500)
    X = (rng.random((500, 48)) < np.where(np.arange(48) // 4 == y[:, None], 0.4, 0.01)) * 1.0
    X[:, 0] *= 30
    assert MaxEnt(l1_ratio=1, alpha="cv").fit(X, y).score(X, y) > 0.75
