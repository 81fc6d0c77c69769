import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from oracles import D8_X, D8_Y, counts_problem, in_every_layout
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from linsep import AveragedPerceptron, Encoder, MaxEnt, Perceptron, Pocket

pytestmark = pytest.mark.filterwarnings("ignore:The perceptron reached")


@pytest.fixture(params=[Perceptron, Pocket, AveragedPerceptron, MaxEnt])
def model(request):
    return request.param(random_state=0)


@parametrize_with_checks([Perceptron(), Pocket(), AveragedPerceptron(), MaxEnt(), Encoder()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipeline_search_and_pickle(model):
    X, y = counts_problem(0, 3)
    pipeline = make_pipeline(StandardScaler(), model)
    grid = {f"{pipeline.steps[1][0]}__encoder": [None, Encoder(binarize=0)]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    assert_array_equal(copy.decision_function(X), search.decision_function(X))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_layouts_agree(model, n_classes):
    X, y = counts_problem(4, n_classes)
    if hasattr(model, "scale"):
        model.set_params(scale="std")
    expected = clone(model).fit(X, y).decision_function(X)
    for layout in [*in_every_layout(X), pd.DataFrame(X), pl.DataFrame(X)]:
        scores = model.fit(layout, y).decision_function(layout)
        assert_allclose(scores, expected, rtol=0, atol=1e-8 if isinstance(model, MaxEnt) else 0)


def test_awkward_arrays_give_the_dense_model_and_stay_unchanged(model, tmp_path):
    X, y = counts_problem(5, 2)
    expected = clone(model).fit(X, y).coef_
    rows, columns = np.nonzero(X[:, ::-1])
    # Each value as two halves, with the columns backwards and 64-bit indices.
    parts = np.repeat(X[rows, 5 - columns] / 2, 2), np.repeat(5 - columns, 2)
    messy = scipy.sparse.csr_array((*parts, 2 * np.append(0, (X != 0).sum(1).cumsum())), X.shape)
    before = messy.data.copy(), messy.indices.copy()
    np.save(tmp_path / "X.npy", X)
    for awkward in (messy, np.load(tmp_path / "X.npy", mmap_mode="r"), X.astype(">f8")):
        assert_allclose(model.fit(awkward, y).coef_, expected, atol=1e-9)
    assert messy.indices.dtype == np.int64
    assert_array_equal((messy.data, messy.indices), before)


@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [False, True], ["no", "yes"], [0.0, 1.0]])
def test_labels_come_back_in_their_type(model, labels):
    expected = clone(model).fit(D8_X, D8_Y).coef_
    model.fit(D8_X, [labels[index] for index in D8_Y])
    assert_array_equal(model.coef_, expected)
    assert type(model.predict(D8_X).tolist()[0]) is type(labels[0])


def test_declared_classes(model):
    model.fit(D8_X, D8_Y, classes=[2, 1, 0])
    assert (model.classes_.tolist(), model.coef_.shape) == ([0, 1, 2], (3, 1))
    assert model.fit(D8_X, [1] * 8, classes=[0, 1]).predict(D8_X).tolist() == [1] * 8


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0.0, 1], [1, np.nan]], [0, 1], "row 1: column 'x1' contains NaN"),
        ([{"a": 1}, {"a": float("inf")}], [0, 1], "row 1: column 'a' contains infinity"),
        (np.empty((0, 2)), [], "0 sample"),
        ([], [], "no rows"),
        (D8_X, [1] * 8, "only one class"),
        (D8_X, D8_Y[:5], "8 rows, but y has 5"),
        (D8_X, D8_Y + 0.5, "continuous"),
        ([[0], [1]], ["a", None], "row 1: .* in None"),
        ([[0], [1]], ["a", 1], "row 1: .* in 1"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_the_old_model(model, X, y, message):
    before = model.fit(D8_X, D8_Y).decision_function(D8_X)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    assert_array_equal(model.decision_function(D8_X), before)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (MaxEnt(step_bound=10), "step_bound belongs to iterative scaling"),
        (MaxEnt(solver="iis", step_bound=2), "below the largest feature total"),
        (MaxEnt(alpha=-1), "alpha must be a finite number of at least 0"),
        (MaxEnt(threshold=0.3), "threshold needs two classes"),
        (MaxEnt(solver="sag"), "solver must be one of"),
        (MaxEnt(class_weight={7: 1}), "labels that y lacks: 7"),
        (Perceptron(tie="positive"), "needs two classes"),
        (Pocket(learning_rate=0), "learning_rate must be a finite number above 0"),
        (AveragedPerceptron(epochs=0), "epochs must be"),
        (AveragedPerceptron(n_jobs=0), "n_jobs must be"),
    ],
)
def test_bad_parameters(bad, message):
    with pytest.raises(ValueError, match=message):
        bad.fit(*counts_problem(0, 3))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_narrow_types_are_not_copied_to_float64(dtype):
    rng = np.random.default_rng(0)
    X, y = rng.integers(1, 9, (60_000, 100)).astype(dtype), rng.integers(0, 2, 60_000)
    for model in (MaxEnt(), AveragedPerceptron(epochs=1, scale="std")):
        model.fit(X, y)  # compiling takes memory too
        tracemalloc.start()
        model.fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 3 * X.size


def test_threads_change_nothing_beyond_tol():
    X, y = counts_problem(0, 3, n_rows=20_000, n_columns=40)
    one, many, again = (MaxEnt(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 3, 3))
    assert_allclose(one.objective_, many.objective_, rtol=1e-6)
    assert_array_equal(many.coef_, again.coef_)


def test_large_bytes_give_the_model_of_floats(model):
    X, y = counts_problem(0, 2, n_rows=3000)
    floats, narrow = (clone(model).fit(each, y).coef_ for each in (X, X.astype(np.uint8)))
    assert_allclose(narrow, floats, rtol=0, atol=1e-8 if isinstance(model, MaxEnt) else 0)


def test_a_search_can_set_the_default_encoder():
    model = (
        MaxEnt().set_params(encoder__ngrams=1, encoder__char_ngrams=0).fit(["a b", "b c"], [0, 1])
    )
    assert model.feature_names_.tolist() == ["a", "b", "c"]
