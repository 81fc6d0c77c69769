"""The method for large data: Newton's method on the squared hinge loss, with a shrinking ridge.

If the classes can be separated, some ridge is small enough to do it. If not, the rows' shortfalls
from the margin become a witness as the ridge vanishes.
"""

import itertools

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.losses.hinge import SquaredHinge
from linsep.losses.targets import Targets
from linsep.matrix.layouts.layout import Layout
from linsep.optimize.instance import Instance
from linsep.optimize.newton.steps import Newton
from linsep.optimize.newton.system import NewtonSystem
from linsep.optimize.problem import Problem
from linsep.separable.proofs import Separator, TwoClasses, Witness, separator_along
from linsep.separable.witnesses import sharpened

_RIDGES = 10.0 ** np.arange(1, -22, -2)
_STEPS_PER_RIDGE = 60


class _HingeTargets(Targets):
    def loss(self, labels: Integers, weights: Floats, layout: Layout) -> SquaredHinge:
        return SquaredHinge(2.0 * labels[:, None] - 1)


def solve(data: TwoClasses, threads: int) -> tuple[Separator | Witness | None, Floats]:
    """A proof or None, and the last signed scores."""
    labels, ones = (data.signs > 0).astype(np.int32), np.ones(len(data.signs))
    likelihood = _HingeTargets(labels, ones, 2, n_scores=1).likelihood(data.layout, threads)
    problem = Problem(likelihood, scale="range")
    weights: Floats = np.zeros(problem.presolved.centred.shape)
    for ridge in _RIDGES:
        progress.report("Proving", None, f"ridge {ridge:.0e}")
        instance = Instance(problem, ridge, tol=0.0)
        system = NewtonSystem(instance.objective, needs_float64=True, factorise="each time")
        steps = Newton(system, instance.objective.at(weights), roughest=1e-4)
        for step in itertools.islice(steps, _STEPS_PER_RIDGE):
            if step.gain <= 1e-4 and step.length > 0.5:
                break
        point, weights = step.point, step.point.weights
        margins = data.signs * np.concatenate(point.scores.items)[:, 0]
        proof: Separator | Witness | None = None
        if margins.min() > 0:
            proof = separator_along(data, instance.expand(weights)[:-1, 0])
        elif point.value - point.loss < 1e-4 * point.loss:
            proof = sharpened(data, np.maximum(1 - margins, 0))
        if proof is not None:
            break
    return proof, margins
