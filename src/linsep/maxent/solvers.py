"""The solvers by name, and what each needs."""

from collections.abc import Callable
from typing import NamedTuple

from linsep.arrays import Floats
from linsep.maxent import gis, iis, lbfgs, newton, scaling
from linsep.maxent.monitor import Monitor
from linsep.maxent.problem import Problem, Solution


class Solver(NamedTuple):
    solve: Callable[[Problem, Floats | None, Monitor], Solution]
    default_max_iter: Callable[[Problem], int]
    is_iterative_scaling: bool = False  # needs values of at least 0, and takes `step_bound`
    takes_l1: bool = False


SOLVERS = {
    "newton": Solver(newton.solve, newton.default_max_iter, takes_l1=True),
    "lbfgs": Solver(lbfgs.solve, lbfgs.default_max_iter),
    "gis": Solver(gis.solve, scaling.default_max_iter, is_iterative_scaling=True),
    "iis": Solver(iis.solve, scaling.default_max_iter, is_iterative_scaling=True),
}
