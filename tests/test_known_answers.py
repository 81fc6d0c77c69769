import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits

from linsep import Encoder, MaxEnt

TEXTBOOK = {"alpha": 0, "pairs": "observed", "fit_intercept": False, "tol": 0}


@pytest.mark.parametrize(
    ("solver", "step_bound", "objective", "errors"),
    [
        ("iis", 10_000, 1969.88523, 307),
        ("iis", None, 691.440614, 105),
        ("gis", None, 691.517686, 105),
    ],
)
def test_the_textbook_iis_job(data, solver, step_bound, objective, errors):
    (images, digits), (test_images, test_digits) = data.mnist(), data.mnist("t10k")
    encoder = Encoder(binarize=128, categorical="all")
    model = MaxEnt(solver=solver, step_bound=step_bound, max_iter=500, encoder=encoder, **TEXTBOOK)
    model.fit(images[:20_000], digits[:20_000] == 0)
    assert_allclose(model.objective_, objective, rtol=3e-9)
    assert (model.predict(test_images) != (test_digits == 0)).sum() == errors
    assert model.n_weights_ == 2697


def test_the_opennlp_job(data):
    model = MaxEnt(solver="gis", max_iter=100, **TEXTBOOK).fit(*data.ppattach())
    X, y = data.ppattach("devset")
    assert_allclose(model.objective_, 2125.81372, rtol=3e-9)
    assert (model.n_weights_, (model.predict(X) == y).sum()) == (17_932, 3231)


def test_digits():
    assert_allclose(MaxEnt().fit(*load_digits(return_X_y=True)).objective_, 17.032352, rtol=3e-8)


@pytest.mark.parametrize(
    ("name", "minimum"),
    [
        ("newsgroups", 14444.8043),
        ("banking77", 3632.31074),
        ("conll", 19051.2631),
        ("adult", 10309.6586),
    ],
)
def test_minima(data, name, minimum):
    X, y = getattr(data, name)()
    model = MaxEnt().fit(X, y)
    assert_allclose([model.objective_, oracles.objective(model, X, y)], minimum, rtol=1e-6)


def test_mnist(data):
    (images, digits), (test_images, test_digits) = data.mnist(), data.mnist("t10k")
    model = MaxEnt().fit(images / 255, digits)
    assert_allclose(model.objective_, 13927.06, rtol=1e-6)
    assert_allclose(model.score(test_images / 255, test_digits), 0.9256, atol=1.5e-4)


def test_a9a(data):
    model, (X, y) = MaxEnt().fit(*data.a9a()), data.a9a("a9a.t")
    assert_allclose(model.objective_, 10528.5724, rtol=1e-6)
    assert (model.predict(X) != y).sum() == 2446


def test_adult_as_dicts(data):
    model = MaxEnt().fit(*data.adult_dicts())
    assert_allclose(model.objective_, 10309.6586, rtol=1e-6)
    assert round(model.score(*data.adult_dicts("adult.test")), 4) == 0.8531


def test_ppattach(data):
    assert_allclose(MaxEnt().fit(*data.ppattach()).objective_, 6383.00611, rtol=1e-6)
    # One row of the development set is so near the boundary that it needs the tighter tolerance.
    model, (X, y) = MaxEnt(tol=1e-9).fit(*data.ppattach()), data.ppattach("devset")
    assert np.sum(model.predict(X) == y) == 3316
