"""`alpha="cv"`: the penalty with the least held-out log loss, along a warm-started path."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.checks import check_number
from linsep.encoding.encoder import Encoder, with_roles_fixed
from linsep.splits import take_rows

DEFAULT_FOLDS = 5
_STRONGEST, _RATIO, _MOST_STEPS = 1e4, 10**0.5, 33
_PATIENCE = 3  # worse steps in a row, after which the default path ends
_FOLD_TOL = 1e-4  # ample to rank penalties that are a factor of three apart

Split = tuple[Integers, Integers]
# Fits a model on the training part of a split, and gives its loss and weight on the other part.
FoldLoss = Callable[[Any, Any, Any, Split], tuple[float, float]]


def splits_from(
    cv: Any, own: Callable[[int], list[Split]], X: Any, y: Any, groups: Any = None
) -> list[Split]:
    """`cv` is a number of folds, a scikit-learn splitter, or pairs of row indices."""
    if cv is None or isinstance(cv, Integral):
        return own(DEFAULT_FOLDS if cv is None else int(cv))
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a number of folds, a splitter or a list of splits; got {cv!r}."
        )
    pairs = cv.split(X, y, groups) if hasattr(cv, "split") else cv
    return [(np.asarray(kept), np.asarray(held)) for kept, held in pairs]


def choose_alpha(
    model: Any, X: Any, encoder: Encoder, splits: list[Split], fold_loss: FoldLoss
) -> tuple[float, Bunch]:
    """The best alpha, and the curve: `alpha`, `log_loss` and its `std_error` over the folds."""
    settings = {"alphas": None, "cv": None, "encoder": None, "warm_start": True, "verbose": False}
    tol = model.tol and max(model.tol, _FOLD_TOL)
    folds = []
    for split in splits:
        own = with_roles_fixed(encoder)  # it learns its features inside the fold
        parts = own.fit_transform(take_rows(X, split[0])), own.transform(take_rows(X, split[1]))
        if parts[0].shape[1] == 0:  # no feature survived, which leaves the intercept
            parts = np.zeros((len(split[0]), 1)), np.zeros((len(split[1]), 1))
        folds.append((clone(model).set_params(tol=tol, **settings), *parts, split))

    alphas: list[float] = []
    losses: list[Floats] = []
    n_short = 0
    for alpha in _path(model.alphas, alphas, losses):
        progress.report("Tuning", None, f"alpha {alpha:.3g}")
        with (
            progress.muted(),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            results = [fold_loss(each.set_params(alpha=alpha), *parts) for each, *parts in folds]
        n_short += sum(not each.converged_ for each, *_ in folds)
        sums, weights = np.transpose([result for result in results if result[1] > 0])
        alphas.append(alpha)
        losses.append(
            np.array(
                [sums.sum() / weights.sum(), np.std(sums / weights) / max(len(sums) - 1, 1) ** 0.5]
            )
        )
    if n_short and tol:
        message = f"{n_short} of the fits that chose alpha did not converge. Raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    order = np.argsort(alphas)[::-1]  # among equals, the strongest wins
    curve = Bunch(
        alpha=np.array(alphas)[order],
        **dict(zip(("log_loss", "std_error"), np.array(losses)[order].T, strict=True)),
    )
    return float(curve.alpha[curve.log_loss.argmin()]), curve


def _path(given: Any, alphas: list[float], losses: list[Floats]) -> Iterator[float]:
    """From strong to weak. The default looks at the results so far, and goes on while they gain."""
    if given is not None:
        if not np.ndim(given) or not len(given):
            raise ValueError(f"alphas must be a list of numbers; got {given!r}.")
        for alpha in given:
            check_number("Each of alphas", alpha, least=0, open=True)
        yield from sorted(set(map(float, given)), reverse=True)
        return

    def best() -> int:
        return int(np.argmin([loss for loss, _ in losses]))

    for step in range(_MOST_STEPS):
        yield _STRONGEST / _RATIO**step
        recent = np.diff([loss for loss, _ in losses[-_PATIENCE - 1 :]])
        has_turned = (
            len(recent) == _PATIENCE and (recent > 0).all() and recent.sum() > 1e-3 * losses[0][0]
        )
        if has_turned or (step >= 16 and losses[-2][0] - losses[-1][0] < 1e-4 * losses[0][0]):
            break
    for step in range(1, _MOST_STEPS):  # columns in large units can want more than the strongest
        if alphas[best()] < max(alphas) or (
            step > 1 and losses[0][0] - losses[-1][0] < 1e-4 * losses[0][0]
        ):
            break
        yield _STRONGEST * _RATIO**step
