"""From the terms that texts have to their rows of features."""

import math
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.encoding.entries import Entries
from linsep.encoding.text.tokeniser import Occurrences
from linsep.matrix.jit.bits import lowest_bit
from linsep.matrix.jit.compiling import kernel

_ONE, _SIX, _LAST = np.uint64(1), np.uint64(6), np.uint64(63)
_SUBLINEAR = 1 + np.log(np.maximum(np.arange(64), 1))


def weigh(
    occurrences: Occurrences, texts: Integers, places: Integers, weights: Floats, length: float
) -> Entries:
    """A row for each of `texts`.

    `places` gives the feature for each term's number. A value is `(1 + log(count)) * weight`, with
    the row scaled to `length`. Without a length, all values are 1.
    """
    n_most = _count_occurrences(occurrences.starts, texts)
    values, features = np.empty(n_most), np.empty(n_most, np.uint32)
    starts, counts = np.zeros(len(texts) + 1, np.int64), np.empty(len(weights), np.uint32)
    marks = np.zeros(len(weights) // 64 + len(weights) // 64**2 + 2, np.uint64)
    results: Any = counts, marks, values, features, starts
    end, *unknown = _weigh(*occurrences, texts, places, weights, length, *results)
    return Entries(values[:end], features[:end], starts, *unknown)


@kernel
def _count_occurrences(starts: Integers, texts: Integers) -> int:
    count = 0
    for text in texts:
        count += starts[text + 1] - starts[text]
    return count


@kernel
def _weigh(
    numbers: Integers,
    number_starts: Integers,
    texts: Integers,
    places: Integers,
    weights: Floats,
    length: float,
    counts: Integers,
    marks: Array,
    values: Floats,
    features: Integers,
    starts: Integers,
) -> tuple[Any, int, int, int]:
    """A bit for each feature, and one for each 64 of those, give them in order without sorting."""
    bits, groups = marks[: len(weights) // 64 + 1], marks[len(weights) // 64 + 1 :]
    n_unknown, n_empty, n_strange, end = 0, 0, 0, np.uint64(0)
    for row, text in enumerate(texts):
        for at in range(np.uint64(number_starts[text]), np.uint64(number_starts[text + 1])):
            if places[numbers[at]] < 0:
                n_unknown += 1
                continue
            feature = np.uint64(places[numbers[at]])
            is_known = bits[feature >> _SIX] >> (feature & _LAST) & _ONE
            counts[feature] = counts[feature] * is_known + _ONE
            bits[feature >> _SIX] |= _ONE << (feature & _LAST)
            groups[feature >> _SIX >> _SIX] |= _ONE << (feature >> _SIX & _LAST)
        start, squares = end, 0.0
        for group in range(len(groups)):
            while groups[group]:
                word = np.uint64(group) << _SIX | lowest_bit(groups[group])
                groups[group] &= groups[group] - _ONE
                while bits[word]:
                    feature = word << _SIX | lowest_bit(bits[word])
                    bits[word] &= bits[word] - _ONE
                    count = counts[feature]
                    factor = _SUBLINEAR[count] if count < 64 else 1 + math.log(count)
                    features[end], values[end] = feature, factor * weights[feature]
                    squares += values[end] * values[end]
                    end += _ONE
        scale = length / math.sqrt(squares)
        for at in range(start, end):
            values[at] = values[at] * scale if length else 1.0
        starts[row + 1], is_empty = end, number_starts[text] == number_starts[text + 1]
        n_empty += is_empty
        n_strange += start == end and not is_empty
    return end, n_unknown, n_empty, n_strange
