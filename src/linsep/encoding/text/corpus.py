"""Tokenises many texts on all cores, and within `tokenising_once` only once."""

import contextlib
import contextvars
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep import progress
from linsep.arrays import Integers
from linsep.encoding.text.lexicon import UNKNOWN, Lexicon
from linsep.encoding.text.tokeniser import Grams, Occurrences, tokenise
from linsep.matrix.blocks.threads import run_each, split_evenly, useful_threads

_AT_ONCE = 2**18  # characters or terms. They stay in the cache, and do not hold up Ctrl-C


class Corpus(NamedTuple):
    lexicon: Lexicon
    occurrences: Occurrences
    places: Integers  # of the texts that were asked for, among those of `occurrences`

    def places_in(self, lexicon: Lexicon) -> Integers:
        """For each of its own numbers that lexicon's. The last entry is for UNKNOWN."""
        places = np.full(len(self.lexicon) + 1, UNKNOWN, np.int32)
        own = self.lexicon.numbers_of(lexicon)
        places[own] = np.arange(len(own))
        places[-1] = UNKNOWN
        return places


_Memory = list[tuple[Grams, dict[str, int], Corpus]]
_memory = contextvars.ContextVar[_Memory | None]("tokenised", default=None)


@contextlib.contextmanager
def tokenising_once() -> Iterator[None]:
    """Fits and folds within it share their tokens. None of that stays with a model."""
    token = _memory.set([] if (memory := _memory.get()) is None else memory)
    try:
        yield
    finally:
        _memory.reset(token)


def remembered(texts: Sequence[str], grams: Grams) -> Corpus | None:
    for known_grams, places, corpus in _memory.get() or ():
        if known_grams == grams:
            with contextlib.suppress(KeyError):
                return corpus._replace(places=np.array([places[text] for text in texts]))
    return None


def corpus_of(texts: Sequence[str], grams: Grams, threads: int) -> Corpus:
    """With a lexicon of all their terms."""
    if (corpus := remembered(texts, grams)) is not None:
        return corpus

    def collect(batches: Iterator[slice]) -> tuple[Lexicon, list[Occurrences]]:
        lexicon = Lexicon()
        return lexicon, [_trimmed(tokenise(texts[own], grams, lexicon, True)) for own in batches]

    (lexicon, pieces), *others = in_batches(collect, list(map(len, texts)), threads)
    for own, later in others:
        places = lexicon.numbers_of(own, may_grow=True)
        for piece in later:
            piece.numbers[:] = places[piece.numbers]
        pieces += later
    corpus = Corpus(lexicon, Occurrences(*concatenated(pieces)), np.arange(len(texts)))
    if (memory := _memory.get()) is not None:
        memory.append((grams, dict(zip(texts, itertools.count())), corpus))
    return corpus


def _trimmed(occurrences: Occurrences) -> Occurrences:
    return occurrences._replace(numbers=occurrences.numbers.copy())


def in_batches(work: Callable[[Iterator[slice]], Any], sizes: Any, threads: int) -> list[Any]:
    """`work(batches)` for each thread's share of some rows."""
    ends = np.cumsum(sizes)
    threads = useful_threads(4 * int(ends[-1]), threads)
    n_batches = threads * (1 + int(ends[-1]) // (threads * _AT_ONCE))
    cuts = np.searchsorted(ends, ends[-1] * np.arange(1, n_batches) / n_batches).tolist()
    batches = [slice(*each) for each in itertools.pairwise(sorted({0, *cuts, len(ends)}))]
    errors: list[type[BaseException]] = []

    def of_share(share: range) -> Iterator[slice]:
        for at in itertools.takewhile(lambda _: not errors, share):
            if share.start == 0 < at:
                progress.report("Encoding", at / len(share), f"{len(ends):,} texts")
            yield batches[at]

    return run_each(
        lambda share: work(of_share(share)), split_evenly(len(batches), threads), errors
    )


def concatenated(pieces: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Of pieces that each hold some arrays of entries, and then where their rows start."""
    *entries, starts = zip(*pieces, strict=True)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return *map(np.concatenate, entries), np.cumsum(lengths)
