"""Training and test errors against the updates, for the last weights and for a pocket."""

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.layouts.layout import Layout
from linsep.online.history import History
from linsep.online.pocket import errors_of_each

_MOST_POINTS = 500


def spaced_updates(count: int) -> Integers:
    """Evenly, and closer at first, where the errors change most."""
    both = np.linspace(0, count, _MOST_POINTS + 1), np.geomspace(1, count + 1, 50) - 1
    return np.unique(np.concatenate(both).round().astype(np.int64))


def error_curves(
    history: History,
    updates: Integers,
    keeps_pocket: bool,
    test: tuple[Layout, Integers, int] | None,
) -> dict[str, Floats]:
    """The shares that are wrong after these numbers of updates. A run that has ended stays so.

    `test` has rows, their labels, and how many more rows are wrong whatever the weights.
    """
    last, curves = np.minimum(updates, len(history)), dict[str, Floats]()
    counts = {"last_": last, "": history.pocket_updates[last] if keeps_pocket else last}
    distinct = np.unique(list(counts.values()))
    if test is not None:
        layout, labels, n_lost = test
        wrong = errors_of_each(
            layout, labels, history.rule.for_predicting(), history.stacked(distinct)
        )
        shares = (wrong + n_lost) / (len(labels) + n_lost)
    for prefix, own in counts.items():
        curves[f"{prefix}train_error"] = history.errors_from_start[own] / history.n_rows
        if test is not None:
            curves[f"{prefix}test_error"] = shares[distinct.searchsorted(own)]
    return curves
