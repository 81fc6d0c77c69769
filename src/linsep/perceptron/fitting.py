"""One fit of the perceptron or the pocket, in slices short enough for Ctrl-C and progress."""

from typing import NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.matrix.layout import Layout
from linsep.perceptron.learning import UPDATES, Learner, Schedule, is_finished, learn, restart
from linsep.perceptron.pocket import Pocket, replay, start_pocket
from linsep.perceptron.rule import Rule, count_errors

_WORK_PER_SLICE = 50_000_000  # multiplications: about a tenth of a second at worst
_NO_ERRORS = np.empty(0, np.int64)


class Fit(NamedTuple):
    weights: Floats  # the pocket's, if there is one
    last_weights: Floats
    errors: int
    update_counts: Integers
    log: Integers | None


def visits_per_slice(layout: Layout, rule: Rule) -> int:
    per_row = (layout.values.size / layout.shape[0] + 8) * (1 + rule.n_classes / 8)
    return max(1, int(_WORK_PER_SLICE / per_row))


def replays_per_slice(layout: Layout, rule: Rule) -> int:
    """How many updates the pocket can check in a slice, each over all rows."""
    passes = visits_per_slice(layout, rule) // layout.shape[0] + 1
    return min(passes * (16 if len(rule.lanes) == 1 else 1), 4096)


def fit(
    layout: Layout,
    labels: Integers,
    rule: Rule,
    schedule: Schedule,
    seed: int,
    keeps_pocket: bool,
    keeps_log: bool,
) -> Fit:
    learner = Learner.empty(layout, rule, replays_per_slice(layout, rule) if keeps_pocket else 4096)
    restart(learner, schedule, np.uint64(seed))
    pocket = _new_pocket(layout, labels, rule) if keeps_pocket else None
    counts, logs = np.zeros(len(labels), np.int64), []
    visits, finished = visits_per_slice(layout, rule), False
    while not finished:
        logged, _ = learn(layout, labels, rule, schedule, learner, visits)
        finished = is_finished(learner, schedule)
        log = learner.log[:logged]
        np.add.at(counts, log[:, 0], 1)
        if keeps_log:
            logs.append(log.copy())
        if pocket is not None:
            replay(layout, labels, rule, log, pocket, learner.scores, _NO_ERRORS)
        updates = learner.counters[UPDATES]
        progress.report("Fitting", updates / max(schedule.max_updates, 1), f"{updates:,} updates")

    weights = learner.weights if pocket is None else pocket.weights
    errors = count_errors(layout, labels, weights, rule, learner.scores, len(labels))
    return Fit(weights, learner.weights, errors, counts, np.concatenate(logs) if logs else None)


def errors_after_each(layout: Layout, labels: Integers, rule: Rule, log: Integers) -> Integers:
    """The training errors after each logged update."""
    scores = np.empty(rule.zero_weights(0).shape[1])
    pocket, errors = _new_pocket(layout, labels, rule), np.empty(len(log), np.int64)
    length = replays_per_slice(layout, rule)
    for first in range(0, len(log), length):
        part = slice(first, first + length)
        replay(layout, labels, rule, log[part], pocket, scores, errors[part])
    return errors


def _new_pocket(layout: Layout, labels: Integers, rule: Rule) -> Pocket:
    pocket = Pocket.empty(layout, rule)
    start_pocket(labels, rule, pocket)
    return pocket
