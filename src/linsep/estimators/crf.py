"""`CRF`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse

from linsep.arrays import Floats
from linsep.checks import check_choice
from linsep.encoding.encoder import Encoder
from linsep.encoding.parts import take_rows
from linsep.estimators.data.tagged import TaggedSet, with_labels
from linsep.estimators.solving import LikelihoodEstimator
from linsep.estimators.taggers import SequenceEstimator
from linsep.estimators.tuning.alpha import Fold
from linsep.estimators.tuning.folds import tuning_splits
from linsep.matrix.layouts.pairs import Pairs
from linsep.messages import Message
from linsep.optimize.certificate.obstacles import Obstacle
from linsep.optimize.problem import Problem

_HUGE = 1e5  # the chain's proof has no compensated sums


class CRF(SequenceEstimator, LikelihoodEstimator):
    """A linear-chain conditional random field, which is maximum entropy for whole sentences.

    Minimises `sum(-log P(labels|sentence))` plus `MaxEnt`'s penalty on the weights of features and
    transitions. There is no intercept, and no weight for a start or end.

    A sentence is a list of tokens. A token is a dict or list of features, a plain word, or a tuple
    of a word and further columns. Words and columns get standard features.

    Parameters
    ----------
    alpha : float or "cv", default 1.0
        The penalty's strength, above 0. 2 gives CRFsuite's default objective.
    l1_ratio : float, default 0.0
        The share of L1, which gives exact zeros.
    pairs : {"observed", "all"}, default "observed"
        Whether only the (feature, label) pairs and transitions that occur in training have weights.
    alphas, folds, tol, max_iter, warm_start, verbose, random_state, n_jobs
        As in `MaxEnt`.
    encoder : Encoder, optional
        Its `min_count` and `ignore` apply.

    Attributes
    ----------
    coef_ : array of shape (n_labels, n_features)
        Sparse with observed pairs.
    transitions_ : array of shape (n_labels, n_labels)
        From the label of its row to that of its column.
    classes_, feature_names_, alpha_, objective_, gap_, converged_, n_iter_, history_, cv_curve_
        As in `MaxEnt`.
    n_weights_ : int
        With those of the transitions.

    Examples
    --------
    >>> X, y = [["they", "fish"], ["the", "fish"]], [["PRON", "VERB"], ["DET", "NOUN"]]
    >>> CRF().fit(X, y).predict([["they", "fish"]])
    [['PRON', 'VERB']]
    """

    solver, scale, step_bound = "auto", None, None

    def __init__(
        self,
        *,
        alpha: float | str = 1.0,
        l1_ratio: float = 0.0,
        pairs: str = "observed",
        alphas: Sequence[float] | None = None,
        folds: Any = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        warm_start: bool = False,
        verbose: bool | int = False,
        random_state: Any = None,
        encoder: Encoder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.pairs = pairs
        self.alphas = alphas
        self.folds = folds
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from a list of sentences X, and a list y with each one's list of labels.

        The folds of `alpha="cv"` keep `groups` of sentences together, such as documents.
        """
        self._check_solving()
        check_choice("pairs", self.pairs, ("observed", "all"))
        if self.alpha == 0:
            template = "A CRF needs `alpha` above 0. Without a penalty, no minimum can be proven."
            raise ValueError(Message(template))
        X, labels = with_labels(X, y)
        training = self._training_set(X, labels)
        pairs = training.pairs(self.pairs)
        solution, fit = self._solve(
            self._problem(training, pairs),
            training.encoder,
            self._start(training, pairs),
            lambda: self._folds(X, labels, groups),
        )
        self._keep_tagger(training, y, pairs, solution.weights[:-1, 0], fit)
        is_huge = np.hypot(*training.moments) > _HUGE
        if solution.obstacle and solution.obstacle.kind == "rounding" and is_huge.any():
            solution = replace(solution, obstacle=Obstacle("magnitude", np.flatnonzero(is_huge)))
        self._warn_unless_proven(solution)
        return self

    def predict_proba(self, X: Any, allowed: Any = None) -> list[Floats]:
        """For each sentence, its tokens' marginal probabilities, of shape (n_tokens, n_labels)."""
        return self._decode(lambda X, allowed, model: model.marginals(X, allowed), X, allowed)

    def _problem(self, training: TaggedSet, pairs: Pairs) -> Problem:
        return self._prepare(training.likelihood(pairs), training.encoder, fit_intercept=False)

    def _start(self, training: TaggedSet, pairs: Pairs) -> Floats | None:
        if not (
            self.warm_start and np.array_equal(getattr(self, "classes_", []), training.classes)
        ):
            return None
        if self.encoder_.encoding_.features() != training.encoder.encoding_.features():
            return None
        both = scipy.sparse.vstack(
            [scipy.sparse.csr_array(each) for each in (self.coef_.T, self.transitions_)], "csr"
        )
        features = np.repeat(np.arange(both.shape[0]), np.diff(pairs.starts))
        return np.append(both[features, pairs.labels], 0)[:, None]

    def _folds(self, X: Any, y: Any, groups: Any) -> list[Fold]:
        folds = []
        for kept, held in tuning_splits(self.folds, self.random_state, np.ones(len(y)), groups):
            own = self._training_set(take_rows(X, kept), take_rows(y, kept))
            other, pairs = (
                own.with_sentences(take_rows(X, held), take_rows(y, held)),
                own.pairs(self.pairs),
            )
            if other.class_counts.any():
                folds.append(self._fold(self._problem(own, pairs), other.likelihood(pairs)))
        return folds
