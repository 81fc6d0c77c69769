"""The perceptron's rule for one row: whether it is a mistake, and the update if so.

Weights have a row for each column and a last row for the bias input. With two classes they are one
vector and `lanes` has length 1. With more, each class has a column.
"""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.aligned import unshared_zeros
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import Lanes, lanes_for, load, padded_width, store, total
from linsep.matrix.layouts.layout import Layout, entry, row_span
from linsep.matrix.layouts.scoring import add_row_scores

TIES = ("negative", "positive", "mistake")
NEGATIVE, POSITIVE, MISTAKE = range(3)
NO_MISTAKE = -1
_JUST_BELOW_ZERO = -float(np.finfo(np.float64).tiny)


class Rule(NamedTuple):
    n_classes: int
    tie: int
    learning_rate: float
    bias: float
    lanes: Lanes

    @classmethod
    def of(cls, n_classes: int, tie: str, learning_rate: float = 1.0, bias: float = 1.0) -> "Rule":
        lanes = lanes_for(count_scores(n_classes))
        return cls(n_classes, TIES.index(tie), float(learning_rate), float(bias), lanes)

    def for_predicting(self) -> "Rule":
        """A prediction must pick a class even where training calls the tie a mistake."""
        if self.tie != MISTAKE:
            return self
        return self._replace(tie=POSITIVE if self.n_classes == 2 else NEGATIVE)

    def zero_weights(self, n_columns: int) -> Floats:
        return unshared_zeros((n_columns + 1, padded_width(count_scores(self.n_classes))))

    def coef_and_intercept(self, weights: Floats) -> tuple[Floats, Floats]:
        """In scikit-learn's shapes. Leading axes are kept."""
        weights = weights[..., : count_scores(self.n_classes)]
        return weights[..., :-1, :].copy().swapaxes(-1, -2), self.bias * weights[..., -1, :]


def count_scores(n_classes: int) -> int:
    return 1 if n_classes <= 2 else n_classes


@inline
def find_rival(
    layout: Layout, row: int, label: int, weights: Floats, rule: Rule, scores: Floats
) -> int:
    """The class that beats the row's own, or NO_MISTAKE. `scores` is scratch space."""
    lanes, width = rule.lanes, weights.shape[1]
    last = (len(weights) - 1) * width
    if len(lanes) == 1:
        intercept = load(weights, last, lanes) * rule.bias
        score = total(add_row_scores(layout, row, weights, 0, intercept, lanes))
        return NO_MISTAKE if score * (2 * label - 1) > least_margin(label, rule.tie) else 1 - label

    for offset in range(0, width, len(lanes)):
        intercepts = load(weights, last + offset, lanes) * rule.bias
        store(scores, offset, add_row_scores(layout, row, weights, offset, intercepts, lanes))
    rival = 1 if label == 0 else 0
    for other in range(rival + 1, rule.n_classes):
        if other != label and scores[other] > scores[rival]:
            rival = other
    wins_tie = rule.tie != MISTAKE and label < rival  # the first of the best scores wins
    is_right = scores[label] > scores[rival] or (wins_tie and scores[label] == scores[rival])
    return NO_MISTAKE if is_right else rival


@inline
def least_margin(label: int, tie: int) -> float:
    """With two classes, a row is right if its score, signed by its label, exceeds this."""
    return (
        _JUST_BELOW_ZERO if tie == label else 0.0
    )  # the tie's codes are the labels that they favour


@inline
def update(
    layout: Layout,
    row: int,
    label: int,
    rival: int,
    weights: Floats,
    rule: Rule,
    step: float,
    column_rates: Any = None,
) -> None:
    """Add `step * (x, bias)` to the true class and take it from the rival."""
    if len(rule.lanes) == 1:
        _add_row(layout, row, weights, 0, step * (2 * label - 1), rule.bias, column_rates)
    else:
        _add_row(layout, row, weights, label, step, rule.bias, column_rates)
        _add_row(layout, row, weights, rival, -step, rule.bias, column_rates)


@inline
def _add_row(
    layout: Layout, row: int, weights: Floats, own: int, step: float, bias: float, column_rates: Any
) -> None:
    weights[len(weights) - 1, np.uint64(own)] += step * bias
    start, stop = row_span(layout, row)
    for position in range(start, stop):
        column, value = entry(layout, row, position)
        if column_rates is not None:
            value *= column_rates[column]
        weights[column, np.uint64(own)] += step * value


@kernel
def apply_updates(
    layout: Layout, labels: Integers, rule: Rule, log: Integers, weights: Floats
) -> None:
    """Make again the updates in a log of rows and rivals."""
    for index in range(len(log)):
        row, rival = log[index, 0], log[index, 1]
        update(layout, row, labels[row], rival, weights, rule, rule.learning_rate)


@kernel
def count_errors(
    layout: Layout, labels: Integers, weights: Floats, rule: Rule, scores: Floats, limit: int
) -> int:
    """The number of mistakes, counted no further than `limit`."""
    errors = 0
    for row, label in enumerate(labels):
        errors += find_rival(layout, row, label, weights, rule, scores) != NO_MISTAKE
        if errors >= limit:
            break
    return errors


@inline
def copy_weights(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]
