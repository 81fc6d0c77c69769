"""What each kind of training leaves on record. The model file stores these fields by name."""

import math
from dataclasses import dataclass, field

from linsep.arrays import Array, Floats, Integers
from linsep.online.averaging import Averager
from linsep.online.history import History


class Curves(dict[str, Array]):
    """Arrays of one length, by key or as attributes."""

    def __getattr__(self, name: str) -> Array:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True, kw_only=True)
class LikelihoodFit:
    alpha: float
    objective: float
    gap: float = math.nan
    converged: bool
    n_iter: int
    n_weights: int
    history: Curves
    cv_curve: Curves | None = None


@dataclass(frozen=True, kw_only=True)
class PerceptronFit:
    converged: bool
    n_updates: int
    train_errors: int
    update_counts: Integers
    last_coef: Floats | None = None  # with a pocket, the perceptron's own final weights
    last_intercept: Floats | None = None
    history: History | None = field(default=None, metadata={"stored": False})  # it holds the rows


@dataclass(frozen=True, kw_only=True)
class AveragedFit:
    converged: bool
    n_updates: int
    history: Curves
    averager: Averager


@dataclass(frozen=True, kw_only=True)
class EpochsFit:
    converged: bool
    n_updates: int
    n_weights: int
    history: Curves


Fit = LikelihoodFit | PerceptronFit | AveragedFit | EpochsFit
