"""`alpha="cv"`: the penalty with the least held-out log loss, along a warm-started path."""

import copy
import math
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
from linsep.encoding.from_device import encode_on_device
from linsep.encoding.parts import take_rows
from linsep.matrix.layouts.device import beside, is_on_device, namespace
from linsep.maxent.problem import Problem

DEFAULT_FOLDS = 5
_MOST_STEPS = 80
_PATIENCE = 3  # worse steps in a row, after which the default path ends
_FOLD_TOL = 1e-4  # ample to rank penalties that are a factor of three apart

Split = tuple[Integers, Integers]
# Fits a model on the training part of a split, and gives its loss and weight on the other part.
FoldLoss = Callable[[Any, Any, Any, Split], tuple[float, float]]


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
    return [(_row_numbers(kept), _row_numbers(held)) for kept, held in pairs]


def _row_numbers(rows: Any) -> Integers:
    return np.flatnonzero(rows) if (rows := np.asarray(rows)).dtype == bool else rows


def choose_alpha(
    model: Any, X: Any, encoder: Encoder, problem: Problem, splits: list[Split], fold_loss: FoldLoss
) -> tuple[float, Bunch]:
    """The best alpha, and the curve: `alpha`, `log_loss` and its `std_error` over the folds."""
    if not splits:
        raise ValueError("folds gives no splits.")
    settings = {
        "alphas": None,
        "folds": None,
        "encoder": None,
        "warm_start": True,
        "verbose": False,
    }
    tol = model.tol and max(model.tol, _FOLD_TOL)
    template = copy.copy(model).set_params(tol=tol, **settings)  # `folds` may be past copying
    folds = []
    for kept, held in splits:
        split = np.sort(kept), np.sort(held)  # as parts need
        parts = _fold_features(encoder, X, split)
        folds.append((clone(template), *parts, split))

    alphas: list[float] = []
    losses: list[Floats] = []
    n_short = 0
    for alpha in _path(model.alphas, problem, losses):
        progress.report("Tuning", None, f"alpha {alpha:.3g}")
        with (
            progress.muted(),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            results = [fold_loss(each.set_params(alpha=alpha), *parts) for each, *parts in folds]
        n_short += sum(not each.converged_ for each, *_ in folds)
        if not (scored := [result for result in results if result[1] > 0]):
            raise ValueError(
                "No fold holds out a class that its training part has. Shuffle or stratify them."
            )
        sums, weights = np.transpose(scored)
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


def _fold_features(encoder: Encoder, X: Any, split: Split) -> tuple[Any, Any]:
    if is_on_device(X):
        values = encode_on_device(encoder, X).layout.values
        kept, held = (namespace(X).take(values, beside(X, rows), axis=0) for rows in split)
        return kept, held
    own = with_roles_fixed(encoder)  # it learns its features inside the fold
    features = own.fit_transform(take_rows(X, split[0])), own.transform(take_rows(X, split[1]))
    if own.encoding_.features():
        return features
    return np.zeros((len(split[0]), 1)), np.zeros((len(split[1]), 1))  # only the intercept is left


def _path(given: Any, problem: Problem, losses: list[Floats]) -> Iterator[float]:
    """From strong to weak. The default looks at the results so far, and goes on while they gain."""
    if given is not None:
        if not np.ndim(given) or not len(given):
            raise ValueError(f"alphas must be a list of numbers; got {given!r}.")
        for alpha in given:
            check_number("Each of alphas", alpha, least=0, open=True)
        yield from sorted(set(map(float, given)), reverse=True)
        return

    # A penalty matters to a column once it is below the loss's own curvature, or slope, there.
    spreads = problem.moments[1] / problem.divisors
    spreads = spreads[spreads > 0] if spreads.any() else np.ones(1)
    sizes = problem.likelihood.outcomes.class_totals.sum() * spreads ** (
        1 if problem.l1_ratio == 1 else 2
    )
    first = math.ceil(2 * math.log10(sizes.max()))
    for step in range(first, first - _MOST_STEPS, -1):
        yield (alpha := 10 ** (step / 2))
        gains = -np.diff([loss for loss, _ in losses[-_PATIENCE - 1 :]]) / max(losses[0][0], 1e-300)
        if len(gains) == _PATIENCE and alpha < sizes.min() and (gains < 0).all():
            return
        if len(gains) == _PATIENCE and alpha < sizes.min() / 1000 and gains.max() < 1e-4:
            return
