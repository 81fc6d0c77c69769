from sklearn.datasets import load_digits

from linsep import MaxEnt, plot


def test_weights_by_name_and_as_images():
    model = MaxEnt().fit([["win", "now"], ["win"], ["hi", "now"], ["you"]], [1, 1, 0, 0])
    assert plot.weights(model, top=2).get_yticklabels()[0].get_text() == "win"
    images = plot.weights(MaxEnt().fit(*load_digits(return_X_y=True))).images
    assert [image.get_array().shape for image in images] == [(8, 8)] * 10
