"""From training data, wherever it lies, to the likelihood that MaxEnt's solvers work on."""

from typing import Any, NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Array, Booleans, Floats, Integers
from linsep.checks import RowError
from linsep.encoding.encoder import Encoder, encode
from linsep.encoding.from_dask import from_dask, is_dask
from linsep.encoding.from_device import fit_on_device, in_main_memory
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.parts import Parts
from linsep.estimators.labels import find_classes, weights_for
from linsep.estimators.training import PartedSet, TrainingSet, fresh_encoder
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.converting import fastest_layout, plain
from linsep.matrix.layouts.device import OnDevice, is_on_device, namespace
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.finite import locate
from linsep.maxent.likelihood import Block, Likelihood, Outcomes
from linsep.maxent.on_device import DeviceTargets
from linsep.maxent.solvers import solver_named
from linsep.maxent.targets import Targets


def training_data(
    model: Any, X: Any, y: Any, sample_weight: Any, classes: Any
) -> TrainingSet | PartedSet:
    if is_dask(X):
        X, y, sample_weight = from_dask(X, y, sample_weight)
    if is_on_device(X):
        encoder, threads = fresh_encoder(model.encoder, model.n_jobs)
        encoded, labels = fit_on_device(encoder, X), find_classes(in_main_memory(y), classes)
        return TrainingSet(
            encoder, encoded, *labels, threads, None, in_main_memory(sample_weight)
        ).checked()
    kind = PartedSet if isinstance(X, Parts) else TrainingSet
    return kind.of(X, y, classes, model.encoder, model.n_jobs, sample_weight)


class ClassWeights(NamedTuple):
    factors: Floats  # for the sample weights of each class
    present: Booleans  # the classes that have any weight. The solver never sees the others

    @property
    def n_scores(self) -> int:
        return 1 if len(self.present) == 2 else int(self.present.sum())

    def row_weights(self, labels: Integers, sample_weight: Any) -> Floats:
        weights = weights_for(len(labels), sample_weight)
        return weights if (self.factors == 1).all() else weights * self.factors[labels]

    def targets(self, labels: Integers, sample_weight: Any, layout: Layout) -> Targets:
        kind = DeviceTargets if isinstance(layout, OnDevice) else Targets
        weights = self.row_weights(labels, sample_weight)
        if not self.present.all():
            labels = (np.cumsum(self.present, dtype=np.int32) - 1)[labels]
        return kind(labels, weights, int(self.present.sum()), self.n_scores)


def likelihood_of(
    training: TrainingSet | PartedSet, weights: ClassWeights, solver: str
) -> tuple[Likelihood, ColumnMap | None]:
    """Also gives the map from its columns to the features."""
    encoder, threads = training.encoder, training.threads
    if isinstance(training, TrainingSet):
        layout = layout_to_solve(training.encoded.layout, encoder, solver, threads)
        targets = weights.targets(training.labels, training.sample_weight, layout)
        return targets.likelihood(layout, threads), training.encoded.columns

    progress.report("Encoding", None, f"{len(training.X):,} rows")
    own = training.y, training.sample_weight, training.classes, weights, encoder, solver
    blocks = training.X.flat_map(_blocks_of_part, *own, threads if training.X.is_local else 1)
    totals, least = (
        each[weights.present] * weights.factors[weights.present]
        for each in (training.class_totals, training.least_weights)
    )
    outcomes = Outcomes(totals, weights.n_scores, float(least.min()))
    encoding = encoder.encoding_
    columns = encoding.column_map() if isinstance(encoding, NumberEncoding) else None
    return Likelihood.of(blocks.using(threads), outcomes), columns


def _blocks_of_part(
    X: Any,
    y: Any,
    sample_weight: Any,
    classes: Array,
    weights: ClassWeights,
    encoder: Encoder,
    solver: str,
    threads: int,
) -> list[Block]:
    layout = layout_to_solve(encode(encoder, X, threads).layout, encoder, solver, threads)
    targets = weights.targets(find_classes(y, classes)[1], sample_weight, layout)
    return list(targets.blocks(layout, threads=1).items)


def layout_to_solve(layout: Layout, encoder: Encoder, solver: str, threads: int) -> Layout:
    """The quickest layout, if that solver can take its values."""
    is_scaling = solver_named(solver).is_iterative_scaling
    if isinstance(layout, OnDevice):
        if is_scaling and float(namespace(layout.values).min(layout.values)) < 0:
            _refuse_negative(layout, encoder, solver)
        return layout
    layout = fastest_layout(layout, 0.4, threads, is_exact=is_scaling)
    if is_scaling and layout.values.min(initial=0) < 0:
        _refuse_negative(layout, encoder, solver)
    return layout


def _refuse_negative(layout: Layout, encoder: Encoder, solver: str) -> None:
    layout = plain(layout)
    row, column, value = locate(layout, layout.values < 0)
    raise RowError(
        f"Negative values in data: solver={solver!r} needs values of at least 0, but row "
        f"{row} has {value:g} in column {encoder.get_feature_names_out()[column]!r}. The "
        "default solver takes any values.",
        row,
    )
