"""`SequencePerceptron`."""

import time
from typing import Any, Self

import numpy as np

from linsep import progress
from linsep.checks import check_choice, check_count
from linsep.encoding.encoder import Encoder
from linsep.estimators.base import OfFit, draw_seed
from linsep.estimators.data.tagged import with_labels
from linsep.estimators.taggers import SequenceEstimator
from linsep.matrix.jit.randomness import shuffle
from linsep.model.fits import Curves, EpochsFit
from linsep.online.structured import StructuredAverager


class SequencePerceptron(SequenceEstimator):
    """Collins's averaged structured perceptron. It takes the sentences that `CRF` takes.

    A sentence whose best path is wrong adds the features of its true path to the weights, and takes
    away those of the best. The model is the mean of the weights after every sentence visited.

    Parameters
    ----------
    epochs : int, default 10
    shuffle : {"epoch", "once", "never"}, default "epoch"
        When to shuffle the sentences. Data on disk is shuffled within and among its parts.
    pairs : {"observed", "all"}, default "observed"
    random_state : int, optional
    encoder : Encoder, optional
        Its `min_count` and `ignore` apply.
    n_jobs : int, optional
        Threads for scoring. Training visits one sentence after another.

    Attributes
    ----------
    classes_, coef_, transitions_, feature_names_, n_weights_
        As in `CRF`.
    n_updates_ : int
    converged_ : bool
        Whether the last epoch made no mistake.
    history_ : dict of arrays, also as attributes
        The `mistakes` in each epoch, and the `seconds` by its end.

    Examples
    --------
    >>> X, y = [["they", "fish"], ["the", "fish"]], [["PRON", "VERB"], ["DET", "NOUN"]]
    >>> SequencePerceptron(random_state=0).fit(X, y).predict([["the", "fish"]])
    [['DET', 'NOUN']]
    """

    n_updates_, n_weights_, history_ = OfFit[int](), OfFit[int](), OfFit[Curves]()

    def __init__(
        self,
        *,
        epochs: int = 10,
        shuffle: str = "epoch",
        pairs: str = "observed",
        random_state: Any = None,
        encoder: Encoder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.epochs = epochs
        self.shuffle = shuffle
        self.pairs = pairs
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a list of sentences X, and a list y with each one's list of labels."""
        check_count("epochs", self.epochs, least=1)
        check_choice("shuffle", self.shuffle, ("epoch", "once", "never"))
        check_choice("pairs", self.pairs, ("observed", "all"))
        generator = np.array([draw_seed(self.random_state)], np.uint64)
        training = self._training_set(*with_labels(X, y))
        if not training.blocks.is_local:
            raise ValueError("A perceptron visits one sentence after another, so not on a cluster.")
        averager, parts = (
            StructuredAverager(pairs := training.pairs(self.pairs)),
            training.blocks.items,
        )
        orders = [np.arange(len(each.bounds) - 1, dtype=np.uint32) for each in parts]
        places, started = np.arange(len(parts), dtype=np.uint32), time.perf_counter()
        mistakes, seconds = [], []
        for epoch in range(self.epochs):
            progress.report("Fitting", epoch / self.epochs, f"epoch {epoch + 1}")
            if self.shuffle == "epoch" or (self.shuffle == "once" and not epoch):
                for each in (places, *orders):
                    shuffle(generator, each)
            mistakes.append(sum(averager.visit(parts[at], orders[at]) for at in places.tolist()))
            seconds.append(time.perf_counter() - started)
        fit = EpochsFit(
            converged=not mistakes[-1],
            n_updates=sum(mistakes),
            n_weights=len(pairs.labels),
            history=Curves(mistakes=np.array(mistakes), seconds=np.array(seconds)),
        )
        self._keep_tagger(training, y, pairs, averager.mean(), fit)
        return self
