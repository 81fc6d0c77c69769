"""Free text as the presence of words and of runs of words."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import scipy.sparse

from linsep import progress
from linsep.arrays import Array, Floats
from linsep.encoding.base import Feature, Options
from linsep.encoding.tallies import Tally

# Chinese and Japanese are written without spaces, so each character counts as a word.
UNSPACED = (
    "\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\uff66-\uff9d"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)


@functools.cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w leaves out the vowel signs and accents of many scripts.
    marks = "".join(
        each for each in map(chr, range(0x300, 0x2000)) if unicodedata.category(each)[0] == "M"
    )
    letter = rf"[^\W_{UNSPACED}]"
    return re.compile(rf"[{UNSPACED}]|{letter}+(?:[{marks}]+{letter}*)*")


def words_of(text: str) -> list[str]:
    return _word_pattern().findall(unicodedata.normalize("NFC", text).lower())


def terms_of(cell: object, ngrams: int) -> set[str]:
    words = [] if cell is None or cell != cell else words_of(str(cell))
    terms = set(words)
    for length in range(2, min(ngrams, len(words)) + 1):
        terms.update(map(" ".join, zip(*(words[at:] for at in range(length)), strict=False)))
    return terms


def _terms(cells: Array, ngrams: int) -> Iterator[set[str]]:
    for row, cell in enumerate(cells.tolist()):
        if row % 4096 == 4095:
            progress.report("Encoding", row / len(cells), f"{row:,} texts")
        yield terms_of(cell, ngrams)


@dataclass(frozen=True)
class TextColumn:
    role: ClassVar[str] = "text"
    name: Hashable
    ngrams: int
    terms: list[str]

    @classmethod
    def draft(cls, name: Hashable, options: Options) -> "TextColumn":
        return cls(name, options.ngrams, [])

    def tally(self, cells: Array, row_weights: Floats) -> Tally:
        return Tally(Counter(term for terms in _terms(cells, self.ngrams) for term in terms))

    def fitted(self, tally: Tally, options: Options) -> "TextColumn":
        common = (term for term, count in tally.items() if count >= options.min_count)
        return replace(self, terms=sorted(common))

    def features(self) -> list[Feature]:
        return [(self.name, ": ", term) for term in self.terms]

    def encode(self, cells: Array) -> tuple[Any, int]:
        places, columns, starts, n_terms = self._places, [], [0], 0
        for terms in _terms(cells, self.ngrams):
            columns += sorted([places[term] for term in terms if term in places])
            starts.append(len(columns))
            n_terms += len(terms)
        parts = np.ones(len(columns)), np.array(columns, np.int32), starts
        return scipy.sparse.csr_array(parts, (len(cells), len(places))), n_terms - len(columns)

    def grown(self, cells: Array) -> "TextColumn":
        new = set().union(*_terms(cells, self.ngrams)).difference(self._places)
        return replace(self, terms=[*self.terms, *sorted(new)]) if new else self

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}
