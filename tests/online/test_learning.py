import itertools
import pickle
import warnings

import numpy as np
import oracles
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from oracles import XOR_X, XOR_Y, counts_problem
from sklearn.exceptions import ConvergenceWarning

from linsep import Perceptron, Pocket
from linsep.online import fitting

PICKS, SHUFFLES = ["next", "same", "first", "random"], ["never", "once", "epoch"]
TIES = ["negative", "positive", "mistake"]


def fit_quietly(model, X, y):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X, y)


def test_the_homework(data):
    model = Perceptron().fit(*data.homework("hw1_15_train"))
    assert (model.n_updates_, model.intercept_[0], model.converged_) == (45, -3, True)
    assert_allclose(model.coef_, [[3.0841436, -1.583081, 2.391305, 4.5287635]], atol=1e-12)


def test_the_table_of_conventions(data):
    X, y = data.homework("hw1_15_train")
    table = [[Perceptron(pick=p, tie=t).fit(X, y).n_updates_ for t in TIES] for p in PICKS[:3]]
    assert table == [[45, 41, 45], [39, 35, 39], [60, 60, 60]]


def test_li_hang():
    model = Perceptron(tie="mistake", record=True).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert model.history_.row.tolist() == [0, 2, 2, 2, 0, 2, 2]
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 1]], [-3])
    assert model.update_counts_.tolist() == [2, 0, 5]


@pytest.mark.parametrize(
    ("tie", "updates"), [("negative", 212), ("positive", 233), ("mistake", 445)]
)
def test_two_close_points(tie, updates):
    model = Perceptron(tie=tie).fit([[10], [11]], [-1, 1])
    assert (model.n_updates_, model.predict([[10], [11]]).tolist()) == (updates, [-1, 1])


@pytest.mark.parametrize("pick", PICKS)
def test_only_the_first_row_is_wrong(pick):
    model = Perceptron(pick=pick).fit([[1], [-2], [-3]], [1, -1, -1])
    assert (model.n_updates_, model.coef_[0, 0], model.intercept_[0]) == (1, 1, 1)


def test_nothing_beats_the_zero_weights():
    model = Pocket(random_state=0).fit([[0], [0], [0]], [-1, -1, 1])
    assert (model.coef_[0, 0], model.intercept_[0], model.train_errors_) == (0, 0, 1)


@pytest.mark.parametrize(
    ("n_classes", "pick", "tie"),
    [each for each in itertools.product([2, 3], PICKS[:3], TIES) if each[::2] != (3, "positive")],
)
def test_against_numpy(n_classes, pick, tie):
    X, y = counts_problem(0, n_classes, n_rows=40)
    settings = {"pick": pick, "tie": tie, "learning_rate": 0.5, "bias": 2.0, "max_updates": 70}
    rows, path = oracles.perceptron(X, y, n_classes, pick, tie, 0.5, 2.0, 70)
    with_bias = np.c_[np.full(len(X), 2.0), X]
    errors = [
        sum(
            oracles.is_wrong(weights @ x, label, tie) for x, label in zip(with_bias, y, strict=True)
        )
        for weights in [0 * path[0], *path]
    ]
    model = fit_quietly(Perceptron(record=True, **settings), X, y)
    assert model.history_.row.tolist() == rows
    assert_array_equal(model.history_.coef, np.array(path)[:, :, 1:])
    assert_array_equal(model.history_["intercept"], 2 * np.array(path)[:, :, 0])
    assert model.history_.train_errors.tolist() == errors[1:]
    assert_array_equal(model.update_counts_, np.bincount(rows, minlength=len(y)))

    pocket = Pocket(**settings).fit(X, y)
    assert pocket.train_errors_ == min(errors)
    assert_array_equal(pocket.coef_, [0 * path[0], *path][np.argmin(errors)][:, 1:])
    assert_array_equal(pocket.last_coef_, model.coef_)


@pytest.mark.parametrize(("pick", "shuffle"), list(itertools.product(PICKS, SHUFFLES)))
def test_every_schedule_ends_with_no_row_wrong(pick, shuffle):
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(25, 2))
        y = X.sum(axis=1) > 0.2
        model = Perceptron(pick=pick, shuffle=shuffle, random_state=seed).fit(X, y)
        assert_array_equal(model.predict(X), y)
        assert_allclose(model.coef_[0], model.update_counts_ * (2 * y - 1) @ X, atol=1e-9)


def test_a_random_pick_is_even_over_the_wrong_rows():
    X, y = np.arange(8.0)[:, None], [0, 1, 1, 0, 0, 0, 0, 1]
    models = (Pocket(max_updates=1, random_state=seed) for seed in range(900))
    counts = sum(model.fit(X, y).update_counts_ for model in models)
    assert_allclose(counts, 300 * np.array(y), atol=4 * 200**0.5)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_layouts_give_the_same_bits(n_classes):
    for seed in range(20):
        X, y = counts_problem(seed, n_classes)
        X *= 0.1  # tenths round, so any other order of summing would flip some ties
        dense, sparse = (
            Pocket(random_state=seed, max_updates=300).fit(each, y)
            for each in (X, scipy.sparse.csr_array(X))
        )
        assert_array_equal(dense.last_coef_, sparse.last_coef_)
        assert_array_equal(dense.coef_, sparse.coef_)
        assert dense.train_errors_ == (sparse.predict(X) != y).sum()


@pytest.mark.parametrize("pick", PICKS)
def test_stopping_and_resuming_changes_nothing(monkeypatch, pick):
    X, y = counts_problem(0, 2)
    model = Pocket(pick=pick, shuffle="epoch", random_state=1, max_updates=200, record=True)
    whole = pickle.loads(pickle.dumps(model.fit(X, y)))
    monkeypatch.setattr(fitting, "_WORK_PER_SLICE", 50)
    assert_array_equal(model.fit(X, y).history_.row, whole.history_.row)
    assert_array_equal(model.coef_, whole.coef_)


def test_the_cap_gives_a_warning_that_points_to_the_pocket():
    with pytest.warns(ConvergenceWarning, match="max_updates=50 .*Pocket"):
        model = Perceptron(max_updates=50).fit(XOR_X, XOR_Y)
    assert (model.n_updates_, model.converged_) == (50, False)


def test_the_history_does_not_follow_later_changes_to_the_data():
    X = np.array([[3.0, 3], [4, 3], [1, 1]])
    model = Perceptron(record=True).fit(X, [1, 1, -1])
    X[:] = 0
    assert_array_equal(model.history_.coef[-1], model.coef_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_threads_find_the_same_pocket(n_classes):
    X, y = counts_problem(0, n_classes, n_rows=8000, n_columns=40)
    one, three = (Pocket(max_updates=150, random_state=0, n_jobs=n).fit(X, y) for n in (1, 3))
    assert_array_equal(one.coef_, three.coef_)
