from matplotlib import pyplot
from numpy.testing import assert_allclose
from oracles import counts_problem
from sklearn.metrics import confusion_matrix

from linsep import MaxEnt, plot


def test_confusion_on_given_axes():
    X, y = counts_problem(0, 3)
    model, (_, ax) = MaxEnt().fit(X, y), pyplot.subplots()
    assert plot.confusion(model, X, y, ax=ax) is ax
    assert_allclose(
        ax.images[0].get_array(), confusion_matrix(y, model.predict(X), normalize="true")
    )
