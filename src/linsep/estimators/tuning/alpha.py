"""`alpha="cv"`: the penalty with the least held-out log loss, along a warm-started path."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from linsep import alerts, progress
from linsep.arrays import Floats
from linsep.checks import check_number
from linsep.losses.likelihood import Likelihood
from linsep.messages import Message
from linsep.model.fits import Curves
from linsep.optimize.loop import Solution
from linsep.optimize.path import Path, Slopes
from linsep.optimize.problem import Problem

_MOST_STEPS = 80
_FOLD_TOL = 1e-3  # ample to rank penalties that are a factor of three apart


class Fold(NamedTuple):
    """Both its parts have the features that the training part showed."""

    solve: Callable[[float], tuple[Solution, float]]  # also gives the held-out loss
    weight: float  # of the held-out rows
    slopes: Callable[[], Slopes]  # in the training part, at the last solution

    @classmethod
    def of(cls, path: Path, held_out: Likelihood) -> "Fold":
        def solve(alpha: float) -> tuple[Solution, float]:
            solution = path.solve(alpha)
            return solution, held_out.value(path.problem.unmapped(solution.weights))

        return cls(solve, float(held_out.class_totals.sum()), path.slopes)


def fold_tol(problem: Problem, tol: float) -> float:
    return tol if problem.is_small or not tol else max(tol, _FOLD_TOL)


def choose_alpha(problem: Problem, folds: list[Fold], given: Any) -> tuple[float, Curves]:
    """The best alpha, and the curve: `alpha`, `log_loss` and its `std_error` over the folds."""
    if not folds:
        raise ValueError(
            "No fold holds out a class that its training part has beside another. Shuffle or "
            "stratify them."
        )
    totals = np.array([fold.weight for fold in folds])
    alphas: list[float] = []
    losses: list[Floats] = []
    n_short = 0
    for alpha in _grid(problem, losses, folds[0]) if given is None else checked_alphas(given):
        progress.report("Tuning", None, f"alpha {alpha:.3g}")
        sums, obstacles = np.empty(len(folds)), []
        for at, fold in enumerate(folds):
            with progress.muted():
                solution, sums[at] = fold.solve(alpha)
            obstacles += [solution.obstacle.kind] if solution.obstacle else []
        if "rounding" in obstacles and given is None and alphas:
            break  # separable folds gain for ever, but weaker penalties have no proof either
        n_short += len(obstacles)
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


def checked_alphas(given: Any, may_be_zero: bool = False) -> list[float]:
    """From strong to weak."""
    if not np.ndim(given) or not len(given):
        raise ValueError(f"alphas must be a list of numbers; got {given!r}.")
    for alpha in given:
        check_number("alphas", alpha, least=0, open=not may_be_zero)
    return sorted(set(map(float, given)), reverse=True)


def _grid(problem: Problem, losses: list[Floats], fold: Fold) -> Iterator[float]:
    """From strong to weak, for as long as the results so far gain or may yet."""
    step = math.ceil(2 * math.log10(_sizes(problem).max() or 1))
    for _ in range(_MOST_STEPS):
        yield (alpha := 10 ** (step / 2))
        gains = -np.diff([loss for loss, _ in losses[-4:]])
        # Gains that shrink this quickly would be losses at the next step.
        has_turned = len(gains) > 1 and gains[-1] < max(gains[-2], 0) / 20
        is_flat = len(gains) == 3 and gains.max() < 1e-4 * losses[0][0]
        if has_turned or is_flat:
            found, has_moved = fold.slopes(), np.ptp(losses, axis=0)[0] > 1e-3 * losses[0][0]
            # L1 holds the loss level until it lets the weights in, which says nothing of them.
            is_waiting = not has_moved and 2 * found.n_used < np.count_nonzero(
                found.problem.moments.std
            )
            if not (is_waiting or _hides_a_signal(found, alpha)):
                return
        # Half decades, but for whole ones while the loss is high and plunging.
        step -= 2 if len(gains) and gains[-1] > losses[-1][0] / 5 > losses[0][0] / 12 else 1


def _sizes(problem: Problem) -> Floats:
    """A penalty matters to a column once it is below the loss's own curvature, or slope, there."""
    spreads = np.append(problem.moments.std / problem.divisors, 0)
    return problem.likelihood.total_weight * spreads ** (1 if problem.l1_ratio == 1 else 2)


def _hides_a_signal(found: Slopes, alpha: float) -> bool:
    """Whether a column that is too small for this penalty would explain more than chance does.

    That is a score test, in which the mean loss stands in for the variance of the residuals.
    """
    problem, loss, slopes, _ = found
    sizes, (mean, std) = _sizes(problem)[:-1], problem.moments
    if not len(small := np.flatnonzero((sizes > 0) & (sizes < 10 * alpha))):
        return False
    slopes = (slopes[small] - mean[small, None] * slopes[-1]) / std[small, None]
    return bool((slopes**2).sum(axis=1).max() > (10 + 3 * math.log(len(small))) * loss)
