import io

import numpy as np
import pytest
import scipy.sparse
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from oracles import counts_problem
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import scale

from linsep import AveragedPerceptron, MaxEnt, Perceptron, Pocket, RandomTarget, plot, trials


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


def test_training_curves():
    X, y = counts_problem(0, 2)
    model = Pocket(max_updates=30, record=True, random_state=0).fit(X, y)
    latest, pocket = plot.history(model).lines
    assert_array_equal(latest.get_ydata(), model.history_.train_errors)
    assert pocket.get_ydata()[-1] == model.train_errors_
    assert len(plot.history(AveragedPerceptron(epochs=4).fit(X, y)).lines[0].get_ydata()) == 4
    with pytest.raises(ValueError, match="record=True"):
        plot.history(Pocket().fit(X, y))


@pytest.mark.parametrize("measure", [None, "test_error"])
@pytest.mark.parametrize("rows", [2, 50])
def test_a_histogram_holds_every_run(measure, rows):
    result = trials(Perceptron(max_updates=10**7), RandomTarget(rows), runs=500, random_state=0)
    assert sum(bar.get_height() for bar in plot.trials(result, measure).patches) == 500


def test_weights_by_name_and_as_images():
    model = MaxEnt().fit([["win", "now"], ["win"], ["hi", "now"], ["you"]], [1, 1, 0, 0])
    assert plot.weights(model, top=2).get_yticklabels()[0].get_text() == "win"
    images = plot.weights(MaxEnt().fit(*load_digits(return_X_y=True))).images
    assert [image.get_array().shape for image in images] == [(8, 8)] * 10


def test_confusion_on_given_axes():
    X, y = counts_problem(0, 3)
    model, (_, ax) = MaxEnt().fit(X, y), pyplot.subplots()
    assert plot.confusion(model, X, y, ax=ax) is ax
    assert_allclose(
        ax.images[0].get_array(), confusion_matrix(y, model.predict(X), normalize="true")
    )


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_words_stay_plain_text():
    X, y = [{"$a_$": 1}, {"$\\b$": 1}, {"c": 1}, {}], ["$\\x$", "_hidden", "垃圾", "[red]"]
    model = MaxEnt().fit(X, y)
    pictures = (
        plot.data(X, y),
        plot.boundary(model, X, y),
        plot.weights(model),
        plot.confusion(model, X, y),
    )
    for ax in pictures:
        ax.figure.savefig(io.BytesIO())  # these would fail to parse as mathematics
    assert [text.get_text() for text in pictures[0].get_legend().get_texts()] == sorted(y)


def test_a_film_has_a_frame_for_each_update(tmp_path):
    plot.animate(
        Perceptron(tie="mistake"), [[3, 3], [4, 3], [1, 1]], [1, 1, -1], tmp_path / "a.gif"
    )
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 7
