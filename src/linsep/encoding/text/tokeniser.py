"""The kernel that finds a text's terms in its UTF-8 bytes.

A term is a word, a sign, a run of words as in "new york", or a run of characters. That has a star
wherever its word may go on, as in "un*", "*ing" and "*ee*".
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array, Integers
from linsep.encoding.text.characters import IDEOGRAPH, KINDS, LETTER, MARK, SIGN, as_bytes
from linsep.encoding.text.lexicon import PADDING, Lexicon, find, is_full
from linsep.matrix.jit.compiling import inline, kernel

_SPACE, _STAR, _UPPER_A = b" *A"
_SPARE = b" " * PADDING


class Grams(NamedTuple):
    """Which terms to find."""

    ngrams: int
    char_ngrams: int
    signs: bool


class Occurrences(NamedTuple):
    """Text i has the terms `numbers[starts[i]:starts[i + 1]]`, as often as they occur."""

    numbers: Integers
    starts: Integers


def tokenise(texts: Sequence[str], grams: Grams, lexicon: Lexicon, may_grow: bool) -> Occurrences:
    parts = as_bytes(texts)
    source = np.frombuffer(bytearray(b"\0").join([*parts, _SPARE]), np.uint8)
    lengths = list(map(len, parts))
    longest = max(lengths, default=0) + 2
    ngrams, char_ngrams = min(grams.ngrams, longest), min(grams.char_ngrams, longest)
    numbers = np.empty(len(source) * (ngrams + char_ngrams), np.int32)
    starts, scratch = np.zeros(len(parts) + 1, np.int64), np.empty(2 * longest + PADDING, np.uint8)
    others = np.array(lengths), KINDS, ngrams, char_ngrams, grams.signs, scratch, numbers, starts
    n_done = 0
    while (n_done := _tokenise(lexicon.arrays, may_grow, n_done, source, *others)) < len(parts):
        lexicon.make_room()
    return Occurrences(numbers[: starts[-1]], starts)


@inline
def _character(source: Array, at: int, kinds: Array) -> tuple[Any, int]:
    """The kind of the one that starts here, and its end."""
    code, end = np.uint64(source[np.uint64(at)]), at + 1
    if code >= 0x80:
        end = _next(source, at)
        code &= np.uint64(0x7F >> end - at)
        for later in range(at + 1, end):
            code = code << np.uint64(6) | np.uint64(source[later] & 0x3F)
    return kinds[code], end


@inline
def _end_of(source: Array, at: int, kinds: Array, highest: int) -> int:
    """Of the characters from here on whose kinds lie between MARK and `highest`."""
    while True:
        kind, end = _character(source, at, kinds)
        if not MARK <= kind <= highest:
            return at
        at = end


@inline
def _append(source: Array, start: int, stop: int, target: Array, end: int) -> int:
    for at in range(start, stop):
        target[np.uint64(end + at - start)] = source[np.uint64(at)]
    return end + stop - start


@inline
def _next(source: Array, at: int) -> int:
    first = source[np.uint64(at)]
    return at + 1 + (first >= 0x80) + (first >= 0xE0) + (first >= 0xF0)


@kernel
def _tokenise(
    lexicon: Any,
    may_grow: bool,
    first: int,
    source: Array,
    lengths: Integers,
    kinds: Array,
    ngrams: int,
    char_ngrams: int,
    signs: bool,
    scratch: Array,
    numbers: Integers,
    starts: Integers,
) -> int:
    """From the text `first` on. Gives the one that found the lexicon full, or else their count."""
    for at in range(len(source)):
        source[at] |= np.uint8(32 * (np.uint8(source[at] - _UPPER_A) < 26))
    stop = -1
    for text, length in enumerate(lengths):
        start, stop = stop + 1, stop + 1 + length
        if text >= first:
            job = lexicon, may_grow, source, kinds, scratch, numbers
            count = _add_words(job, start, stop, ngrams, signs, starts[text])
            if char_ngrams > 1:
                count = _add_character_runs(job, start, stop, char_ngrams, count)
            if is_full(lexicon):
                return text
            starts[text + 1] = count
    return len(lengths)


@inline
def _add_words(job: Any, at: int, stop: int, ngrams: int, signs: bool, count: int) -> int:
    """Runs of words pass over the signs between them. `scratch` takes the words so far."""
    lexicon, may_grow, source, kinds, scratch, numbers = job
    n_held = 0
    while at < stop:
        start = at
        kind, at = _character(source, at, kinds)
        if kind == LETTER:
            at = _end_of(source, at, kinds, LETTER)
        if kind >= LETTER or (kind == SIGN and signs):
            numbers[np.uint64(count)] = find(lexicon, source, start, at, may_grow)
            count += 1
        if kind == SIGN and at == start + 1:  # a row of dashes counts once
            while source[np.uint64(at)] == source[np.uint64(start)]:
                at += 1
        if kind >= LETTER and ngrams > 1:
            run = n_held
            n_held = _append(source, start, at, scratch, n_held)
            for _ in range(ngrams - 1):
                if run == 0:
                    break
                run -= 1
                while run and scratch[run - 1] != _SPACE:
                    run -= 1
                numbers[count] = find(lexicon, scratch, run, n_held, may_grow)
                count += 1
            scratch[n_held] = _SPACE
            n_held += 1
    return count


@inline
def _add_character_runs(job: Any, at: int, stop: int, longest: int, count: int) -> int:
    """Of two or more within each stretch of letters, whose ends count as characters."""
    lexicon, may_grow, source, kinds, scratch, numbers = job
    while at < stop:
        start = at
        kind, at = _character(source, at, kinds)
        if kind < LETTER:
            continue
        at = _end_of(source, at, kinds, IDEOGRAPH)
        left, is_first = start, True
        while left < at:
            scratch[0] = _STAR
            right, length, n_held = left, int(is_first), int(not is_first)
            while length < longest and right < at:
                end = _next(source, right)
                right, n_held = end, _append(source, right, end, scratch, n_held)
                length += 1
                scratch[n_held] = _STAR
                if length > 1:
                    numbers[count] = find(lexicon, scratch, 0, n_held + 1, may_grow)
                    count += 1
            if length < longest and not is_first:
                numbers[count] = find(lexicon, scratch, 0, n_held, may_grow)
                count += 1
            left, is_first = left if is_first else _next(source, left), False
    return count
