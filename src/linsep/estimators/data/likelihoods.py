"""From training data, wherever it lies, to the likelihood that MaxEnt's solvers work on."""

from typing import Any, NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Array, Booleans, Floats, Integers
from linsep.encoding.encoder import Encoder, encode, fit_on_device
from linsep.encoding.from_dask import from_dask, is_dask
from linsep.encoding.from_device import in_main_memory
from linsep.encoding.parts import Parts
from linsep.encoding.tables.numbers import NumberEncoding
from linsep.estimators.data.labels import find_classes, weights_for
from linsep.estimators.data.training import PartedSet, TrainingSet, fresh_encoder
from linsep.losses.likelihood import Block, Likelihood
from linsep.losses.targets import Targets
from linsep.matrix.array_api import is_on_device
from linsep.matrix.layouts.columns import ColumnMap
from linsep.matrix.layouts.converting import fastest_layout, first_negative
from linsep.matrix.layouts.layout import Layout
from linsep.messages import Option, at_row
from linsep.model.source import weights_of
from linsep.optimize.solvers import solver_named


def training_data(
    X: Any, y: Any, classes: Any, encoder: Encoder | None, n_jobs: int | None, sample_weight: Any
) -> TrainingSet | PartedSet:
    sample_weight = weights_of(y) if sample_weight is None else sample_weight
    if is_dask(X):
        X, y, sample_weight = from_dask(X, y, sample_weight)
    if is_on_device(X):
        encoder, threads = fresh_encoder(encoder, n_jobs)
        encoded, labels = fit_on_device(encoder, X), find_classes(in_main_memory(y), classes)
        return TrainingSet(
            encoder, encoded, *labels, threads, None, in_main_memory(sample_weight)
        ).checked()
    kind = PartedSet if isinstance(X, Parts) else TrainingSet
    return kind.of(X, y, classes, encoder, n_jobs, sample_weight)


class ClassWeights(NamedTuple):
    factors: Floats  # for the sample weights of each class
    present: Booleans  # the classes that have any weight. The solver never sees the others

    @property
    def n_scores(self) -> int:
        return 1 if len(self.present) == 2 else int(self.present.sum())

    def row_weights(self, labels: Integers, sample_weight: Any) -> Floats:
        weights = weights_for(len(labels), sample_weight)
        return weights if (self.factors == 1).all() else weights * self.factors[labels]

    def targets(self, labels: Integers, sample_weight: Any) -> Targets:
        weights = self.row_weights(labels, sample_weight)
        if not self.present.all():
            labels = (np.cumsum(self.present, dtype=np.int32) - 1)[labels]
        return Targets(labels, weights, int(self.present.sum()), self.n_scores)


def likelihood_of(
    training: TrainingSet | PartedSet, weights: ClassWeights, solver: str
) -> tuple[Likelihood, ColumnMap | None]:
    """Also gives the map from its columns to the features."""
    encoder, threads = training.encoder, training.threads
    if isinstance(training, TrainingSet):
        layout = layout_to_solve(training.encoded.layout, encoder, solver, threads)
        targets = weights.targets(training.labels, training.sample_weight)
        return targets.likelihood(layout, threads), training.encoded.columns

    progress.report("Encoding", None, f"{len(training.X):,} rows")
    own = training.y, training.sample_weight, training.classes, weights, encoder, solver
    blocks = training.X.flat_map(_blocks_of_part, *own, threads if training.X.is_local else 1)
    totals = (training.class_totals * weights.factors)[weights.present]
    encoding = encoder.encoding_
    columns = encoding.column_map() if isinstance(encoding, NumberEncoding) else None
    return Likelihood.of(blocks.using(threads), totals, weights.n_scores), columns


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
    targets = weights.targets(find_classes(y, classes)[1], sample_weight)
    return list(targets.blocks(layout, threads=1).items)


def layout_to_solve(layout: Layout, encoder: Encoder, solver: str, threads: int) -> Layout:
    """The quickest layout, if that solver can take its values."""
    method = solver_named(solver)
    layout = fastest_layout(layout, 0.4, threads, is_exact=method.is_iterative_scaling)
    if not method.runs_on_devices and is_on_device(layout.values):
        raise ValueError(f"solver={solver!r} does not run on a device. The default solver does.")
    if method.is_iterative_scaling and (negative := first_negative(layout)):
        row, column, value = negative
        raise at_row(row).error(
            "Negative values in data: {} needs values of at least 0, but column {!r} has {:g}. The "
            "default solver takes any values.",
            *(Option("solver", solver), encoder.get_feature_names_out()[column], value),
        )
    return layout
