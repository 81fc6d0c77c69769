import dataclasses
import warnings

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from oracles import XOR_X, XOR_Y, counts_problem
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from linsep import AveragedPerceptron, MaxEnt, Perceptron, Pocket, RandomTarget, trials
from linsep.online import fitting


def assert_mean(values, mean, deviation):
    assert abs(values.mean() - mean) <= 4 * deviation / len(values) ** 0.5
    assert_allclose(values.std(), deviation, rtol=0.1)


@pytest.mark.parametrize("rate", [1, 0.5])
def test_shuffled_homework(data, rate):
    model = Perceptron(shuffle="once", learning_rate=rate)
    assert_mean(trials(model, *data.homework("hw1_15_train"), random_state=0).updates, 40.10, 11.6)


def test_pocket_homework(data):
    train, test = data.homework("hw1_18_train"), data.homework("hw1_18_test")
    short, long = (
        trials(Pocket(max_updates=n), *train, test=test, random_state=0) for n in (50, 100)
    )
    assert_mean(short.test_error, 0.1330, 0.025)
    assert_mean(short.last_test_error, 0.356, 0.174)
    assert_mean(long.test_error, 0.1158, 0.016)


@pytest.mark.parametrize(("bias", "median"), [(1, 11), (10, 15), (0, 17)])
def test_the_2020_homework(data, bias, median):
    model = Perceptron(pick="random", bias=bias)
    result = trials(model, *data.homework("hw1_2020_train"), runs=20_000, random_state=0)
    assert np.median(result.updates) == median
    assert bias != 1 or np.median(result.intercept) == -7


@pytest.mark.filterwarnings("ignore:.* runs stopped without converging")
@pytest.mark.parametrize(
    ("rows", "low", "high", "error"), [(10, 5, 5, 0.11), (100, 56, 63, 0.0134)]
)
def test_random_targets(rows, low, high, error):
    result = trials(Perceptron(pick="random", tie="mistake"), RandomTarget(rows), random_state=0)
    assert low <= np.median(result.updates) <= high
    assert abs(result.test_error.mean() - error) <= 4 * result.test_error.std() / 2000**0.5


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        Pocket(max_updates=40, tie="mistake"),
        Perceptron(shuffle="epoch", max_updates=40),
        AveragedPerceptron(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_run_can_be_replayed(model, n_classes):
    (X, y), (X_test, y_test) = counts_problem(0, n_classes), counts_problem(1, n_classes + 1)
    with warnings.catch_warnings(action="ignore"):
        result = trials(model, X, y, runs=19, test=(X_test, y_test), random_state=0)
        for run, seed in enumerate(result.seeds):
            replay = clone(model).set_params(random_state=seed).fit(X, y)
            assert_array_equal(result.coef[run], replay.coef_)
            assert_array_equal(result.intercept[run], replay.intercept_)
            assert result.updates[run] == replay.n_updates_
            assert result.test_error[run] == np.mean(replay.predict(X_test) != y_test)
            if getattr(model, "last_coef_", None) is None and hasattr(replay, "train_errors_"):
                assert result.train_error[run] == replay.train_errors_ / len(y)


def test_generated_runs_can_be_replayed_even_with_one_class():
    target, model = RandomTarget(3, dims=3, noise=0.1, test_rows=50), Pocket(max_updates=9)
    result = trials(model, target, runs=30, random_state=0)
    samples = [target.sample(seed) for seed in result.seeds]
    assert any(len(set(y)) == 1 for _, y, *_ in samples)
    for run, (X, y, X_test, y_test) in enumerate(samples):
        replay = model.set_params(random_state=result.seeds[run]).fit(X, y, classes=[-1, 1])
        assert_array_equal(result.coef[run], replay.coef_)
        assert result.test_error[run] == np.mean(replay.predict(X_test) != y_test)


def test_noise_flips_that_share_of_labels():
    (_, clean, *_), (_, noisy, *_) = (RandomTarget(10_000, noise=p).sample(0) for p in (0, 0.2))
    assert abs(np.mean(clean != noisy) - 0.2) < 4 * 0.004


def test_threads_slices_and_layouts_change_nothing(monkeypatch):
    X, y = counts_problem(0, 2)
    settings = {"runs": 11, "test": (X, y), "random_state": 3}
    expected = trials(Pocket(max_updates=60), X, y, n_jobs=1, **settings)
    monkeypatch.setattr(fitting, "_WORK_PER_SLICE", 200)
    result = trials(Pocket(max_updates=60), scipy.sparse.csr_array(X), y, n_jobs=3, **settings)
    for name, values in dataclasses.asdict(expected).items():
        assert_array_equal(getattr(result, name), values)


def test_capped_runs_are_counted():
    with pytest.warns(ConvergenceWarning, match=r"\d+ of 200 runs stopped"):
        result = trials(Perceptron(max_updates=5), RandomTarget(10), runs=200, random_state=0)
    row = result.summary().row(0, named=True)
    assert 0 < row["capped"] == (~result.converged).sum()
    assert (row["runs"], row["mean"], row["at_least"]) == (200, result.updates.mean(), True)
    with pytest.warns(ConvergenceWarning, match="3 of 3"):
        result = trials(Perceptron(pick="random", max_updates=5), XOR_X, XOR_Y, runs=3)
    assert result.summary().select("mean", "std_error").row(0) == (5, None)


@pytest.mark.parametrize("model", [MaxEnt(), make_pipeline(SGDClassifier())])
def test_other_estimators(model):
    first, second = (trials(model, RandomTarget(6), runs=40, random_state=0) for _ in "12")
    assert_array_equal(first.test_error, second.test_error)
    assert 0.05 < first.test_error.mean() < 0.35
    assert first.summary()["name"].to_list() == ["train_error", "test_error"]


@pytest.mark.parametrize("model", [Perceptron(), Pocket(pick="next"), MaxEnt()])
def test_nothing_random_is_an_error(model):
    with pytest.raises(ValueError, match=r"shuffle.*pick"):
        trials(model, XOR_X, XOR_Y)
