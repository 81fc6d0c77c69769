"""The solvers by name. Each is a module of this package that defines `SOLVER`."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # the command line reads the names, and must not load the solvers for that
    from linsep.arrays import Floats
    from linsep.maxent.monitor import Monitor
    from linsep.maxent.problem import Problem, Solution

SOLVER_NAMES = ("auto", "newton", "lbfgs", "gis", "iis")


class Solver(NamedTuple):
    solve: Callable[["Problem", "Floats | None", "Monitor"], "Solution"]
    default_max_iter: Callable[["Problem"], int]
    is_iterative_scaling: bool = False  # needs values of at least 0, and takes `step_bound`
    takes_l1: bool = False


def solver_named(name: str) -> Solver:
    return importlib.import_module(f"linsep.maxent.{'newton' if name == 'auto' else name}").SOLVER
