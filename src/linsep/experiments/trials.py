"""`trials`."""

import warnings
from typing import Any

import numpy as np

from linsep import alerts
from linsep.checks import bad_value, check_count, check_n_jobs
from linsep.encoding.from_dask import in_memory
from linsep.estimators.base import draw_seed
from linsep.estimators.data.labels import find_classes, places_among
from linsep.experiments import in_kernels
from linsep.experiments.result import Trials
from linsep.experiments.target import RandomTarget
from linsep.matrix.blocks.threads import thread_count
from linsep.messages import Message
from linsep.parameters import parameters_of

_MOST_RUNS = 10**8


def trials(
    estimator: Any,
    X: Any,
    y: Any = None,
    runs: int = 2000,
    test: tuple[Any, Any] | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    *,
    coef_init: Any = None,
    intercept_init: Any = None,
    curves: bool = False,
) -> Trials:
    """Fit many times, each with a seed of its own.

    Parameters
    ----------
    estimator : estimator
        `Perceptron` and `Pocket` run whole inside kernels. Any other is fitted as usual.
    X, y : training data
        Or a `RandomTarget` as X and no y, for new data in each run.
    runs : int, default 2000
    test : (X, y), optional
    random_state : int, optional
        Fixes the seeds. By default, the estimator's own.
    n_jobs : int, optional
        Threads; by default, all cores. It does not change the result.
    coef_init, intercept_init : arrays, optional
        Each run's starting weights.
    curves : bool, default False
        For `Perceptron` and `Pocket`: also average the errors after each update, which
        `plot.history` draws.

    Examples
    --------
    >>> from linsep import Perceptron, RandomTarget
    >>> result = trials(Perceptron(pick="random", tie="mistake"), RandomTarget(10), random_state=0)
    >>> result.updates.shape, round(float(result.test_error.mean()), 2)
    ((2000,), 0.11)
    """
    check_count("runs", runs, least=1)
    if runs > _MOST_RUNS:
        raise bad_value("runs", f"at most {_MOST_RUNS:,}", runs)
    check_n_jobs(n_jobs)
    if isinstance(X, RandomTarget) and (y is not None or test is not None):
        raise ValueError("A RandomTarget makes its own labels and test rows, so give neither.")
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise ValueError("test must be a pair (X, y).")
    if not isinstance(X, RandomTarget) and not _is_random(estimator):
        raise ValueError(
            Message(
                "Nothing in these trials is random, so every run would be the same. With a "
                "perceptron, set `shuffle='once'`, `shuffle='epoch'` or `pick='random'`."
            )
        )
    (X, y), test = in_memory(X, y), test and tuple(in_memory(*test))
    if random_state is None:
        random_state = getattr(estimator, "random_state", None)
    # Distinct, and small enough for any estimator.
    seeds = np.random.default_rng(draw_seed(random_state)).choice(2**32, runs, replace=False)

    if in_kernels.can_run(estimator, X):
        threads = thread_count(estimator.n_jobs if n_jobs is None else n_jobs)
        result = in_kernels.run(
            estimator, X, y, test, seeds, threads, (coef_init, intercept_init), curves
        )
    elif curves:
        raise ValueError("Only the trials of a Perceptron or a Pocket have curves.")
    else:
        from linsep.experiments import by_fits  # which needs scikit-learn

        start = {"coef_init": coef_init, "intercept_init": intercept_init}
        given = {name: each for name, each in start.items() if each is not None}
        result = by_fits.run(estimator, X, y, test, seeds, given)
    if test is not None and (
        n_unknown := int((places_among(find_classes(y)[0], test[1]) < 0).sum())
    ):
        warnings.warn(
            f"{n_unknown:,} test rows have a label that y lacks. They count as wrong.", stacklevel=2
        )
    if result.capped.any():
        alerts.warn_unconverged(
            f"{result.capped.sum():,} of {runs:,} runs stopped without converging, so the true "
            "mean of the updates is higher. Raise the cap, or for a perceptron see whether it can "
            "stop at all with separability(X, y) or `linsep separable`, and use Pocket if it "
            "cannot.",
            stacklevel=2,
        )
    return result


def _is_random(estimator: Any) -> bool:
    if type(estimator).__module__.startswith("linsep."):
        settings = parameters_of(estimator)
        return settings.get("shuffle", "never") != "never" or settings.get("pick") == "random"
    from linsep.experiments import by_fits

    return bool(by_fits.seed_parameters(estimator))
