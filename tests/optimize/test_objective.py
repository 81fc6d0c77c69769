import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import counts_problem

from linsep.losses.likelihood import padded
from linsep.losses.targets import Targets
from linsep.matrix.layouts.dense import Dense
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.objective import Line, Objective
from linsep.optimize.penalty import Penalty

STEP = 1e-5


@pytest.fixture(params=[2, 3, 45])
def case(request):
    n_classes = request.param
    rng = np.random.default_rng(n_classes)
    X, y = counts_problem(n_classes, n_classes)
    n_scores = 1 if n_classes == 2 else n_classes
    row_weights = rng.uniform(0.5, 2, len(y)) * (np.arange(len(y)) != 3)
    targets = Targets(y.astype(np.int32), row_weights, n_classes, n_scores)
    weights, direction = (padded(rng.normal(size=(7, n_scores)) / 3) for _ in range(2))
    likelihood = targets.likelihood(Dense.of(X), 1)
    l2, nothing = np.append(rng.random(6), 0), np.zeros(7)
    penalty = Penalty(l2, nothing, weights != 0, nothing > 0, n_scores)
    return Objective(likelihood, penalty), weights, direction


def test_gradient_and_hessian_match_finite_differences(case):
    objective, weights, direction = case
    point = objective.at(weights)
    ahead, behind = (objective.at(weights + step * direction) for step in (STEP, -STEP))
    slope = (ahead.value - behind.value) / (2 * STEP)
    assert_allclose((point.gradient * direction).sum(), slope, rtol=1e-6)
    product, curvature = Hessian(objective, point.scores, np.float64).times(direction)
    assert_allclose(product, (ahead.gradient - behind.gradient) / (2 * STEP), atol=1e-5)
    assert_allclose(curvature, (product * direction).sum())


def test_moments_are_entries_of_the_hessian(case):
    objective, weights, _ = case
    hessian = Hessian(objective, objective.at(weights).scores, np.float64)
    with_intercept, diagonal = hessian.moments()
    unit = np.zeros_like(weights)
    unit[2, 0] = 1
    column, _ = hessian.times(unit)
    assert_allclose(column[2, 0], diagonal[2, 0] + objective.penalty.l2[2])
    assert_allclose(column[-1, 0], with_intercept[2, 0])


def test_a_line_agrees_with_the_objective(case):
    objective, weights, direction = case
    line = Line(objective, objective.at(weights), direction.copy())
    trial, direct = line.trial(0.7), objective.at(weights + 0.7 * direction)
    assert_allclose([trial.value, trial.slope], [direct.value, (direct.gradient * direction).sum()])
    assert_allclose(
        trial.curvature, Hessian(objective, direct.scores, np.float64).times(direction)[1]
    )
    assert_allclose(line.end_at(trial).gradient, direct.gradient, atol=1e-10)
