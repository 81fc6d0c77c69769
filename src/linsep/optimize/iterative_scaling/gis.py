"""Generalised iterative scaling (Darroch and Ratcliff, 1972): one total stands for all rows."""

from collections.abc import Iterator

import numpy as np

from linsep.arrays import Floats
from linsep.matrix.layouts.converting import specialised
from linsep.messages import Message, Option
from linsep.optimize.instance import Instance
from linsep.optimize.iterative_scaling.update import (
    default_max_iter,
    feature_totals,
    scale_iteratively,
)
from linsep.optimize.solvers import Iterate, Solver


def iterates(instance: Instance, start: Floats | None) -> Iterator[Iterate]:
    problem = instance.problem
    largest = float(max(feature_totals(problem).gather(np.max)))
    bound = largest if problem.step_bound is None else problem.step_bound
    if bound < largest * (1 - 1e-12):
        template = (
            "{} is below the largest feature total, {:.12g}, so the objective could rise. Raise "
            "it, or leave it out."
        )
        raise ValueError(Message(template, Option("step_bound", bound), largest))
    likelihood = problem.likelihood
    if problem.likelihood.n_scores == 1:
        likelihood = likelihood.with_layouts(
            lambda block: specialised(block.layout, for_one_score=True)
        )

    def expect(weights: Floats) -> tuple[float, Floats]:
        # The loss's gradient is the expected counts minus the observed.
        loss, gradient = likelihood.evaluate(problem.unmapped(weights))
        expected = problem.observed_sums + likelihood.by_label(problem.feature_sums(gradient))
        return loss, expected[:, :, None]

    return scale_iteratively(instance, start, np.array([bound], np.float64), expect)


SOLVER = Solver(iterates, default_max_iter, is_iterative_scaling=True)
