import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from linsep import MaxEnt, read

X, Y = np.random.default_rng(0).random((6, 4), np.float32), np.array([0, 1, 2] * 2)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_reads(path, **options):
    found, y = read(path, **options)
    assert_array_equal(found.toarray() if scipy.sparse.issparse(found) else found, X, strict=True)
    assert_array_equal(y, Y)
    assert (model := MaxEnt().fit(found, y)).score(
        *read(path, like=model, **options)
    ) == model.score(X, Y)


def test_the_ways_to_save_two_arrays():
    np.savez_compressed("named", y=Y[:, None], X=X.reshape(6, 2, 2))
    np.savez("unnamed", X, Y)
    np.save("X_train", X), np.save("y_train", Y), np.save("joined", np.c_[X, Y.astype("f4")])
    scipy.sparse.save_npz("sparse", scipy.sparse.coo_array(X))
    for path in ("named.npz", "unnamed.npz", "X_train.npy", "joined.npy"):
        assert_reads(path)
    assert_reads("sparse.npz", label="y_train.npy")


def test_several_pairs():
    np.savez("both", x_train=X, y_train=Y, x_test=X + 1, y_test=Y)
    with pytest.raises(ValueError, match="name the array of labels with label="):
        read("both.npz")
    assert_reads("both.npz", label="y_train")


def test_records():
    np.save(
        "table",
        np.array(
            [(1.5, "a", b"p"), (2, "b", b"q")], [("size", ">f8"), ("town", "U1"), ("kind", "S1")]
        ),
    )
    found, y = read("table.npy")
    assert (found.rows(), y.tolist()) == ([(1.5, "a"), (2, "b")], ["p", "q"])


def test_a_pickle_is_never_loaded():
    np.savez("objects", X=X, y=Y.astype(object))
    with pytest.raises(ValueError, match="could run code"):
        read("objects.npz")
