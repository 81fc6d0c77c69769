"""`alpha="cv"`: the penalty with the least held-out log loss, along a warm-started path."""

import math
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from linsep import alerts, progress
from linsep.arrays import Floats, Integers
from linsep.checks import check_number
from linsep.losses.likelihood import Likelihood
from linsep.messages import Message
from linsep.model.fits import Curves
from linsep.optimize.instance import Instance
from linsep.optimize.loop import minimise
from linsep.optimize.problem import Problem
from linsep.optimize.solvers import Solver
from linsep.splits import Split

DEFAULT_FOLDS = 5
_MOST_STEPS = 80
_PATIENCE = 3  # worse steps in a row, after which the default path ends
_FOLD_TOL = 1e-4  # ample to rank penalties that are a factor of three apart


class Fold(NamedTuple):
    """Both parts have the features that the training part showed."""

    training: Problem
    held_out: Likelihood


def splits_from(
    folds: Any, own: Callable[[int], list[Split]], X: Any, y: Any, groups: Any = None
) -> list[Split]:
    """`folds` is a number, a scikit-learn splitter, or pairs of row indices."""
    if folds is None or isinstance(folds, Integral):
        return own(DEFAULT_FOLDS if folds is None else int(folds))
    if isinstance(folds, str) or not (hasattr(folds, "split") or isinstance(folds, Iterable)):
        raise ValueError(f"folds must be a number, a splitter or a list of splits; got {folds!r}.")
    needs_groups = hasattr(folds, "get_metadata_routing") and folds.get_metadata_routing().consumes(
        "split", ["groups"]
    )
    if needs_groups and groups is None:
        raise ValueError("This splitter needs groups. Give folds=splitter.split(X, y, groups).")
    pairs = folds.split(X, y, groups) if hasattr(folds, "split") else folds
    if not (splits := [(_row_numbers(kept), _row_numbers(held)) for kept, held in pairs]):
        raise ValueError("folds gives no splits.")
    return splits


def _row_numbers(rows: Any) -> Integers:
    """Ascending, as parts need them."""
    return np.flatnonzero(rows) if (rows := np.asarray(rows)).dtype == bool else np.sort(rows)


def choose_alpha(
    problem: Problem,
    folds: list[Fold],
    given: Any,
    solver: Solver,
    tol: float,
    max_iter: int | None,
) -> tuple[float, Curves]:
    """The best alpha, and the curve: `alpha`, `log_loss` and its `std_error` over the folds."""
    if not folds:
        raise ValueError(
            "No fold holds out a class that its training part has beside another. Shuffle or "
            "stratify them."
        )
    tol, totals = (
        tol and max(tol, _FOLD_TOL),
        np.array([each.held_out.class_totals.sum() for each in folds]),
    )
    starts: list[Floats | None] = [None] * len(folds)
    alphas: list[float] = []
    losses: list[Floats] = []
    n_short = 0
    for alpha in _path(given, problem, losses):
        progress.report("Tuning", None, f"alpha {alpha:.3g}")
        sums = np.empty(len(folds))
        for at, (training, held_out) in enumerate(folds):
            with progress.muted():
                solution = minimise(Instance(training, alpha, tol), solver, starts[at], max_iter)
            starts[at], n_short = solution.weights, n_short + (solution.obstacle is not None)
            sums[at] = held_out.value(training.unmapped(solution.weights))
        alphas.append(alpha)
        std_error = np.std(sums / totals) / max(len(sums) - 1, 1) ** 0.5
        losses.append(np.array([sums.sum() / totals.sum(), std_error]))
    if n_short:
        message = Message(
            "{} of the fits that chose alpha did not converge. Raise `max_iter`.", n_short
        )
        alerts.warn_unconverged(message, stacklevel=4)
    order = np.argsort(alphas)[::-1]  # among equals, the strongest wins
    log_loss, std_errors = np.array(losses)[order].T
    curve = Curves(alpha=np.array(alphas)[order], log_loss=log_loss, std_error=std_errors)
    return float(curve.alpha[log_loss.argmin()]), curve


def _path(given: Any, problem: Problem, losses: list[Floats]) -> Iterator[float]:
    """From strong to weak. The default looks at the results so far, and goes on while they gain."""
    if given is not None:
        if not np.ndim(given) or not len(given):
            raise ValueError(f"alphas must be a list of numbers; got {given!r}.")
        for alpha in given:
            check_number("alphas", alpha, least=0, open=True)
        yield from sorted(set(map(float, given)), reverse=True)
        return

    # A penalty matters to a column once it is below the loss's own curvature, or slope, there.
    spreads = problem.moments[1] / problem.divisors
    spreads = spreads[spreads > 0] if spreads.any() else np.ones(1)
    sizes = problem.likelihood.class_totals.sum() * spreads ** (1 if problem.l1_ratio == 1 else 2)
    first = math.ceil(2 * math.log10(sizes.max()))
    for step in range(first, first - _MOST_STEPS, -1):
        yield (alpha := 10 ** (step / 2))
        gains = -np.diff([loss for loss, _ in losses[-_PATIENCE - 1 :]]) / max(losses[0][0], 1e-300)
        if len(gains) == _PATIENCE and alpha < sizes.min() and (gains < 0).all():
            return
        if len(gains) == _PATIENCE and alpha < sizes.min() / 1000 and gains.max() < 1e-4:
            return
