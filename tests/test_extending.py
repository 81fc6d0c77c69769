"""Follows "Adding to it" in docs/architecture.md. Each part here would be one file there."""

import sys
import types
from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from linsep import MaxEnt, read
from linsep.io.formats import registry
from linsep.io.tables.batches import array_batch
from linsep.io.tables.heading import arrange
from linsep.losses.likelihood import Block, Likelihood
from linsep.losses.targets import Targets
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import all_rows
from linsep.matrix.stats.gram import kronecker_gram
from linsep.optimize.instance import Instance
from linsep.optimize.loop import minimise
from linsep.optimize.penalty import Penalty
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import Iterate, Solver, solver_named

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 5))
Y = (X[:, :3] * [2, 1, 0] + RNG.gumbel(size=(200, 3))).argmax(axis=1).astype(np.int32)


def norms(weights):
    return np.linalg.norm(weights, axis=1)


class GroupLasso(Penalty):
    """A feature is used by all classes or by none."""

    def l1_value(self, weights):
        return self.l1 @ norms(weights)

    def l1_change(self, weights, direction, step):
        return self.l1_value(weights + step * direction) - self.l1_value(weights)

    def prox(self, values):
        return values * np.maximum(1 - self.l1 / (norms(values) + 1e-300), 0)[:, None]

    def conjugate_gap(self, weights, gradient, errors, objective, threads):
        excess = max(((norms(gradient) + errors)[:-1] / self.l1[:-1]).max() - 1, 0)
        return self.l1_value(weights) + np.vdot(weights[:-1], gradient[:-1]) + excess * objective


def proximal_gradient(instance, start):
    objective, point = instance.objective, instance.first_point(start)
    curvature = np.linalg.norm(X, 2) ** 2
    while True:
        point = objective.at(
            objective.penalty.prox(curvature * point.weights - point.gradient) / curvature
        )
        yield Iterate(lambda own=point: instance.expand(own.weights), point.value, 0.0, True)


def test_a_penalty_with_its_solver():
    likelihood = Targets(Y, np.ones(200), 3, 3).likelihood(Dense.of(X), 1)
    instance = Instance(Problem(likelihood, l1_ratio=1, penalty_kind=GroupLasso), 15.0, 1e-6)
    solution = minimise(instance, Solver(proximal_gradient, lambda _: 2000))

    def objective(flat):
        weights = flat.reshape(6, 3)
        logs = log_softmax(X @ weights[:-1] + weights[-1], axis=1)
        return (
            15 * np.sqrt((weights[:-1] ** 2).sum(axis=1) + 1e-16).sum() - logs[range(200), Y].sum()
        )

    assert solution.gap <= 1e-6
    assert solution.objective == pytest.approx(objective(solution.weights))
    assert solution.objective <= minimize(objective, np.ones(18)).fun * (1 + 1e-6)
    assert set(np.count_nonzero(solution.weights, axis=1)) == {0, 3}


class SoftLabels(NamedTuple):
    """Each row has a share of the second class, as from a teacher's probabilities."""

    shares: np.ndarray

    def evaluate(self, scores, change, step):
        own = scores + step * change
        return (np.logaddexp(0, own) - self.shares * own).sum(), expit(own) - self.shares

    def residuals(self, scores, change, step):
        return self.evaluate(scores, change, step)[1]

    def variances(self, residuals):
        return (residuals + self.shares) * (1 - residuals - self.shares)

    def derivatives(self, residuals, change):
        return np.vdot(residuals, change), np.vdot(self.variances(residuals), change**2)

    def apply_curvature(self, residuals, change):
        change *= self.variances(residuals)

    def hessian(self, layout, rows, residuals):
        return kronecker_gram(layout, rows, self.variances(residuals))

    def log_odds(self, scores):
        return scores


@pytest.mark.parametrize(("solver", "l1_ratio"), [("newton", 0), ("newton", 1), ("lbfgs", 0)])
def test_a_loss(solver, l1_ratio):
    shares, layout = expit(X[:, 0] + RNG.normal(size=200)), Dense.of(X)
    blocks = Blocks([Block(layout, all_rows(layout), np.ones(200), SoftLabels(shares[:, None]))])
    likelihood = Likelihood.of(blocks, np.array([200 - shares.sum(), shares.sum()]), 1)
    instance = Instance(Problem(likelihood, l1_ratio=l1_ratio), 2.0, 1e-6)
    solution = minimise(instance, solver_named(solver))
    twice = np.r_[X, X], np.arange(400) < 200, np.r_[shares, 1 - shares]
    assert solution.gap <= 1e-6
    assert solution.objective == pytest.approx(
        MaxEnt(alpha=2, l1_ratio=l1_ratio).fit(*twice).objective_
    )


def read_digits(file, options):
    """One digit for each column, with nothing between them."""
    for numbered in file.lines(options.batch_size):
        table = np.array([list(text.strip()) for _, text in numbered]).astype(np.uint8)
        heading = arrange(None, table.shape[1], file, options)
        yield array_batch(table, np.array([line for line, _ in numbered]), heading, options)


def test_a_format(monkeypatch, write, linsep):
    module = types.SimpleNamespace(
        recognises=lambda file: file.suffix == ".digits", read=read_digits
    )
    monkeypatch.setitem(sys.modules, "linsep.io.formats.digits", module)
    monkeypatch.setattr(
        registry, "_FORMATS", [registry.Format("digits", "digits"), *registry._FORMATS]
    )
    found, labels = read(write("190\n811\n" * 5, "a.digits"))
    assert (found[:2].tolist(), labels[:2].tolist()) == ([[1, 9], [8, 1]], [0, 1])
    assert linsep.json("train a.digits --test a.digits --memory 1MB")["test_errors"] == 0
