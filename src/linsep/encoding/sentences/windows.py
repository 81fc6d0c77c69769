"""The standard features of a word in its sentence, and of any further columns beside it."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from linsep.arrays import Integers

Column = tuple[list[str], Integers]  # its distinct values, and each token's place among them

WORD_PAIRS = "word[-1,0]", "word[0,1]"
_WINDOW = range(-2, 3)
_SHORT_RUNS = [_WINDOW[at : at + length] for length in (1, 2, 3) for at in range(6 - length)]
_REPEATS = re.compile(r"(.)\1+", re.DOTALL)
_FEW_TOKENS = 200  # for fewer, repeated strings cost less than finding them


def _shape(word: str) -> str:
    """As in "Xx-d" for "Boeing-747"."""
    kinds = (
        "X" if each.isupper() else "x" if each.isalpha() else "d" if each.isdigit() else each
        for each in word[:100]
    )
    return _REPEATS.sub(r"\1", "".join(kinds))


# What is taken of a word, and at which runs of places around the token.
_OF_WORDS: dict[str, tuple[Callable[[str], str], Sequence[Sequence[int]]]] = {
    "word": (str.lower, [*_SHORT_RUNS[:5], [-1, 0], [0, 1]]),
    "shape": (_shape, [[-1], [0], [1], [-1, 0, 1]]),
    "suffix1": (lambda word: word[-1:].lower(), [[0]]),
    "suffix2": (lambda word: word[-2:].lower(), [[0]]),
    "suffix3": (lambda word: word[-3:].lower(), [[-1], [0], [1]]),
    "suffix4": (lambda word: word[-4:].lower(), [[0]]),
    "prefix1": (lambda word: word[:1].lower(), [[0]]),
    "prefix2": (lambda word: word[:2].lower(), [[0]]),
    "prefix3": (lambda word: word[:3].lower(), [[0]]),
}


def window_features(
    columns: list[Column], bounds: Integers
) -> Iterator[tuple[str, list[str], Integers]]:
    """Each key, with its values and each token's place among them. The first column has the words.

    Past a sentence's ends, every value is empty.
    """
    (words, codes), *others = columns
    sources = [
        (name, list(map(take, words)), codes, runs) for name, (take, runs) in _OF_WORDS.items()
    ]
    sources += [(f"column{at}", *column, _SHORT_RUNS) for at, column in enumerate(others, 2)]
    # The tokens' places in a row that has two gaps around each sentence.
    lengths = np.diff(bounds)
    places = np.arange(bounds[-1]) + 2 * np.repeat(np.arange(1, len(bounds)), lengths)
    neighbours = {offset: places + offset for offset in _WINDOW}
    for name, values, codes, runs in sources:
        ranks = dict(zip(dict.fromkeys(["", *values]), itertools.count()))
        spaced = np.zeros(bounds[-1] + 2 * len(bounds), np.int64)
        spaced[places] = np.fromiter(map(ranks.__getitem__, values), np.int64)[codes]
        spellings = np.array(list(ranks), object)
        for run in runs:
            parts = [spaced[neighbours[offset]] for offset in run]
            firsts, own = _distinct(parts, len(ranks))
            spelled = zip(*(spellings[part[firsts]].tolist() for part in parts), strict=True)
            yield _key(name, *run), list(map(" ".join, spelled)), own


@functools.cache
def _key(name: str, *run: int) -> str:
    return f"{name}[{','.join(map(str, run))}]"


def _distinct(parts: list[Integers], n_values: int) -> tuple[Integers, Integers]:
    """The first token with each combination, in order, and each token's place among those."""
    codes, tokens = parts[0], np.arange(len(parts[0]), dtype=np.int32)
    if len(tokens) < _FEW_TOKENS:
        return tokens, tokens
    for part in parts[1:]:
        codes = np.unique(codes * n_values + part, return_inverse=True)[1]
    leaders = np.full(codes.max() + 1, len(tokens), np.int32)
    np.minimum.at(leaders, codes, tokens)
    is_first = (leaders := leaders[codes]) == tokens
    return np.flatnonzero(is_first), np.cumsum(is_first, dtype=np.int32)[leaders] - 1
