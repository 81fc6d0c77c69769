import numpy as np
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_circles
from sklearn.preprocessing import PolynomialFeatures

from linsep import Encoder, MaxEnt, Perceptron, Pocket, RandomTarget, separability, trials

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("as_input", [np.asarray, scipy.sparse.csr_array])
def test_degree_against_scikit_learn(as_input):
    X, peer = RNG.normal(size=(20, 3)), PolynomialFeatures(4, include_bias=False)
    found = (encoder := Encoder(degree=4)).fit_transform(as_input(X))
    assert_allclose(scipy.sparse.csr_array(found).toarray(), peer.fit_transform(X))
    names = [name.replace(" ", "*") for name in peer.get_feature_names_out(list("abc"))]
    assert encoder.get_feature_names_out(list("abc")).tolist() == names


def test_only_numbers_are_multiplied():
    rows = [{"a": at / 2, "town": "xy"[at % 2], "flag": True} for at in range(6)]
    assert Encoder(degree=2).fit(rows).get_feature_names_out()[4:].tolist() == [
        "a^2",
        "a*flag",
        "flag^2",
    ]
    frame = pl.DataFrame({"a": [1, None, 3], "town": list("xyx")})
    assert Encoder(degree=2).fit_transform(frame).toarray()[:, -1].tolist() == [1, 4, 9]


@pytest.mark.parametrize("n_knots", [1, 2, 7, 500])
def test_ramps_span_the_piecewise_linear_curves(n_knots):
    x = np.r_[np.zeros(100), RNG.lognormal(size=200).round(1)]
    encoder = Encoder(knots=n_knots).fit(np.c_[x, x > 1])
    (curve,) = encoder.encoding_.curves
    knots = curve.points[1:]
    assert 0 < len(knots) <= n_knots
    later = np.linspace(0, 2 * x.max(), 2000)
    features = np.c_[np.ones(2000), encoder.transform(np.c_[later, 0 * later]).toarray()]
    hinges = np.maximum(later[:, None] - knots, 0)
    assert_allclose(features @ np.linalg.lstsq(features, hinges)[0], hinges, atol=1e-8)
    assert np.linalg.matrix_rank(features) == 2 + len(knots) == features.shape[1] - 1


def test_knots_on_a_continuous_column_are_its_quantiles():
    (curve,) = Encoder(knots=3).fit(np.linspace(0, 1, 1001)[:, None]).encoding_.curves
    assert_allclose(curve.points, [0, 0.25, 0.5, 0.75], atol=2e-3)


def test_a_column_far_from_zero_is_squared_from_its_middle():
    years = np.arange(1990, 2025).repeat(5)[:, None]
    model = MaxEnt(scale="std", encoder=Encoder(degree=2)).fit(
        years, y := abs(years[:, 0] - 2007) < 8
    )
    assert model.feature_names_.tolist() == ["x0", "(x0-2007)^2"]
    assert model.score(years, y) == 1


def test_adult_with_knots(in_data, linsep):
    facts = linsep.json("train adult/adult.data --test adult/adult.test --knots 128")
    assert facts["converged"]
    assert facts["test_accuracy"] >= 0.869


def test_circles_become_separable():
    X, y = make_circles(100, noise=0.05, factor=0.5, random_state=0)
    assert not separability(X, y)
    assert separability(X, y, encoder=Encoder(degree=2)).verify(X, y)
    assert trials(
        Perceptron(pick="random", encoder=Encoder(degree=2)), X, y, runs=5
    ).converged.all()


def test_trials_on_generated_data_equal_single_fits():
    model, target = Pocket(max_updates=30, encoder=Encoder(degree=3)), RandomTarget(40, noise=0.1)
    result = trials(model, target, runs=3, random_state=0)
    for seed, coef, error in zip(
        result.seeds.tolist(), result.coef, result.test_error, strict=True
    ):
        X, y, *test = target.sample(seed)
        assert_array_equal(model.set_params(random_state=seed).fit(X, y).coef_, coef)
        assert 1 - model.score(*test) == pytest.approx(error)


def test_refusals():
    with pytest.raises(ValueError, match="more than the limit"):
        Encoder(degree=30).fit(np.ones((2, 30)))
    with pytest.raises(ValueError, match="row 1: its products overflow"):
        Encoder(degree=2).fit([[1], [1e200]])
