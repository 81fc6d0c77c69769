from PIL import Image

from linsep import Perceptron, plot


def test_a_film_has_a_frame_for_each_update(tmp_path):
    plot.animate(
        Perceptron(tie="mistake"), [[3, 3], [4, 3], [1, 1]], [1, 1, -1], tmp_path / "a.gif"
    )
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 7
