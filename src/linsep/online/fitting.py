"""One fit of the perceptron or the pocket, in slices short enough for Ctrl-C and progress."""

from typing import NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads
from linsep.matrix.layouts.layout import Layout
from linsep.online.learning import UPDATES, Learner, Schedule, is_finished, learn, restart
from linsep.online.pocket import Pocket, replay, start_pocket
from linsep.online.rule import Rule, apply_updates, count_errors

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
    threads: int,
) -> Fit:
    n_pockets = useful_threads(layout.values.size, threads) if keeps_pocket else 0
    pockets = [_new_pocket(layout, labels, rule, schedule.start) for _ in range(n_pockets)]
    learner = Learner.empty(layout, rule, n_pockets * replays_per_slice(layout, rule) or 4096)
    restart(learner, schedule, np.uint64(seed))
    counts, logs = np.zeros(len(labels), np.int64), []
    visits, finished = visits_per_slice(layout, rule), False
    while not finished:
        logged, _ = learn(layout, labels, rule, schedule, learner, visits)
        finished, log = is_finished(learner, schedule), learner.log[:logged]
        np.add.at(counts, log[:, 0], 1)
        if keeps_log:
            logs.append(log.copy())
        if pockets:
            _replay_on_threads(layout, labels, rule, log, pockets)
        updates = learner.counters[UPDATES]
        progress.report("Fitting", updates / max(schedule.max_updates, 1), f"{updates:,} updates")

    weights = pockets[0].weights if pockets else learner.weights
    errors = count_errors(layout, labels, weights, rule, learner.scores, len(labels))
    return Fit(weights, learner.weights, errors, counts, np.concatenate(logs) if logs else None)


def _replay_on_threads(
    layout: Layout, labels: Integers, rule: Rule, log: Integers, pockets: list[Pocket]
) -> None:
    """Each pocket checks a share of the log. The first then takes the earliest of the best."""

    def check(pair: tuple[Pocket, range]) -> None:
        pocket, share = pair
        apply_updates(layout, labels, rule, log[: share.start], pocket.replayed)
        replay(layout, labels, rule, log[share.start : share.stop], pocket, _NO_ERRORS)
        apply_updates(layout, labels, rule, log[share.stop :], pocket.replayed)

    shares = [*split_evenly(len(log), len(pockets)), *[range(0)] * len(pockets)]
    run_each(check, list(zip(pockets, shares, strict=False)))
    best = min(pockets, key=lambda pocket: pocket.fewest_errors[0])
    pockets[0].weights[...] = best.weights
    for pocket in pockets:
        pocket.fewest_errors[0] = best.fewest_errors[0]


def errors_after_each(
    layout: Layout, labels: Integers, rule: Rule, start: Floats, log: Integers
) -> Integers:
    """The training errors at the start, and then after each logged update."""
    pocket, errors = _new_pocket(layout, labels, rule, start), np.empty(len(log) + 1, np.int64)
    errors[0] = pocket.fewest_errors[0]
    length = replays_per_slice(layout, rule)
    for first in range(0, len(log), length):
        part = slice(first, first + length)
        replay(layout, labels, rule, log[part], pocket, errors[1:][part])
    return errors


def _new_pocket(layout: Layout, labels: Integers, rule: Rule, start: Floats) -> Pocket:
    pocket = Pocket.empty(layout, rule)
    start_pocket(layout, labels, rule, start, pocket)
    return pocket
