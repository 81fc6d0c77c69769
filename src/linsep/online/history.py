"""The record of a perceptron's updates."""

from functools import cached_property

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.layout import Layout
from linsep.online.fitting import errors_after_each
from linsep.online.rule import Rule, apply_updates, copy_weights, errors_at_zero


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

    def __init__(self, layout: Layout, labels: Integers, rule: Rule, log: Integers) -> None:
        self._layout, self._labels, self._rule, self._log = layout, labels, rule, log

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

    @cached_property
    def train_errors(self) -> Integers:
        return errors_after_each(self._layout, self._labels, self._rule, self._log)

    @property
    def errors_at_start(self) -> int:
        return errors_at_zero(self._labels, self._rule)

    def weights_after(self, updates: Integers) -> tuple[Floats, Floats]:
        """`coef[updates]` and `intercept[updates]` for ascending indices, without the rest."""
        weights = self._rule.zero_weights(self._layout.shape[1])
        kept = np.empty((len(updates), *weights.shape))
        _replay_to(self._layout, self._labels, self._rule, self._log, updates, weights, kept)
        return self._rule.coef_and_intercept(kept)

    @cached_property
    def _weights(self) -> tuple[Floats, Floats]:
        return self.weights_after(np.arange(len(self)))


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
