"""Trials of `Perceptron` and `Pocket`, which never come back to Python between runs."""

from dataclasses import replace
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.encoding.base import Options
from linsep.encoding.encoder import encode, options_of
from linsep.estimators.data.labels import places_among, require_two_classes
from linsep.estimators.data.training import TrainingSet, fresh_encoder
from linsep.estimators.perceptron import (
    Perceptron,
    Pocket,
    perceptron_layout,
    require_finite,
    started,
    testable,
)
from linsep.experiments.curves import mean_curves
from linsep.experiments.result import Trials
from linsep.experiments.target import RandomTarget
from linsep.matrix.blocks.threads import run_all, split_evenly
from linsep.online.pocket import errors_of_each
from linsep.online.repeating import generated_data, repeat
from linsep.online.rule import Rule
from linsep.online.targets import draw_points


def can_run(model: Any, X: Any) -> bool:
    """Of an encoder's work on generated data, the kernels do only `degree`."""
    is_ours = isinstance(model, Perceptron) and type(model).__module__.startswith("linsep.")
    return is_ours and (
        not isinstance(X, RandomTarget) or replace(_options(model), degree=1) == Options()
    )


def _options(model: Perceptron) -> Options:
    return options_of(fresh_encoder(model.encoder, None)[0])


def run(
    model: Perceptron,
    X: Any,
    y: Any,
    test: Any,
    seeds: Integers,
    threads: int,
    start: tuple[Any, Any],
    wants_curves: bool,
) -> Trials:
    keeps_pocket = isinstance(model, Pocket)
    if isinstance(X, RandomTarget):
        rule, schedule = model._conventions(n_classes=2)
        shape = X.rows, X.test_rows, X.dims, X.noise, _options(model).degree
        data: list[Any] = [generated_data(*shape, rule) for _ in range(threads)]
        schedule = started(schedule, rule, data[0][0].shape[1], *start)

        def data_of(seed: int) -> Any:
            layout, labels, (draw, *own, _) = data[0]
            draw_points(draw, np.uint64(seed))
            return layout, labels, (*own, 0)

        runs = repeat(data, rule, schedule, keeps_pocket, seeds)
        test_error, last_test_error = runs.test_errors.T / X.test_rows
    else:
        training = TrainingSet.of(X, y, None, model.encoder, threads)
        require_two_classes(training.classes)
        rule, schedule = model._conventions(len(training.classes))
        tester = _Tester(training, test, rule)
        data = [
            (perceptron_layout(training.encoded, training.threads), training.labels, None)
        ] * threads
        schedule = started(schedule, rule, data[0][0].shape[1], *start)

        def data_of(seed: int) -> Any:
            return *data[0][:2], tester.rows

        runs = repeat(data, rule, schedule, keeps_pocket, seeds)
        test_error = tester.error(runs.weights)
        last_test_error = tester.error(runs.last_weights) if keeps_pocket else test_error.copy()
    require_finite(runs.last_weights)
    converged = runs.train_errors == 0
    return Trials(
        runs.updates,
        runs.train_errors / len(data[0][1]),
        test_error,
        last_test_error,
        converged,
        ~converged & (not keeps_pocket),
        *rule.coef_and_intercept(runs.weights),
        seeds,
        mean_curves(data_of, rule, schedule, keeps_pocket, seeds, runs.updates.max())
        if wants_curves
        else None,
    )


class _Tester:
    """Test data, checked before the runs so that bad data costs no time."""

    def __init__(self, training: TrainingSet, test: Any, rule: Rule) -> None:
        self._rule, self._threads, self.rows = rule.for_predicting(), training.threads, None
        if test is None:
            return
        encoded = encode(training.encoder, test[0], training.threads)
        labels = places_among(training.classes, test[1])
        training._replace(encoded=encoded, labels=labels).checked()
        self.rows = testable(perceptron_layout(encoded, training.threads), labels)

    def error(self, weights: Floats) -> Floats:
        if self.rows is None:
            return np.full(len(weights), np.nan)
        layout, labels, n_lost = self.rows
        # Enough parts that none holds up Ctrl-C for long.
        n_parts = self._threads * (1 + layout.values.size * weights[:, 0].size // 10**9)
        parts = [weights[share.start : share.stop] for share in split_evenly(len(weights), n_parts)]
        errors = run_all(
            lambda part: errors_of_each(layout, labels, self._rule, part), parts, self._threads
        )
        return (np.concatenate(errors) + n_lost) / (len(labels) + n_lost)
