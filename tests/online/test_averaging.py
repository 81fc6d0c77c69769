import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import counts_problem

from linsep import AveragedPerceptron, Encoder


@pytest.mark.parametrize("n_classes", [2, 3])
def test_against_numpy(n_classes):
    X, y = counts_problem(0, n_classes)
    weights, visited = np.zeros((1 if n_classes == 2 else n_classes, 7)), []
    for x, label in [*zip(np.c_[X, np.ones(len(X))], y, strict=True)] * 3:
        if oracles.is_wrong(weights @ x, label, "mistake"):
            weights = weights + np.outer(oracles.direction(weights @ x, label), x)
        visited.append(weights)
    model = AveragedPerceptron(epochs=3, shuffle="never").fit(X, y)
    assert_allclose(np.c_[model.coef_, model.intercept_], np.mean(visited, axis=0), atol=1e-12)


@pytest.mark.parametrize(("scale", "spread"), [("std", np.std), ("range", np.ptp)])
def test_scale_is_like_dividing_the_columns(scale, spread):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 3)) * [1, 1e3, 1e-3], rng.integers(0, 3, 80)
    model = AveragedPerceptron(scale=scale, random_state=0).fit(X, y)
    divided = AveragedPerceptron(random_state=0).fit(X / spread(X, axis=0), y)
    assert_allclose(model.coef_ * spread(X, axis=0), divided.coef_)


def test_partial_fit_is_one_more_pass():
    X, y = counts_problem(0, 3)
    model = AveragedPerceptron(shuffle="never")
    for part in (slice(0, 30), slice(30, None), slice(None)):
        model.partial_fit(X[part], y[part])
    assert_array_equal(model.coef_, AveragedPerceptron(epochs=2, shuffle="never").fit(X, y).coef_)


def test_partial_fit_grows():
    model = AveragedPerceptron(shuffle="never")
    for _ in range(5):
        for word in ("red", "blue", "green"):
            model.partial_fit([{"word": word}], [word.upper()])
    assert model.classes_.tolist() == ["BLUE", "GREEN", "RED"]
    assert model.predict([{"word": "blue"}, {"word": "red"}]).tolist() == ["BLUE", "RED"]
    assert sorted(model.feature_names_) == ["word=blue", "word=green", "word=red"]


@pytest.mark.parametrize("binarize", [None, 1])
def test_growing_keeps_what_was_learnt(binarize):
    X, y = counts_problem(0, 2)
    X[:9, 0] = 0
    model = AveragedPerceptron(
        shuffle="never", encoder=Encoder(categorical="all", binarize=binarize)
    )
    whole = model.set_params(epochs=1).fit(X, y).decision_function(X)
    assert_allclose(model.fit(X[:9], y[:9]).partial_fit(X[9:], y[9:]).decision_function(X), whole)


def test_mnist(data):
    model = AveragedPerceptron(scale="range", random_state=0).fit(*data.mnist())
    assert model.score(*data.mnist("t10k")) >= 0.915


def test_a_key_becomes_text_once_batches_show_that():
    rows = [
        {"note": f"the {'good' if at % 2 else 'poor'} thing came on day {at}"} for at in range(40)
    ]
    model = AveragedPerceptron(random_state=0)
    for at, row in enumerate(rows[:30]):
        model.partial_fit([row], [at % 2], classes=[0, 1])
    assert model.encoder_.roles_ == {"note": "text"}
    assert model.score(rows[30:], [0, 1] * 5) == 1
    with pytest.warns(UserWarning, match="No row has a text under 'note'"):
        model.predict([{"body": "a good thing"}] * 5)
