"""How a column of free text becomes features."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.encoding.base import Feature, Options
from linsep.encoding.entries import Entries
from linsep.encoding.text.characters import SPACELESS
from linsep.encoding.text.corpus import Corpus, concatenated, corpus_of, in_batches, remembered
from linsep.encoding.text.counting import TermCounts
from linsep.encoding.text.lexicon import UNKNOWN, Lexicon
from linsep.encoding.text.recipe import Recipe, measure
from linsep.encoding.text.tokeniser import Grams, Occurrences, tokenise
from linsep.encoding.text.weighting import Weighted, weigh
from linsep.schema.cells import Cells, ColumnData, as_cells
from linsep.schema.columns import Column
from linsep.schema.tallies import Tally

FEW_ROWS = 100  # with fewer, as in a lesson, a model needs even the words of a single row


def texts_of(cells: Cells) -> list[str]:
    """For each of its values."""
    return [
        each if type(each) is str else "" if each is None else str(each) for each in cells.values
    ]


def is_character_run(term: str) -> bool:
    return "*" in term and term != "*"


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
        corpus = corpus_of(texts_of(cells), self.grams, threads)
        return Tally(terms=TermCounts.of(corpus, _n_copies(cells, row_weights)))

    def fitted(self, tally: Tally, options: Options) -> Self:
        """What only one row has is not kept, as it could spell out a private message."""
        lexicon, counts, n_rows, _ = vars(tally["terms"]).values()
        common = np.flatnonzero(counts >= max(options.min_count, 1 if n_rows < FEW_ROWS else 2))
        terms, counts = lexicon.terms(common), counts[common].tolist()
        order = sorted(range(len(terms)), key=terms.__getitem__)
        if n_rows < FEW_ROWS:
            order = [at for at in order if counts[at] > 1 or is_word(terms[at])]
        terms, counts = ([each[at] for at in order] for each in (terms, counts))
        return replace(self, terms=terms, counts=counts, n_rows=n_rows)

    def features(self) -> list[Feature]:
        return [(self.column.name, ": ", term) for term in self.terms]

    @property
    def n_features(self) -> int:
        return len(self.terms)

    def encode(self, data: ColumnData, threads: int) -> Entries:
        texts, codes = texts_of(cells := as_cells(data)), cells.codes.astype(np.int64)
        if (corpus := remembered(texts, self.grams)) is not None:
            found = self._of_corpus(corpus, codes, threads)
        elif len(codes) == 1:  # the quick way
            found = [self._of_texts(texts)]
        else:
            rows = [texts[code] for code in codes.tolist()]
            found = _flat(
                in_batches(
                    lambda batches: [self._of_texts(rows[own]) for own in batches],
                    list(map(len, rows)),
                    threads,
                )
            )
        pieces, n_unknown, n_empty = zip(*found, strict=True)
        values, features, starts = pieces[0] if len(codes) == 1 else concatenated(pieces)
        n_strange = int(np.count_nonzero(starts[1:] == starts[:-1])) - sum(n_empty)
        return Entries(values, features, starts, sum(n_unknown), sum(n_empty), n_strange)

    def grown(self, data: ColumnData, options: Options) -> Self:
        """The weights follow all the rows so far."""
        tally = self.tally(data, np.ones(len(data)), threads=1)
        earlier = self.seen or TermCounts(
            self.lexicon, np.array(self.counts, np.int64), self.n_rows
        )
        (seen := replace(earlier, is_shared=True)).__iadd__(tally["terms"])
        return replace(self.fitted(Tally(terms=seen), options), seen=seen)

    @functools.cached_property
    def grams(self) -> Grams:
        return Grams(*self.recipe[:3])

    @functools.cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.terms)

    @functools.cached_property
    def weights(self) -> Floats:
        """The inverse document frequency, and less for runs."""
        weights = np.log((1 + self.n_rows) / np.array(self.counts, np.float64))
        if self.recipe.ngrams > 1:
            weights[[" " in term for term in self.terms]] *= self.recipe.ngram_weight
        if self.recipe.char_ngrams > 1:
            weights[list(map(is_character_run, self.terms))] *= self.recipe.char_ngram_weight
        return weights

    @functools.cached_property
    def _own_places(self) -> Integers:
        return np.append(np.arange(len(self.terms)), UNKNOWN).astype(np.int32)

    def _of_texts(self, texts: Sequence[str]) -> tuple[Weighted, int, int]:
        found = tokenise(texts, self.grams, self.lexicon, may_grow=False)
        sizes = found.starts[1:] - found.starts[:-1]
        return self._weighted(found, np.arange(len(texts)), sizes, self._own_places)

    def _of_corpus(self, corpus: Corpus, codes: Integers, threads: int) -> list[Any]:
        found, texts = corpus.occurrences, corpus.places[codes]
        places, sizes = corpus.places_in(self.lexicon), np.diff(found.starts)[texts]

        def of_batches(batches: Iterator[slice]) -> list[Any]:
            return [self._weighted(found, texts[own], sizes[own], places) for own in batches]

        return _flat(in_batches(of_batches, sizes, threads))

    def _weighted(
        self, found: Occurrences, texts: Integers, sizes: Integers, places: Integers
    ) -> tuple[Weighted, int, int]:
        """With the number of unknown terms, and of texts that have no term at all."""
        rows = weigh(found, texts, int(sizes.sum()), places, self.weights, self.recipe.length)
        return *rows, len(texts) - int(np.count_nonzero(sizes))


def _flat(lists: list[list[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(lists))
