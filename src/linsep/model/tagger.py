"""`Tagger`: a model that gives each sentence its best path of labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from scipy.special import logsumexp, softmax

from linsep.arrays import Array, Floats, Integers
from linsep.encoding.base import Encoded
from linsep.encoding.sentences.encoding import sentences_of
from linsep.encoding.sentences.token_features import bounds_of, in_sentence
from linsep.losses.chain import passes_over
from linsep.losses.forward_backward import WIDEST_SPREAD
from linsep.losses.likelihood import padded
from linsep.losses.viterbi import best_paths, ranked_paths
from linsep.matrix.jit.vectors import lanes_for
from linsep.matrix.layouts.pairs import pair_scores
from linsep.matrix.layouts.scoring import score_rows
from linsep.model.linear import Classifier

_SCORES_AT_ONCE = 2**20


@dataclass(frozen=True, kw_only=True)
class Tagger(Classifier):
    """`coef` has a row for each label, and is sparse with observed pairs. The intercept is 0."""

    coef: Any
    transitions: Floats  # from, to
    gives = "a label for each token"

    def scores(self, encoded: Encoded) -> Floats:
        """Of each token and label."""
        if scipy.sparse.issparse(self.coef):
            return pair_scores(encoded.layout, self.coef.tocsc(), self.threads)
        return score_rows(encoded.layout, self.coef, self.intercept, self.threads)

    def lattices(self, X: Any, allowed: Any = None) -> Iterator["Lattice"]:
        """For a few sentences at a time, so that memory does not grow with tokens times labels."""
        bounds = bounds_of(sentences := sentences_of(X))
        layout, _, n_unseen, _ = self.encode(sentences)
        limits = None if allowed is None else _checked(allowed, bounds)
        transitions = padded(self.transitions)
        firsts = bounds.searchsorted(
            np.arange(0, bounds[-1] + 1, _SCORES_AT_ONCE // len(transitions) + 1)
        )
        for first, stop in pairwise(sorted({*firsts.tolist(), len(sentences)})):
            scores = self.scores(Encoded(layout.section(bounds[first], bounds[stop])))
            own = bounds[first : stop + 1] - bounds[first]
            if not np.isfinite(scores).all():
                token = np.isfinite(scores).all(axis=1).argmin()
                place = in_sentence(first + own.searchsorted(token, "right") - 1)
                raise place.error("its values are so large that the scores overflow.")
            if limits is not None:
                _forbid(scores, own, limits[first:stop], first, self.classes)
            yield Lattice(scores, own, transitions, n_unseen)
            n_unseen = 0

    def tag(self, X: Any, allowed: Any = None) -> list[list[Any]]:
        return [
            labels
            for lattice in self.lattices(X, allowed)
            for labels in lattice.by_sentence(self.classes[lattice.best_path()].tolist())
        ]

    def marginals(self, X: Any, allowed: Any = None) -> list[Floats]:
        lattices = self.lattices(X, allowed)
        return [own for each in lattices for own in each.by_sentence(each.marginals())]

    def ranked(
        self, X: Any, count: int, allowed: Any = None
    ) -> list[list[tuple[list[Any], float]]]:
        return [
            [(self.classes[path].tolist(), number) for path, number in paths]
            for lattice in self.lattices(X, allowed)
            for paths in lattice.ranked(count, self.has_probabilities)
        ]


class Lattice(NamedTuple):
    scores: Floats
    bounds: Integers
    transitions: Floats  # padded
    n_unseen: int

    def by_sentence(self, values: Any) -> list[Any]:
        return [values[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def best_path(self) -> Integers:
        return self._viterbi()[1]

    def marginals(self) -> Floats:
        return self._passes()[1]

    def ranked(self, count: int, as_probabilities: bool) -> Iterator[list[tuple[Integers, float]]]:
        bests, path = self._viterbi()
        for start, stop in pairwise(self.bounds.tolist()):
            found = list(ranked_paths(bests[start:stop], path[start:stop], self.transitions, count))
            tops = self.scores[start:stop].max(axis=1).sum()
            if as_probabilities:
                own = self._replace(
                    scores=self.scores[start:stop], bounds=np.array([0, stop - start])
                )
                log_total = own._passes()[0]
                yield [(each, min(float(np.exp(score - log_total)), 1.0)) for each, score in found]
            else:
                yield [(each, float(score + tops)) for each, score in found]

    def _relative(self) -> Floats:
        """Padded, and less each token's best, so that one huge score drowns no other token's."""
        return padded(self.scores - self.scores.max(axis=1, keepdims=True))

    def _viterbi(self) -> tuple[Floats, Integers]:
        bests, path = self._relative(), np.empty(len(self.scores), np.int32)
        best_paths(bests, self.bounds, self.transitions, path, lanes_for(bests.shape[1]))
        return bests, path

    def _passes(self) -> tuple[float, Floats]:
        """The log of the sum over all paths of the relative scores, and the marginals."""
        (n_tokens, n_labels), bounds = self.scores.shape, np.unique(self.bounds)
        scores, weights = self._relative(), self.transitions[:, :n_labels]
        if not np.ptp(weights) <= WIDEST_SPREAD:
            found = [
                _in_logs(scores[slice(*each), :n_labels], weights) for each in pairwise(bounds)
            ]
            return sum(each[0] for each in found), np.vstack(
                [self.scores[:0], *(each[1] for each in found)]
            )
        scores, tops = np.vstack([scores, self.transitions]), self.scores.argmax(axis=1)
        logs, beliefs = passes_over(
            scores, np.zeros_like(scores), 0.0, tops.astype(np.int32), bounds
        )
        logs += weights.max() * (n_tokens - len(bounds) + 1)
        return logs, beliefs.marginals[:n_tokens, :n_labels]


def _in_logs(scores: Floats, transitions: Floats) -> tuple[float, Floats]:
    """The two passes over one sentence, for transitions that are too far apart for scaling."""
    ahead, behind = scores.copy(), np.zeros_like(scores)
    for at in range(1, len(scores)):
        ahead[at] += np.logaddexp.reduce(ahead[at - 1, :, None] + transitions, axis=0)
        behind[-1 - at] = np.logaddexp.reduce(transitions + scores[-at] + behind[-at], axis=1)
    return float(logsumexp(ahead[-1])), softmax(ahead + behind, axis=1)


def _checked(allowed: Any, bounds: Integers) -> list[Any]:
    if len(limits := list(allowed)) != len(bounds) - 1:
        raise ValueError(f"X has {len(bounds) - 1:,} sentences, but allowed has {len(limits):,}.")
    for at, (own, length) in enumerate(zip(limits, np.diff(bounds), strict=True)):
        if own is not None and (
            not isinstance(own, list | tuple | np.ndarray) or len(own) != length
        ):
            template = "it needs a list with a set of labels or None for each of the {:,} tokens."
            raise in_sentence(at, "allowed").error(template, length)
    return limits


def _forbid(
    scores: Floats, bounds: Integers, limits: list[Any], first: int, classes: Array
) -> None:
    places = {label: place for place, label in enumerate(classes.tolist())}
    for at, own in enumerate(limits):
        for token, labels in enumerate(() if own is None else own):
            if labels is None:
                continue
            labels = [labels] if np.isscalar(labels) else list(labels)
            for label in [each for each in labels if each not in places][:1]:
                template = "token {} allows {!r}, a label that the model lacks."
                raise in_sentence(first + at, "allowed").error(template, token, label)
            if not labels:
                template = "token {} allows no label, which leaves no path."
                raise in_sentence(first + at, "allowed").error(template, token)
            row, kept = scores[bounds[at] + token], [places[each] for each in labels]
            own_scores, row[:] = row[kept], -np.inf
            row[kept] = own_scores
