"""The best path of labels through a sentence (Viterbi, 1967), and the next best ones.

Scores and transitions are padded to whole vectors of `LANES`.
"""

import heapq
import itertools
import math
from collections.abc import Iterator

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.jit.compiling import inline, kernel
from linsep.matrix.jit.vectors import Lanes, filled, load, maximum, store


@inline
def viterbi(
    scores: Floats, start: int, stop: int, transitions: Floats, path: Integers, lanes: Lanes
) -> None:
    """Each of these tokens' scores becomes that of the best path that ends there."""
    n_labels, width = transitions.shape
    for token in range(start + 1, stop):
        for offset in range(0, width, len(lanes)):
            best = filled(scores, -math.inf, lanes)
            for label in range(n_labels):
                step = load(transitions, label * width + offset, lanes)
                best = maximum(step + scores[token - 1, label], best)
            position = token * width + offset
            store(scores, position, load(scores, position, lanes) + best)
    if stop > start:
        path[stop - 1] = scores[stop - 1, :n_labels].argmax()
        trace_back(scores, start, stop - 1, transitions, path)


@kernel
def trace_back(bests: Floats, start: int, last: int, transitions: Floats, path: Integers) -> None:
    """The best labels before the token `last`. The first among equals wins."""
    for token in range(last - 1, start - 1, -1):
        chosen, best, later = 0, -math.inf, path[token + 1]
        for label in range(len(transitions)):
            score = bests[token, label] + transitions[label, later]
            if score > best:
                chosen, best = label, score
        path[token] = chosen


@kernel
def best_paths(
    scores: Floats, bounds: Integers, transitions: Floats, path: Integers, lanes: Lanes
) -> None:
    for sentence in range(len(bounds) - 1):
        viterbi(scores, bounds[sentence], bounds[sentence + 1], transitions, path, lanes)


def ranked_paths(
    bests: Floats, best_path: Integers, transitions: Floats, count: int
) -> Iterator[tuple[Integers, float]]:
    """Up to `count` paths with their scores, from what `viterbi` left of one sentence.

    Every other path turns off a better one at some token, and is the best there is before that.
    """
    if not len(bests):
        yield best_path, 0.0
        return
    n_labels, order, last = len(transitions), itertools.count(), len(bests) - 1
    arrivals = np.vstack([transitions[:, :n_labels].T, np.zeros(n_labels)])
    queue = [(-bests[last, best_path[last]], 0, best_path, len(bests), 0)]
    while queue and count:
        cost, _, path, turn, label = heapq.heappop(queue)
        if turn <= last:
            (path := path.copy())[turn] = label
            trace_back(bests, 0, turn, transitions, path)
        yield path, -float(cost)
        count, own = count - 1, (np.arange(turn), path[:turn])
        ways = bests[:turn, :n_labels] + arrivals[np.append(path[1:], n_labels)[:turn]]
        costs = cost + (ways[own][:, None] - ways)
        costs[own] = math.inf
        costs = costs.ravel()
        for place in (
            np.argpartition(costs, count)[:count] if count < len(costs) else range(len(costs))
        ):
            if costs[place] < math.inf:
                heapq.heappush(
                    queue, (costs[place], next(order), path, *divmod(int(place), n_labels))
                )
