"""The averaged structured perceptron (Collins, 2002), with the sums of `averaging`."""

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.losses.chain_likelihood import Tagged
from linsep.losses.viterbi import viterbi
from linsep.matrix.jit.aligned import aligned_zeros
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import Lanes, lanes_for
from linsep.matrix.layouts.pairs import Pairs, add_pair_scores
from linsep.online.averaging import mean_weights

_CELLS_PER_SLICE = 1_000_000


class StructuredAverager:
    def __init__(self, pairs: Pairs) -> None:
        """The last features of `pairs` are the labels before, as in `Tagged.pair_counts`."""
        self._pairs, self._sums = pairs, np.zeros((2, len(pairs.labels)))
        self.visits = 0

    def visit(self, tagged: Tagged, order: Integers) -> int:
        """One pass over the sentences in this order. Returns how many were wrong."""
        pairs, lengths, n_wrong = self._pairs, np.diff(tagged.bounds), 0
        scores = aligned_zeros((lengths.max(), pairs.width), np.float64)
        transitions = aligned_zeros((pairs.n_labels, pairs.width), np.float64)
        scratch = scores, transitions, np.empty(len(scores), np.int32), lanes_for(pairs.width)
        for some in np.array_split(order, len(tagged.labels) * pairs.width // _CELLS_PER_SLICE + 1):
            n_wrong += _visit(tagged, some, pairs, self._sums, self.visits, *scratch)
            self.visits += len(some)
        return n_wrong

    def mean(self) -> Floats:
        return mean_weights(self._sums[0], self._sums[1], self.visits)


@inline
def _update(pairs: Pairs, feature: int, label: int, step: float, sums: Floats, time: int) -> None:
    for place in range(pairs.starts[feature], pairs.starts[feature + 1]):
        if pairs.labels[place] == label:
            sums[0, place] += step
            sums[1, place] += step * time
            return


@kernel
def _visit(
    tagged: Tagged,
    order: Integers,
    pairs: Pairs,
    sums: Floats,
    visits: int,
    scores: Floats,
    transitions: Floats,
    path: Integers,
    lanes: Lanes,
) -> int:
    tokens, labels, bounds = tagged
    weights, n_wrong, is_stale = sums[0], 0, True
    for index, sentence in enumerate(order):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for label in range(pairs.n_labels * is_stale):
            transitions[label] = 0
            add_pair_scores(pairs, tokens.n_columns + label, 1.0, weights, transitions[label])
        for at in range(length):
            scores[at] = 0
            for position in range(tokens.starts[first + at], tokens.starts[first + at + 1]):
                feature, value = tokens.columns[position], tokens.values[position]
                add_pair_scores(pairs, feature, value, weights, scores[at])
        viterbi(scores, 0, length, transitions, path, lanes)
        is_stale = was_wrong = False
        for at in range(length):
            true, time = labels[first + at], visits + index
            is_wrong = path[at] != true
            if is_wrong:
                for position in range(tokens.starts[first + at], tokens.starts[first + at + 1]):
                    feature, value = tokens.columns[position], tokens.values[position]
                    _update(pairs, feature, true, value, sums, time)
                    _update(pairs, feature, path[at], -value, sums, time)
            if at and (is_wrong or was_wrong):
                _update(pairs, tokens.n_columns + labels[first + at - 1], true, 1.0, sums, time)
                _update(pairs, tokens.n_columns + path[at - 1], path[at], -1.0, sums, time)
            is_stale, was_wrong = is_stale or is_wrong, is_wrong
        n_wrong += is_stale
    return n_wrong
