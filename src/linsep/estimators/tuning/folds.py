"""The rows of the folds within a fit."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.checks import check_count
from linsep.estimators.base import draw_seed
from linsep.estimators.data.row_facts import group_codes
from linsep.messages import Message
from linsep.splits import DEFAULT_FOLDS, Split, class_sizes, fold_splits


def tuning_splits(
    folds: Any,
    random_state: Any,
    weights: Floats,
    groups: Any = None,
    labels: Integers | None = None,
    find_groups: Callable[[], Integers | None] = lambda: None,
    y: Any = None,
) -> list[Split]:
    """`folds` is a number, a scikit-learn splitter, or pairs of row indices.

    Our own folds are stratified by any `labels`, and keep `groups` together, or else those that
    `find_groups` gives. A splitter gets `y` where there are no labels.
    """
    codes = None if groups is None else group_codes(groups, len(weights))
    if not isinstance(folds, Integral | None):
        shown = next(each for each in (labels, y, np.zeros(len(weights))) if each is not None)
        return given_splits(folds, shown, groups)
    check_count("folds", n_folds := DEFAULT_FOLDS if folds is None else int(folds), least=2)
    live, codes = np.flatnonzero(weights), find_groups() if codes is None else codes
    together = None if codes is None else codes[live]
    strata = np.zeros(len(live), int) if labels is None else labels[live]
    if labels is not None:
        n_folds = _with_two_classes(strata, together, n_folds, may_be_fewer=folds is None)
    splits = fold_splits(strata, n_folds, draw_seed(random_state or 0), together)
    return [(live[kept], live[held]) for kept, held in splits]


def given_splits(folds: Any, y: Any, groups: Any) -> list[Split]:
    if isinstance(folds, str) or not (hasattr(folds, "split") or isinstance(folds, Iterable)):
        raise ValueError(f"folds must be a number, a splitter or a list of splits; got {folds!r}.")
    needs_groups = hasattr(folds, "get_metadata_routing") and folds.get_metadata_routing().consumes(
        "split", ["groups"]
    )
    if needs_groups and groups is None:
        raise ValueError("This splitter needs groups. Give them as groups=.")
    pairs = folds.split(y, y, _shown(groups)) if hasattr(folds, "split") else folds
    if not (splits := [(_row_numbers(kept), _row_numbers(held)) for kept, held in pairs]):
        raise ValueError("folds gives no splits.")
    return splits


def _shown(groups: Any) -> Any:
    """A splitter gets the groups' own values, in a form that NumPy can sort."""
    if groups is None:
        return None
    values = np.fromiter(groups, object) if isinstance(groups, list) else np.ravel(groups)
    if values.dtype.kind == "O":
        is_numbers = all(isinstance(each, Real) for each in values)
        return np.array([each if is_numbers else str(each) for each in values])
    return values


def _with_two_classes(
    labels: Integers, groups: Integers | None, n_folds: int, may_be_fewer: bool
) -> int:
    """Held-out rows of one class alone would reward being sure of it."""
    most = int(np.sort(class_sizes(labels, groups))[-2])
    if may_be_fewer:
        n_folds = max(2, min(n_folds, most))
    if most < n_folds:
        raise ValueError(
            Message(
                "{0} folds need two classes of {0} {3}, but the second largest has {1}. Give "
                "a number as `alpha`{2}.",
                n_folds,
                most,
                ", or fewer folds" * (most > 1),
                "rows" if groups is None else "groups",
            )
        )
    return n_folds


def _row_numbers(rows: Any) -> Integers:
    """Ascending, as parts need them."""
    return np.flatnonzero(rows) if (rows := np.asarray(rows)).dtype == bool else np.sort(rows)
