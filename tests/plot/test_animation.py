import pytest
from PIL import Image

from linsep import Perceptron, RandomTarget, plot


def test_a_film_has_a_frame_for_each_update(tmp_path):
    plot.animate(
        Perceptron(tie="mistake"), [[3, 3], [4, 3], [1, 1]], [1, 1, -1], tmp_path / "a.gif"
    )
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 7


def test_a_film_is_never_of_another_run():
    X, y, _, _ = RandomTarget(50).sample(0)
    model = Perceptron(pick="random", random_state=0).fit(X, y).set_params(random_state=1)
    with pytest.raises(ValueError, match="cannot be repeated"):
        plot.animate(model, X, y)
