"""Traces character runs back to the words that they occur in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Integers
from linsep.encoding.text.column import TextColumn, is_word, texts_of
from linsep.encoding.text.corpus import corpus_of
from linsep.encoding.text.tokeniser import Grams
from linsep.schema.cells import Cells, ColumnData, as_cells


def runs_in(words: Sequence[str], column: TextColumn) -> Any:
    """A sparse row of the column's features for each word."""
    shape = len(words), column.n_features
    if not words:
        return scipy.sparse.csr_array(shape)
    return scipy.sparse.csr_array(column.encode(Cells.of(words), threads=1)[:3], shape)


class RowWords:
    """The words of some rows, also those that training did not have."""

    def __init__(self, column: TextColumn, data: ColumnData) -> None:
        cells = as_cells(data)
        corpus = corpus_of(texts_of(cells), Grams(1, 0, signs=False), threads=1)
        self._found, self._texts = corpus.occurrences, corpus.places[cells.codes]
        self.words = corpus.lexicon.terms(np.arange(len(corpus.lexicon)))
        self._is_word = np.array(list(map(is_word, self.words)), bool)
        self._runs = runs_in(self.words, column)
        self.features = column.lexicon.numbers_of(corpus.lexicon)  # each word's own, or -1

    def shares(self, row: int, features: Integers) -> tuple[Integers, Any]:
        """A row's words, and a sparse array of their shares in each of these features."""
        start, stop = self._found.starts[self._texts[row] : self._texts[row] + 2]
        words, counts = np.unique(self._found.numbers[start:stop], return_counts=True)
        words, counts = words[self._is_word[words]], counts[self._is_word[words]]
        uses = (self._runs[words][:, features] != 0).multiply(counts[:, None]).tocsr()
        return words, uses.multiply(1 / np.maximum(uses.sum(axis=0), 1)).tocsr()
