"""The averaged perceptron: the mean of the weights after every row visited.

An update made after t visits is missing from the first t of the weights. So a second sum, of each
update times t, gives the mean without touching every weight at every visit.
"""

from dataclasses import dataclass

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.jit.randomness import shuffle
from linsep.matrix.layouts.layout import Layout, prefetch_row
from linsep.online.fitting import visits_per_slice
from linsep.online.rule import NO_MISTAKE, Rule, find_rival, update


@dataclass
class Averager:
    rule: Rule
    weights: Floats
    timed_updates: Floats
    column_rates: Floats  # 1 / divisor**2 has the effect of dividing the column
    generator: Integers
    visits: int = 0
    updates: int = 0

    @classmethod
    def empty(cls, n_classes: int, seed: int) -> "Averager":
        rule = Rule.of(n_classes, "mistake")
        generator = np.array([seed], np.uint64)
        return cls(rule, rule.zero_weights(0), rule.zero_weights(0), np.empty(0), generator)

    def add_columns(self, places: Integers | None, divisors: Floats) -> None:
        """Have a column for each divisor. The present ones move to `places`, or at -1 go."""
        places = np.empty(0, np.int64) if places is None else places
        kept = np.flatnonzero(places >= 0)
        grown = [self.rule.zero_weights(len(divisors)) for _ in range(2)]
        for new, old in zip(grown, (self.weights, self.timed_updates), strict=True):
            new[np.append(places[kept], -1)] = old[np.append(kept, -1)]
        self.weights, self.timed_updates = grown
        old_rates, self.column_rates = self.column_rates, divisors**-2.0
        self.column_rates[places[kept]] = old_rates[kept]

    def add_classes(self, places: Integers, n_classes: int) -> None:
        """Grow to `n_classes`, of which the present ones are at `places`."""
        old_rule, self.rule = self.rule, Rule.of(n_classes, "mistake")
        grown = [self.rule.zero_weights(len(self.column_rates)) for _ in range(2)]
        for new, old in zip(grown, (self.weights, self.timed_updates), strict=True):
            if old_rule.n_classes == 2:
                # Every update so far added to one class what it took from the other.
                new[:, places] = old * [-1, 1]
            elif old_rule.n_classes > 2:
                new[:, places] = old[:, : len(places)]
        self.weights, self.timed_updates = grown

    def shuffle(self, order: Integers) -> None:
        shuffle(self.generator, order)

    def visit(self, layout: Layout, labels: Integers, order: Integers) -> int:
        """One pass over the rows in this order. Returns the number of mistakes."""
        if self.rule.n_classes < 2:
            self.visits += len(order)
            return 0
        sums = self.weights, self.timed_updates
        scores, length = np.empty(self.weights.shape[1]), visits_per_slice(layout, self.rule)
        updates_before = self.updates
        for start in range(0, len(order), length):
            rows = order[start : start + length]
            self.updates += _visit(
                layout, labels, rows, self.rule, *sums, self.column_rates, self.visits, scores
            )
            self.visits += len(rows)
        return self.updates - updates_before

    def mean(self) -> Floats:
        return mean_weights(self.weights, self.timed_updates, self.visits)


def mean_weights(weights: Floats, timed_updates: Floats, visits: int) -> Floats:
    return weights - timed_updates / visits


@kernel
def _visit(
    layout: Layout,
    labels: Integers,
    rows: Integers,
    rule: Rule,
    weights: Floats,
    timed_updates: Floats,
    column_rates: Floats,
    visits: int,
    scores: Floats,
) -> int:
    updates = 0
    for index, row in enumerate(rows):
        prefetch_row(layout, rows[min(index + 2, len(rows) - 1)])
        label = labels[row]
        rival = find_rival(layout, row, label, weights, rule, scores)
        if rival != NO_MISTAKE:
            update(layout, row, label, rival, weights, rule, 1.0, column_rates)
            update(layout, row, label, rival, timed_updates, rule, visits + index, column_rates)
            updates += 1
    return updates
