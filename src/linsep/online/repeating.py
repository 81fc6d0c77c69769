"""Many runs of the perceptron or the pocket inside one kernel, on the loop of a single fit."""

from typing import Any, NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.matrix.blocks.threads import run_each, split_evenly
from linsep.matrix.jit.aligned import unshared_zeros
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout
from linsep.online.fitting import replays_per_slice, visits_per_slice
from linsep.online.learning import (
    STREAK,
    UPDATES,
    Learner,
    Schedule,
    is_finished,
    learn,
    restart,
)
from linsep.online.pocket import Pocket, replay, start_pocket
from linsep.online.rule import Rule, copy_weights, count_errors
from linsep.online.targets import Draw, draw_points

_NEXT_RUN, _LAST_RUN, _HAS_STARTED = range(3)


class Runs(NamedTuple):
    """One entry for each run."""

    seeds: Integers
    weights: Floats  # the pocket's, if there is one
    last_weights: Floats
    updates: Integers
    train_errors: Integers
    test_errors: Integers  # of both sets of weights, on generated data only

    @classmethod
    def empty(cls, seeds: Integers, n_columns: int, rule: Rule, keeps_pocket: bool) -> "Runs":
        weights = np.empty((len(seeds), *rule.zero_weights(n_columns).shape))
        last = np.empty_like(weights) if keeps_pocket else weights
        updates, train_errors = np.zeros((2, len(seeds)), np.int64)
        test_errors = np.zeros((len(seeds), 2), np.int64)
        return cls(seeds.astype(np.uint64), weights, last, updates, train_errors, test_errors)


class Generated(NamedTuple):
    """The data that each run draws anew. The training data is a view of the same memory."""

    draw: Draw
    test_layout: Layout
    test_labels: Integers
    test_rule: Rule


def generated_data(
    n_rows: int, n_test_rows: int, dims: int, noise: float, degree: int, rule: Rule
) -> tuple[Layout, Integers, Generated]:
    draw = Draw.empty(n_rows + n_test_rows, dims, noise, degree)
    test = Dense.of(draw.points[n_rows:]), draw.labels[n_rows:]
    return (
        Dense.of(draw.points[:n_rows]),
        draw.labels[:n_rows],
        Generated(draw, *test, rule.for_predicting()),
    )


def repeat(
    data: list[tuple[Layout, Integers, Generated | None]],
    rule: Rule,
    schedule: Schedule,
    keeps_pocket: bool,
    seeds: Integers,
) -> Runs:
    """A run for each seed. There is a thread for each entry of `data`."""
    runs = Runs.empty(seeds, data[0][0].shape[1], rule, keeps_pocket)
    workers = []
    for share, (layout, labels, generated) in zip(
        split_evenly(len(seeds), len(data)), data, strict=False
    ):
        learner = Learner.empty(
            layout, rule, replays_per_slice(layout, rule) if keeps_pocket else 4096
        )
        pocket = Pocket.empty(layout, rule) if keeps_pocket else None
        cursor = unshared_zeros(3, np.int64)
        cursor[_NEXT_RUN], cursor[_LAST_RUN] = share.start, share.stop
        workers.append((cursor, layout, labels, generated, learner, pocket))
    visits = visits_per_slice(data[0][0], rule)
    while left := sum(cursor[_LAST_RUN] - cursor[_NEXT_RUN] for cursor, *_ in workers):
        progress.report("Trials", 1 - left / len(seeds), f"{len(seeds) - left:,} runs")
        run_each(lambda worker: _run_slice(rule, schedule, runs, visits, *worker), workers)
    return runs


@kernel
def _run_slice(
    rule: Rule,
    schedule: Schedule,
    runs: Runs,
    visits: int,
    cursor: Integers,
    layout: Layout,
    labels: Integers,
    generated: Any,
    learner: Learner,
    pocket: Any,
) -> None:
    """Go on with this thread's runs until about `visits` rows have been visited."""
    while cursor[_NEXT_RUN] < cursor[_LAST_RUN] and visits > 0:
        run = cursor[_NEXT_RUN]
        if not cursor[_HAS_STARTED]:
            if generated is not None:
                draw_points(generated.draw, runs.seeds[run])
                visits -= len(generated.test_labels)
            restart(learner, schedule, runs.seeds[run])
            if pocket is not None:
                start_pocket(layout, labels, rule, schedule.start, pocket)
            cursor[_HAS_STARTED] = 1

        logged, visits = learn(layout, labels, rule, schedule, learner, visits)
        if pocket is not None:
            replay(layout, labels, rule, learner.log[:logged], pocket, cursor[:0])
            visits -= logged * len(labels) // 16
        if not is_finished(learner, schedule):
            continue

        runs.updates[run] = learner.counters[UPDATES]
        copy_weights(learner.weights, runs.last_weights[run])
        if pocket is not None:
            copy_weights(pocket.weights, runs.weights[run])
            runs.train_errors[run] = pocket.fewest_errors[0]
        elif learner.counters[STREAK] < len(labels):
            runs.train_errors[run] = _errors(layout, labels, learner.weights, rule, learner)
        if generated is not None:
            _, test_layout, test_labels, test_rule = generated
            for which, weights in enumerate((runs.weights[run], learner.weights)):
                runs.test_errors[run, which] = _errors(
                    test_layout, test_labels, weights, test_rule, learner
                )
        cursor[_NEXT_RUN], cursor[_HAS_STARTED] = run + 1, 0
        visits -= len(labels)


@inline
def _errors(layout: Layout, labels: Integers, weights: Floats, rule: Rule, learner: Learner) -> int:
    return count_errors(layout, labels, weights, rule, learner.scores, len(labels))
