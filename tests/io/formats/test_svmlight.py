import tracemalloc

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_svmlight_file

from linsep import MaxEnt, read


def test_svmlight_against_scikit_learn(write):
    path = write("# made by hand\n+1 qid:3 1:0.5 4:-2e1 # why\n\n-1\n1 2:1\t3:7 \n")
    (X, y), (expected, labels) = read(path), load_svmlight_file(path)
    assert_array_equal(X.toarray(), expected.toarray())
    assert_array_equal(y, labels)


@pytest.mark.parametrize("training", ["1 0:1 2:1\n-1 1:1\n-1 3:1\n", "1 2:1\n-1 3:1 1:1\n"])
def test_an_index_always_means_the_same_feature(write, training):
    model = MaxEnt().fit(*read(write(training)))
    score = model.intercept_[0] + model.coef_[0, model.feature_names_.tolist().index("2")]
    for later in ("1 2:1\n-1 1:1\n", "1 2:1 9:5\n-1 1:1\n", "1 2:1\n-1 0:1\n"):
        for like in (model, None):
            assert_allclose(model.decision_function(read(write(later), like=like)[0])[0], score)


@pytest.mark.parametrize("width", [150, 151, 152, 9000, 9001])
def test_long_lines_are_recognised(write, width):
    row = " ".join(f"{at}:0.25" for at in range(1, width + 1))
    assert read(write(f"1 {row}\n-1 {row}\n"))[0].shape == (2, width)


def test_memory_follows_the_features_in_use(write):
    path = write("1 2000000000:1\n-1 1:1\n")
    MaxEnt().fit(*read(path))
    tracemalloc.start()
    model = MaxEnt().fit(*read(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.feature_names_.tolist() == ["1", "2000000000"]
    assert peak < 5e6
