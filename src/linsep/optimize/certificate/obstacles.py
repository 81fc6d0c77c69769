"""Why a fit has no proof. Nothing here can make a fit count as converged."""

from typing import Literal, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.optimize.certificate.separation import separating_columns
from linsep.optimize.instance import Instance
from linsep.optimize.presolve.huge_values import find_huge_values
from linsep.optimize.problem import Problem

_DROWNING = 1e10  # times a column's typical value


class Obstacle(NamedTuple):
    kind: Literal["separation", "drowning", "magnitude", "cap", "rounding"]
    features: Integers  # those responsible, the most first


def find_separation(instance: Instance, weights: Floats) -> Obstacle | None:
    problem = instance.problem
    if len(problem.one_sided_features):
        return Obstacle("separation", problem.one_sided_features)
    if (columns := separating_columns(instance, weights)) is None:
        return None
    return Obstacle("separation", _features_of(problem, columns))


def find_obstacle(problem: Problem, is_capped: bool) -> Obstacle:
    """For a problem that has a minimum."""
    drowned: Integers = np.arange(0)
    if problem.likelihood.has_rows:
        drowned = find_huge_values(problem.presolved, _DROWNING).columns
    if len(drowned):
        return Obstacle("drowning", _features_of(problem, drowned))
    return Obstacle("cap" if is_capped else "rounding", drowned)


def _features_of(problem: Problem, columns: Integers) -> Integers:
    """In the order of those stored columns."""
    sources, ranks = problem.presolved.columns.sources, np.zeros(problem.shape[0], np.int64)
    ranks[columns] = np.arange(1, len(columns) + 1)
    features = np.flatnonzero(ranks[sources])
    return features[np.argsort(ranks[sources[features]], kind="stable")]
