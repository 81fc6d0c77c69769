"""Free text as the presence of words and of runs of words."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from linsep import progress
from linsep.arrays import Floats
from linsep.encoding.base import Feature, Options
from linsep.encoding.columns import Entries
from linsep.schema.cells import ColumnData, as_cells
from linsep.schema.columns import Column
from linsep.schema.tallies import Tally
from linsep.schema.words import words_of


def terms_of(cell: object, ngrams: int) -> set[str]:
    words = [] if cell is None or cell != cell else words_of(str(cell))
    terms = set(words)
    for length in range(2, min(ngrams, len(words)) + 1):
        terms.update(map(" ".join, zip(*(words[at:] for at in range(length)), strict=False)))
    return terms


def _terms(data: ColumnData, ngrams: int) -> Iterator[set[str]]:
    cells = as_cells(data)
    for row, code in enumerate(cells.codes.tolist()):
        if row % 4096 == 4095:
            progress.report("Encoding", row / len(cells), f"{row:,} texts")
        yield terms_of(cells.values[code], ngrams)


@dataclass(frozen=True)
class TextColumn:
    column: Column
    ngrams: int
    terms: list[str]

    @classmethod
    def draft(cls, column: Column, options: Options, allows_gaps: bool) -> "TextColumn":
        return cls(column, options.ngrams, [])

    def tally(self, data: ColumnData, row_weights: Floats) -> Tally:
        return Tally(Counter(term for terms in _terms(data, self.ngrams) for term in terms))

    def fitted(self, tally: Tally, options: Options) -> "TextColumn":
        common = (term for term, count in tally.items() if count >= options.min_count)
        return replace(self, terms=sorted(common))

    def features(self) -> list[Feature]:
        return [(self.column.name, ": ", term) for term in self.terms]

    def encode(self, data: ColumnData) -> Entries:
        places, features, n_known, n_terms = self._places, [], [], []
        for terms in _terms(data, self.ngrams):
            features += (known := sorted([places[term] for term in terms if term in places]))
            n_known.append(len(known))
            n_terms.append(len(terms))
        rows, n_empty = np.repeat(np.arange(len(data), dtype=np.int32), n_known), n_terms.count(0)
        unknown = sum(n_terms) - len(rows), n_empty, n_known.count(0) - n_empty
        return Entries(rows, np.array(features, np.int32), np.ones(len(rows)), *unknown)

    def grown(self, data: ColumnData) -> "TextColumn":
        new = set().union(*_terms(data, self.ngrams)).difference(self._places)
        return replace(self, terms=[*self.terms, *sorted(new)]) if new else self

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}
