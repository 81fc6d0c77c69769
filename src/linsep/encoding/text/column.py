"""How a column of free text becomes features."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.encoding.base import Feature, Options
from linsep.encoding.entries import Entries
from linsep.encoding.text.characters import SPACELESS
from linsep.encoding.text.corpus import Corpus, concatenated, corpus_of, in_batches, remembered
from linsep.encoding.text.counting import TermCounts, hashes_of
from linsep.encoding.text.lexicon import UNKNOWN, Lexicon
from linsep.encoding.text.recipe import Recipe, measure
from linsep.encoding.text.tokeniser import Grams, tokenise
from linsep.encoding.text.weighting import weigh
from linsep.schema.cells import Cells, ColumnData, as_cells
from linsep.schema.columns import Column
from linsep.schema.tallies import Tally

FEW_ROWS = 100  # with fewer, as in a lesson, a model needs even the words of a single row


def texts_of(cells: Cells) -> list[str]:
    """For each of its values."""
    return [
        each if type(each) is str else "" if each is None else str(each) for each in cells.values
    ]


def is_word(term: str) -> bool:
    """A word or sign, and no run. Nor a stretch of Thai or the like, which can be a sentence."""
    return len(term) == 1 or not (" " in term or "*" in term or SPACELESS.search(term))


def measure_texts(data: ColumnData, row_weights: Floats) -> Tally:
    cells = as_cells(data)
    return measure(texts_of(cells), _n_copies(cells, row_weights))


def _n_copies(cells: Cells, row_weights: Floats) -> Integers:
    return np.bincount(cells.codes[row_weights > 0], minlength=len(cells.values))


@dataclass(frozen=True)
class TextColumn:
    column: Column
    recipe: Recipe
    terms: Sequence[str] = ()
    counts: Sequence[int] = ()  # of the rows that have each
    n_rows: int = 0
    # While `partial_fit` goes on: all terms, also those that are still too rare to store.
    seen: TermCounts | None = field(default=None, compare=False, metadata={"stored": False})

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {"seen": None}

    def tally(self, data: ColumnData, row_weights: Floats, threads: int) -> Tally:
        cells = as_cells(data)
        corpus = corpus_of(texts := texts_of(cells), self.grams, threads)
        return Tally(terms=TermCounts.of(corpus, _n_copies(cells, row_weights), texts))

    def fitted(self, tally: Tally, options: Options) -> Self:
        """What only one row has is not kept, as it could spell out a private message."""
        lexicon, counts, n_rows = (
            tally["terms"].lexicon,
            tally["terms"].counts,
            tally["terms"].n_rows,
        )
        common = np.flatnonzero(counts >= max(options.min_count, 1 if n_rows < FEW_ROWS else 2))
        terms, counts = lexicon.terms(common := lexicon.in_order(common)), counts[common].tolist()
        if n_rows < FEW_ROWS:
            are_kept = [
                count > 1 or is_word(term) for term, count in zip(terms, counts, strict=True)
            ]
            terms, counts = (list(itertools.compress(each, are_kept)) for each in (terms, counts))
        seen = tally["terms"] if options.terms == "open" else None
        return replace(self, terms=terms, counts=counts, n_rows=n_rows, seen=seen)

    def features(self) -> list[Feature]:
        return [(self.column.name, ": ", term) for term in self.terms]

    @property
    def n_features(self) -> int:
        return len(self.terms)

    def encode(self, data: ColumnData, threads: int) -> Entries:
        texts, codes = texts_of(cells := as_cells(data)), cells.codes
        if (corpus := remembered(texts, self.grams)) is not None:
            batches = self._of_corpus(corpus, codes, threads)
        elif len(codes) == 1:
            batches = [self._of_texts([texts[codes[0]]])]
        else:
            rows = [texts[code] for code in codes.tolist()]
            batches = _each_batch(
                lambda own: self._of_texts(rows[own]), list(map(len, rows)), threads
            )
        if len(batches) == 1:
            return batches[0]
        totals = map(sum, zip(*(each[3:] for each in batches), strict=True))
        return Entries._make([*concatenated([each[:3] for each in batches]), *totals])

    def grown(self, data: ColumnData, options: Options) -> Self:
        """The weights follow all the rows so far. A second pass over a text must not count it."""
        stored = self.lexicon, np.array(self.counts, np.int64), self.n_rows, np.empty(0, np.int64)
        seen, cells = replace(self.seen or TermCounts(*stored), is_shared=True), as_cells(data)
        is_new = cells.spread(~np.isin(hashes_of(texts_of(cells)), seen.texts), np.float64)
        seen += self.tally(data, is_new, threads=1)["terms"]
        return self.fitted(Tally(terms=seen), replace(options, terms="open"))

    @functools.cached_property
    def grams(self) -> Grams:
        return Grams(*self.recipe[:3])

    @functools.cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.terms)

    @property
    def are_character_runs(self) -> Booleans:
        return self.lexicon.contain("*")

    @functools.cached_property
    def weights(self) -> Floats:
        """The inverse document frequency, times the weight of the term's kind."""
        weights = np.log((1 + self.n_rows) / np.array(self.counts, np.float64))
        weights += self.recipe.least_idf
        if self.recipe.sign_weight != 1:
            are_signs = [len(term) == 1 and not term.isalnum() for term in self.terms]
            weights[are_signs] *= self.recipe.sign_weight
        weights[self.lexicon.contain(" ")] *= self.recipe.ngram_weight
        weights[self.are_character_runs] *= self.recipe.char_ngram_weight
        return weights

    @functools.cached_property
    def _own_places(self) -> Integers:
        return np.append(np.arange(len(self.terms)), UNKNOWN).astype(np.int32)

    def _of_texts(self, texts: Sequence[str]) -> Entries:
        found = tokenise(texts, self.grams, self.lexicon, may_grow=False)
        return weigh(
            found, np.arange(len(texts)), self._own_places, self.weights, self.recipe.length
        )

    def _of_corpus(self, corpus: Corpus, codes: Integers, threads: int) -> list[Entries]:
        found, texts = corpus.occurrences, corpus.places[codes]
        how = corpus.places_in(self.lexicon), self.weights, self.recipe.length
        sizes = np.diff(found.starts)[texts]
        return _each_batch(lambda own: weigh(found, texts[own], *how), sizes, threads)


def _each_batch(work: Callable[[slice], Entries], sizes: Any, threads: int) -> list[Entries]:
    def trimmed(batch: slice) -> Entries:
        entries = work(batch)  # which has room for every occurrence
        return entries._replace(values=entries.values.copy(), features=entries.features.copy())

    shares = in_batches(lambda batches: list(map(trimmed, batches)), sizes, threads)
    return list(itertools.chain.from_iterable(shares))
