"""The pocket: the best weights that the perceptron has passed through.

The perceptron never looks into its pocket. So it runs ahead, and the pocket replays its log. With
two classes that lets one pass over the data count the errors of many successive weights at once.
"""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.aligned import unshared_zeros
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import filled, largest, load, store, where_greater
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.scoring import add_row_scores
from linsep.online.rule import (
    Rule,
    apply_updates,
    copy_weights,
    count_errors,
    least_margin,
)

_BATCH = (0,) * 16
_ROWS_BETWEEN_CHECKS = 32


class Pocket(NamedTuple):
    weights: Floats
    fewest_errors: Integers  # one number
    replayed: Floats  # the perceptron's weights, as far as the log has been replayed
    batch: Floats  # successive weights side by side
    batch_errors: Floats
    scores: Floats  # scratch space

    @classmethod
    def empty(cls, layout: Layout, rule: Rule) -> "Pocket":
        weights = rule.zero_weights(layout.shape[1])
        batch = unshared_zeros((len(weights) * (len(rule.lanes) == 1), len(_BATCH)))
        return cls(
            weights,
            unshared_zeros(1, np.int64),
            rule.zero_weights(layout.shape[1]),
            batch,
            unshared_zeros(len(_BATCH)),
            unshared_zeros(weights.shape[1]),
        )


@kernel
def start_pocket(
    layout: Layout, labels: Integers, rule: Rule, start: Floats, pocket: Pocket
) -> None:
    """Put the first weights in the pocket. They have no rows if they are 0."""
    pocket.weights.fill(0)
    copy_weights(start, pocket.weights)
    copy_weights(pocket.weights, pocket.replayed)
    pocket.fewest_errors[0] = count_errors(
        layout, labels, pocket.weights, rule, pocket.scores, len(labels)
    )


@kernel
def replay(
    layout: Layout,
    labels: Integers,
    rule: Rule,
    log: Integers,
    pocket: Pocket,
    errors: Integers,
) -> None:
    """Keep the weights after each logged update if they make strictly fewer errors.

    Counting stops where the pocket cannot be beaten, unless `errors` has room for the counts.
    """
    replayed, batch = pocket.replayed, pocket.batch
    size = len(_BATCH) if len(rule.lanes) == 1 else 1
    for first in range(0, len(log), size):
        count = min(size, len(log) - first)
        limit = len(labels) if len(errors) else pocket.fewest_errors[0]
        for slot in range(size):
            if slot < count:
                apply_updates(layout, labels, rule, log[first + slot : first + slot + 1], replayed)
            for column in range(len(batch)):
                batch[column, slot] = replayed[column, 0]
        if len(rule.lanes) == 1:
            _count_batch_errors(layout, labels, rule, batch, limit, pocket.batch_errors)
        else:
            found = count_errors(layout, labels, replayed, rule, pocket.scores, limit)
            pocket.batch_errors[0] = found

        best = -1
        for slot in range(count):
            if len(errors):
                errors[first + slot] = pocket.batch_errors[slot]
            if pocket.batch_errors[slot] < pocket.fewest_errors[0]:
                best, pocket.fewest_errors[0] = slot, pocket.batch_errors[slot]
        if best >= 0:
            source = batch if len(rule.lanes) == 1 else replayed
            for column in range(len(replayed)):
                for score in range(replayed.shape[1]):
                    pocket.weights[column, score] = source[column, best + score]


def errors_of_each(layout: Layout, labels: Integers, rule: Rule, weights: Floats) -> Integers:
    """The errors of each of a stack of weights."""
    if len(rule.lanes) > 1:
        scores = np.empty(weights.shape[2])
        counts = [count_errors(layout, labels, each, rule, scores, len(labels)) for each in weights]
        return np.array(counts, np.int64)
    errors = np.empty(len(weights), np.int64)
    _count_in_batches(layout, labels, rule, weights, Pocket.empty(layout, rule), errors)
    return errors


@kernel
def _count_in_batches(
    layout: Layout, labels: Integers, rule: Rule, weights: Floats, scratch: Pocket, errors: Integers
) -> None:
    for first in range(0, len(weights), len(_BATCH)):
        count = min(len(_BATCH), len(weights) - first)
        for slot in range(count):
            for column in range(len(scratch.batch)):
                scratch.batch[column, slot] = weights[first + slot, column, 0]
        _count_batch_errors(layout, labels, rule, scratch.batch, len(labels), scratch.batch_errors)
        for slot in range(count):
            errors[first + slot] = scratch.batch_errors[slot]


@inline
def _count_batch_errors(
    layout: Layout, labels: Integers, rule: Rule, batch: Floats, limit: int, counts: Floats
) -> None:
    intercepts = load(batch, (len(batch) - 1) * len(_BATCH), _BATCH) * rule.bias
    errors = filled(batch, 0.0, _BATCH)
    for row, label in enumerate(labels):
        margins = add_row_scores(layout, row, batch, 0, intercepts, _BATCH) * (2 * label - 1)
        errors = errors + where_greater(margins, least_margin(label, rule.tie), 0.0, 1.0)
        if row % _ROWS_BETWEEN_CHECKS == 0 and -largest(errors * -1.0) >= limit:
            break
    store(counts, 0, errors)
