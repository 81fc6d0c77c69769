import pytest
from numpy.testing import assert_array_equal
from oracles import counts_problem

from linsep import AveragedPerceptron, Perceptron, Pocket, RandomTarget, plot, trials


def test_training_curves():
    X, y = counts_problem(0, 2)
    model = Pocket(max_updates=30, record=True, random_state=0).fit(X, y)
    pocket, latest = plot.history(model).lines
    assert_array_equal(latest.get_ydata()[1:], model.history_.train_errors / len(y))
    assert pocket.get_ydata()[-1] == model.train_errors_ / len(y)
    assert len(plot.history(AveragedPerceptron(epochs=4).fit(X, y)).lines[0].get_ydata()) == 4
    with pytest.raises(ValueError, match="record=True"):
        plot.history(Pocket().fit(X, y))


@pytest.mark.parametrize("measure", [None, "test_error"])
@pytest.mark.parametrize("rows", [2, 50])
def test_a_histogram_holds_every_run(measure, rows):
    result = trials(Perceptron(max_updates=10**7), RandomTarget(rows), runs=500, random_state=0)
    assert sum(bar.get_height() for bar in plot.trials(result, measure).patches) == 500
