"""The perceptron learning algorithm: visit rows, and update on each mistake."""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.aligned import unshared_zeros
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.randomness import below, shuffle
from linsep.matrix.layouts.layout import Layout
from linsep.online.rule import NO_MISTAKE, Rule, copy_weights, find_rival, update

PICKS = ("next", "same", "first", "random")
NEXT, SAME, FIRST, RANDOM = range(4)
SHUFFLES = ("never", "once", "epoch")
NEVER, ONCE, EPOCH = range(3)

POSITION, STREAK, UPDATES = range(3)


class Schedule(NamedTuple):
    pick: int
    shuffle: int
    max_updates: int
    start: Floats  # the first weights, with no rows if they are 0

    @classmethod
    def of(cls, pick: str, shuffle: str, max_updates: int) -> "Schedule":
        return cls(
            PICKS.index(pick),
            SHUFFLES.index(shuffle),
            min(int(max_updates), 2**62),
            np.empty((0, 0)),
        )

    @property
    def is_random(self) -> bool:
        return self.pick == RANDOM or self.shuffle != NEVER


class Learner(NamedTuple):
    """All that a run needs in order to stop and later go on exactly as it would have."""

    weights: Floats
    order: Integers
    generator: Integers
    counters: Integers  # the position in `order`, the rows right in a row, and the updates so far
    log: Integers  # the row and the rival of each update that the last call made
    scores: Floats  # scratch space

    @classmethod
    def empty(cls, layout: Layout, rule: Rule, log_length: int) -> "Learner":
        weights = rule.zero_weights(layout.shape[1])
        return cls(
            weights,
            order=unshared_zeros(layout.shape[0], np.uint32),
            generator=unshared_zeros(1, np.uint64),
            counters=unshared_zeros(3, np.int64),
            log=unshared_zeros((log_length, 2), np.int64),
            scores=unshared_zeros(weights.shape[1]),
        )


@kernel
def restart(learner: Learner, schedule: Schedule, seed: np.uint64) -> None:
    learner.weights.fill(0)
    copy_weights(schedule.start, learner.weights)
    learner.counters.fill(0)
    learner.generator[0] = seed
    for row in range(len(learner.order)):
        learner.order[row] = row
    if schedule.shuffle != NEVER and schedule.pick != RANDOM:
        shuffle(learner.generator, learner.order)


@kernel
def is_finished(learner: Learner, schedule: Schedule) -> bool:
    counters = learner.counters
    return counters[STREAK] >= len(learner.order) or counters[UPDATES] >= schedule.max_updates


@kernel
def learn(
    layout: Layout, labels: Integers, rule: Rule, schedule: Schedule, learner: Learner, visits: int
) -> tuple[int, int]:
    """Go on until finished, or out of log or `visits`. Returns updates made and visits left."""
    weights, order, generator, counters, log, scores = learner
    position, streak, n_rows = counters[POSITION], counters[STREAK], len(order)
    room = min(len(log), schedule.max_updates - counters[UPDATES])
    logged = 0
    while streak < n_rows and logged < room and visits > 0:
        if schedule.pick == RANDOM:
            # Dealing rows from a deck until one is wrong draws evenly from the wrong ones.
            other = np.uint64(position + below(generator, n_rows - position))
            order[position], order[other] = order[other], order[position]
        row = order[np.uint64(position)]
        label = labels[row]
        rival = find_rival(layout, row, label, weights, rule, scores)
        visits -= 1

        if rival == NO_MISTAKE:
            position, streak = position + 1, streak + 1
        else:
            update(layout, row, label, rival, weights, rule, rule.learning_rate)
            log[logged, 0], log[logged, 1] = row, rival
            logged, streak = logged + 1, 0
            if schedule.pick == NEXT:
                position += 1
            elif schedule.pick != SAME:
                position = n_rows

        if position == n_rows and streak < n_rows:
            position = 0
            if schedule.shuffle == EPOCH and schedule.pick != RANDOM:
                shuffle(generator, order)
                streak = 0  # rows seen in the old order may come again before others come at all
    counters[POSITION], counters[STREAK] = position, streak
    counters[UPDATES] += logged
    return logged, visits
