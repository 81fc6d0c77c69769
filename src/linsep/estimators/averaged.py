"""`AveragedPerceptron`."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.checks import check_choice, check_count
from linsep.encoding.encoder import Encoder, encode, grown, open_to_more_rows
from linsep.encoding.features import unitless_features
from linsep.encoding.from_dask import from_dask, has_client, in_memory, is_dask
from linsep.encoding.parts import Parts
from linsep.encoding.text.corpus import tokenising_once
from linsep.estimators.base import LinearClassifier, OfFit, draw_seed
from linsep.estimators.data.labels import (
    find_classes,
    merge_classes,
    places_among,
    require_two_classes,
)
from linsep.estimators.data.training import PartedSet, TrainingSet, fresh_encoder
from linsep.estimators.perceptron import perceptron_layout, require_finite
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import Rows, weighted_rows
from linsep.matrix.blocks.threads import thread_count, useful_threads
from linsep.matrix.stats.moments import Moments, column_moments
from linsep.matrix.stats.profile import SCALES, profile_columns
from linsep.model.fits import AveragedFit, Curves
from linsep.online.averaging import Averager
from linsep.online.learning import SHUFFLES
from linsep.online.streaming import Labelled, Shuffled


class AveragedPerceptron(LinearClassifier):
    """A perceptron whose model is the mean of its weights after every row visited.

    The mean is far steadier than the last weights where the classes overlap. A tie is a mistake.

    Parameters
    ----------
    epochs : int, default 10
        Passes over the data. Finishing them is its normal end, and gives no warning.
    shuffle : {"epoch", "once", "never"}, default "epoch"
        A new random order for each pass, one for all, or the order given.
    scale : {None, "range", "std"}, default None
        Learn as if each column had been divided by that, with the exceptions that `MaxEnt` makes.
    random_state : int, optional
    encoder : Encoder, optional
    n_jobs : int, optional
        Threads for preparing and predicting; by default, all cores.

    Attributes
    ----------
    coef_ : array of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : array of shape (1,) or (n_classes,)
    classes_, feature_names_, feature_mean_, feature_std_, encoder_
    n_updates_ : int
    converged_ : bool
        Whether the last pass made no mistake.
    history_ : dict of arrays, also as attributes
        The `mistakes` in each pass of the last call.

    Examples
    --------
    >>> model = AveragedPerceptron(random_state=0).fit([["good"], ["bad"]], ["yes", "no"])
    >>> model.partial_fit([["so", "so"]], ["maybe"]).classes_.tolist()
    ['maybe', 'no', 'yes']
    """

    n_updates_, history_, averager_ = OfFit[int](), OfFit[Curves](), OfFit[Averager]()

    def __init__(
        self,
        *,
        epochs: int = 10,
        shuffle: str = "epoch",
        scale: str | None = None,
        random_state: Any = None,
        encoder: Encoder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.epochs = epochs
        self.shuffle = shuffle
        self.scale = scale
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from the rows of X and their labels y. `classes` declares any that y may lack."""
        if is_dask(X) and not has_client(X):
            X, y = from_dask(X, y)
        kind = PartedSet if isinstance(X, Parts) else TrainingSet
        training = kind.of(X, y, classes, self._asked_encoder, self.n_jobs)
        require_two_classes(training.classes)
        return self._train(training, self._new_averager(training), self.epochs)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Make one more pass, over these rows. New labels and new named features are added.

        `scale` measures each feature on the batch that first brings it. A text's term is learnt
        from the second row that has it, where a text that an earlier call had is no new row.
        """
        if not hasattr(self, "averager_"):
            encoder = open_to_more_rows(fresh_encoder(self._asked_encoder, self.n_jobs)[0])
            training = TrainingSet.of(X, y, classes, encoder, self.n_jobs)
            return self._train(training, self._new_averager(training), epochs=1)

        (X, y), threads = in_memory(X, y), thread_count(self.n_jobs)
        batch_classes, labels = find_classes(y, classes)
        all_classes = merge_classes(self.classes_, batch_classes)
        labels = places_among(all_classes, batch_classes)[labels]
        with tokenising_once():
            encoder, places = grown(self.encoder_, X)
            encoded = encode(encoder, X, threads)
        training = TrainingSet(encoder, encoded, all_classes, labels, threads, self.source_)

        averager = copy.deepcopy(self.averager_)
        if len(all_classes) > len(self.classes_):
            averager.add_classes(np.searchsorted(all_classes, self.classes_), len(all_classes))
        return self._train(training.checked(), averager, epochs=1, known_columns=places)

    def _new_averager(self, training: TrainingSet | PartedSet) -> Averager:
        return Averager.empty(len(training.classes), draw_seed(self.random_state))

    def _train(
        self,
        training: TrainingSet | PartedSet,
        averager: Averager,
        epochs: int,
        known_columns: Integers | None = None,
    ) -> Self:
        check_count("epochs", self.epochs, least=1)
        check_choice("shuffle", self.shuffle, SHUFFLES)
        check_choice("scale", self.scale, SCALES)
        blocks, n_rows = _labelled_blocks(training), int(training.class_counts.sum())
        rows, n_columns = blocks.flat_map(_all_rows), blocks.items[0].layout.shape[1]
        if known_columns is not None or not averager.visits:
            divisors: Floats = np.ones(n_columns)
            if self.scale is not None:
                exempt = unitless_features(training.encoder.encoding_)
                divisors = profile_columns(rows, n_columns).divisors(self.scale, exempt)
            averager.add_columns(known_columns, divisors)

        earlier = np.zeros(len(training.classes), np.int64)
        if averager.visits:
            earlier[np.searchsorted(training.classes, self.classes_)] = self.class_counts_
        earlier_rows = earlier.sum()
        mistakes = list(self._run_epochs(averager, blocks, n_rows, epochs))
        require_finite(mean := averager.mean())

        moments = column_moments(
            rows.using(useful_threads(n_rows * n_columns, training.threads)), n_columns
        )
        if earlier_rows:
            places = np.arange(n_columns) if known_columns is None else known_columns
            moments = self._pooled(moments, places, earlier_rows / (earlier_rows + n_rows))
        history, is_done = Curves(mistakes=np.array(mistakes)), mistakes[-1] == 0
        fit = AveragedFit(
            converged=is_done, n_updates=averager.updates, history=history, averager=averager
        )
        self._keep_classifier(training, *averager.rule.coef_and_intercept(mean), moments, fit)
        self.class_counts_ += earlier
        return self

    def _run_epochs(
        self, averager: Averager, blocks: Blocks[Labelled], n_rows: int, epochs: int
    ) -> Iterator[int]:
        """The mistakes in each."""
        order, windows = np.arange(n_rows, dtype=np.uint32), Shuffled(blocks, None)
        for epoch in range(epochs):
            if self.shuffle == "epoch" or (self.shuffle == "once" and epoch == 0):
                averager.shuffle(order)
                del windows  # its copy of the data makes room for the next
                windows = Shuffled(blocks, order)
            mistakes, n_visits = 0, epoch * n_rows
            for layout, labels, rows in windows:
                mistakes += averager.visit(layout, labels, rows)
                n_visits += len(rows)
                progress.report(
                    "Fitting", n_visits / (epochs * n_rows), f"epoch {epoch + 1} of {epochs}"
                )
            yield mistakes

    def _pooled(self, moments: Moments, places: Integers, earlier_share: float) -> Moments:
        """The features' means and deviations over all batches. A new feature was 0 before."""
        earlier = np.zeros((2, len(moments[0])))
        is_kept = places >= 0
        earlier[:, places[is_kept]] = self.feature_mean_[is_kept], self.feature_std_[is_kept]
        shares, means = (
            np.array([earlier_share, 1 - earlier_share]),
            np.array([earlier[0], moments[0]]),
        )
        mean = shares @ means
        squares = np.array([earlier[1], moments[1]]) ** 2 + (means - mean) ** 2
        return Moments(mean, np.sqrt(shares @ squares))


def _labelled_blocks(training: TrainingSet | PartedSet) -> Blocks[Labelled]:
    if isinstance(training, TrainingSet):
        return Blocks(
            [Labelled(perceptron_layout(training.encoded, training.threads), training.labels)]
        )
    if not training.X.is_local:
        raise ValueError("A perceptron visits one row after another, so it cannot use a cluster.")

    def encoded(X: Any, y: Any) -> list[Labelled]:
        layout = perceptron_layout(encode(training.encoder, X, training.threads), training.threads)
        return [Labelled(layout, find_classes(y, training.classes)[1])]

    progress.report("Encoding", None, f"{len(training.X):,} rows")
    return training.X.flat_map(encoded, training.y)


def _all_rows(block: Labelled) -> Sequence[Rows]:
    return weighted_rows(block.layout).items
