"""The record of a perceptron's updates."""

from functools import cached_property

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.layout import Layout
from linsep.online.fitting import errors_after_each
from linsep.online.rule import Rule, apply_updates, copy_weights


class History:
    """What happened at each update. Only the rows are stored; the rest is derived when asked for.

    Attributes
    ----------
    row : array of shape (n_updates,)
        The index, in the training data, of the row that caused the update.
    coef : array of shape (n_updates, *coef_.shape)
    intercept : array of shape (n_updates, *intercept_.shape)
    train_errors : array of shape (n_updates,)
        The weights after the update, and their number of training errors.
    """

    def __init__(
        self, layout: Layout, labels: Integers, rule: Rule, start: Floats, log: Integers
    ) -> None:
        self._layout, self._labels, self._start, self._log = layout, labels, start, log
        self.rule, self.n_rows = rule, len(labels)

    def __len__(self) -> int:
        return len(self._log)

    def __getitem__(self, name: str) -> Array:
        if name not in ("row", "coef", "intercept", "train_errors"):
            raise KeyError(name)
        return getattr(self, name)

    def __repr__(self) -> str:
        return f"History of {len(self)} updates: row, coef, intercept, train_errors"

    @property
    def row(self) -> Integers:
        return self._log[:, 0]

    @property
    def coef(self) -> Floats:
        return self._weights[0]

    @property
    def intercept(self) -> Floats:
        return self._weights[1]

    @property
    def train_errors(self) -> Integers:
        return self.errors_from_start[1:]

    @cached_property
    def errors_from_start(self) -> Integers:
        """After each number of updates, from 0."""
        return errors_after_each(self._layout, self._labels, self.rule, self._start, self._log)

    @cached_property
    def pocket_updates(self) -> Integers:
        """For each number of updates, that after which a pocket took what it then holds."""
        fewest = np.minimum.accumulate(self.errors_from_start)
        return (-fewest).searchsorted(-fewest)

    def stacked(self, counts: Integers) -> Floats:
        """The kernels' weights after these ascending numbers of updates."""
        weights = self.rule.zero_weights(self._layout.shape[1])
        weights[: len(self._start), : self._start.shape[1]] = self._start
        kept = np.empty((len(counts), *weights.shape))
        _replay_to(self._layout, self._labels, self.rule, self._log, counts - 1, weights, kept)
        return kept

    @cached_property
    def _weights(self) -> tuple[Floats, Floats]:
        return self.rule.coef_and_intercept(self.stacked(np.arange(1, len(self) + 1)))


@kernel
def _replay_to(
    layout: Layout,
    labels: Integers,
    rule: Rule,
    log: Integers,
    updates: Integers,
    weights: Floats,
    kept: Floats,
) -> None:
    done = 0
    for slot, last in enumerate(updates):
        apply_updates(layout, labels, rule, log[done : last + 1], weights)
        done = last + 1
        copy_weights(weights, kept[slot])
