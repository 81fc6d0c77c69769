import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from linsep import MaxEnt


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_has_the_same_label_alone_as_in_a_batch(size, dtype):
    rng = np.random.default_rng(0)
    model = MaxEnt().fit(rng.normal(size=(200, 30)), np.arange(200) % 40)
    model.coef_ = (
        rng.normal(size=(4, 30)).repeat(10, axis=0) * (1 + 1e-16 * rng.normal(size=(40, 30))) / size
    )
    model.coef_[::3] *= 1 + 1e-8 * rng.normal(size=30)
    model.intercept_ = np.zeros(40)
    X = (rng.normal(size=(8000, 30)) * size).astype(dtype)
    pieces = np.concatenate([model.decision_function(each) for each in np.split(X, 8)])
    assert_array_equal(model.predict(X), pieces.argmax(axis=1))
    assert_array_equal((scores := model.decision_function(X)).argmax(axis=1), pieces.argmax(axis=1))
    assert_allclose(scores, pieces, atol=1e-12)


def test_labels_need_no_array_of_all_scores():
    rng = np.random.default_rng(0)
    model, X = (
        MaxEnt().fit(rng.normal(size=(600, 5)), np.arange(600) % 300),
        rng.normal(size=(50_000, 5)),
    )
    model.predict(X[:2000])
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 300 * 8 / 3
