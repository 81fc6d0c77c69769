"""What a solver supplies, and the solvers by name."""

import importlib
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # the command line reads the names, and must not load the solvers for that
    from linsep.arrays import Floats
    from linsep.optimize.instance import Instance

# Each is a module of this package that defines `SOLVER`.
SOLVERS = {
    "auto": "newton.solver",
    "newton": "newton.solver",
    "lbfgs": "lbfgs",
    "gis": "iterative_scaling.gis",
    "iis": "iterative_scaling.iis",
}


class Iterate(NamedTuple):
    """Where one step has led. The guesses decide only when the certificate is consulted."""

    weights: Callable[[], "Floats"]  # of the features, made only if they are wanted
    value: float
    remaining: float  # a guess at the distance from the minimum
    is_near: bool  # a guess that more steps are not worth their cost
    is_tentative: bool = False  # it counts as a step only if the cheapest bound proves it
    allowance: float = math.inf  # what a proof may cost, before more steps are the better try


class Solver(NamedTuple):
    # From a start or None: at least one iterate, and more for as long as it can improve on them.
    iterates: Callable[["Instance", "Floats | None"], Iterator[Iterate]]
    default_max_iter: Callable[["Instance"], int]
    is_iterative_scaling: bool = False  # needs values of at least 0, and takes `step_bound`
    takes_l1: bool = False
    runs_on_devices: bool = True


def solver_named(name: str) -> Solver:
    return importlib.import_module(f"linsep.optimize.{SOLVERS[name]}").SOLVER
