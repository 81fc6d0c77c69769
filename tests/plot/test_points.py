import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import counts_problem
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from linsep import MaxEnt, plot


def drawn_points(ax):
    return np.vstack([each.get_offsets() for each in ax.collections])


def test_the_homework_shares(data):
    ax = plot.data(*data.homework("hw1_15_train"))
    assert "27.73%" in ax.get_xlabel()
    assert "26.63%" in ax.get_ylabel()


@pytest.mark.parametrize("n_columns", [4, 40])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array])
def test_pca_with_constant_and_far_columns(n_columns, layout):
    X, y = counts_problem(0, 2, n_columns=n_columns)
    X, y = X[np.argsort(y, kind="stable")], np.sort(y)
    peer = PCA(2).fit(scale(X))
    ax = plot.data(layout(np.c_[X + 1.7e9 * (np.arange(n_columns) == 0), np.full(len(X), 7)]), y)
    assert_allclose(abs(drawn_points(ax)), abs(peer.transform(scale(X))), atol=1e-5)
    assert f"{peer.explained_variance_ratio_[1]:.2%}" in ax.get_ylabel()


@pytest.mark.parametrize("X", [[[1.0], [2], [4]], np.ones((3, 2)), np.ones((3, 30))])
def test_data_with_too_few_directions(X):
    assert np.isfinite(drawn_points(plot.data(X, [0, 1, 1]))).all()
    assert np.isfinite(drawn_points(plot.boundary(MaxEnt().fit(X, [0, 1, 1]), X, [0, 1, 1]))).all()


def test_the_distance_view_puts_each_row_on_its_true_side():
    X, y = counts_problem(0, 2)
    X, y = X[np.argsort(y, kind="stable")], np.sort(y)
    model = MaxEnt().fit(X, y)
    heights = drawn_points(plot.boundary(model, X, y))[:, 1]
    assert_allclose(heights, model.decision_function(X) / np.linalg.norm(model.coef_))


def test_regions_match_the_predictions():
    X, y = counts_problem(0, 3, n_columns=2)
    model = MaxEnt().fit(X, y)
    centres = [patch.get_xy().mean(axis=0) for patch in plot.boundary(model, X, y).patches]
    assert model.predict(centres).tolist() == [0, 1, 2]


def test_with_many_classes_the_wrong_rows_are_below_zero():
    X, y = counts_problem(0, 4)
    model = MaxEnt().fit(X, y)
    below = drawn_points(plot.boundary(model, X, y))[:, 1] < 0
    assert below.sum() == (model.predict(X) != y).sum()


@pytest.mark.parametrize(("view", "copies"), [("auto", 1), ("distance", 1), ("distance", 3)])
def test_regions_of_data_on_one_line(view, copies):
    X, y = np.arange(10.0)[:, None].repeat(copies, axis=1), np.arange(10) > 7
    ax = plot.boundary(MaxEnt(alpha=0.01).fit(X, y), X, y, view=view)
    points = np.vstack([each.get_offsets() for each in ax.collections])
    assert [each.get_path().contains_points(points).sum() for each in ax.patches] == [8, 2]
    assert np.ptp(ax.lines[0].get_xydata(), axis=0).min() < 1e-9  # along an axis
