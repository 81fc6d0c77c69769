"""The error curves of a perceptron's trials, averaged over the runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.model.fits import Curves
from linsep.online import fitting
from linsep.online.curves import error_curves, spaced_updates
from linsep.online.history import History
from linsep.online.learning import Schedule
from linsep.online.rule import Rule


def mean_curves(
    data_of: Callable[[int], Any],
    rule: Rule,
    schedule: Schedule,
    keeps_pocket: bool,
    seeds: Integers,
    most_updates: int,
) -> Curves:
    """Replays each run. `data_of(seed)` gives its layout, its labels and its test."""
    updates, sums = spaced_updates(most_updates), dict[str, Floats]()
    for at, seed in enumerate(seeds.tolist()):
        progress.report("Curves", at / len(seeds), f"{at:,} runs")
        layout, labels, test = data_of(seed)
        with progress.muted():
            log = fitting.fit(layout, labels, rule, schedule, seed, False, True, 1).log
        assert log is not None
        history = History(layout, labels, rule, schedule.start, log)
        for name, errors in error_curves(history, updates, keeps_pocket, test).items():
            sums[name] = sums.get(name, np.zeros(1)) + errors
    return Curves(update=updates, **{name: each / len(seeds) for name, each in sums.items()})
