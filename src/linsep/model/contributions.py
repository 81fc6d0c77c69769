"""What each feature adds to one row's score, gathered into words and curves."""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.encoding.expansion import plain_encoding
from linsep.encoding.features import curves_of
from linsep.encoding.from_dask import in_memory
from linsep.encoding.text.words import RowWords
from linsep.model.linear import Model


class Contributions(NamedTuple):
    names: Array
    values: Floats  # NaN for a word that is no feature itself
    amounts: Floats


class Gatherer:
    def __init__(self, model: Model, X: Any) -> None:
        encoding, self._names = model.features.encoding, model.features.names
        self._owners = np.arange(len(self._names))
        for _, own, ramps in curves_of(encoding):
            self._owners[ramps] = own
        # A curve adds something even where all its features are 0.
        ramps = np.flatnonzero(self._owners != np.arange(len(self._names)))
        self.of_curves = np.union1d(ramps, self._owners[ramps])
        texts = encoding.texts()
        data = plain_encoding(encoding).text_data(in_memory(X)[0]) if texts else []
        self._texts = [
            (RowWords(column, cells), places, self._names[places[0]].removesuffix(column.terms[0]))
            for (column, places), cells in zip(texts, data, strict=True)
            if column.recipe.char_ngrams > 1 and column.terms
        ]
        self._is_run = np.zeros(len(self._names), bool)
        for column, places in texts:
            self._is_run[places] = column.are_character_runs

    def __call__(
        self, row: int, features: Integers, values: Floats, amounts: Floats
    ) -> Contributions:
        """`features` are ascending. A run that the row lacks is left to the remainder."""
        owners = features.searchsorted(self._owners[features])
        amounts = np.bincount(owners, amounts, len(owners)).astype(np.float64)
        is_shown = owners == np.arange(len(owners))
        is_shown &= (values != 0) | ~self._is_run[features]
        pieces = []
        for texts, places, prefix in self._texts:
            own = np.flatnonzero(np.isin(features, places) & (values != 0))
            terms = places.searchsorted(features[own])
            words, shares = texts.shares(row, terms)
            is_shown[own[shares.indices]] = False
            value_of = dict(zip(terms.tolist(), values[own].tolist(), strict=True))
            pieces.append(
                (
                    np.array([prefix + texts.words[at] for at in words], object),
                    np.array([value_of.get(at, np.nan) for at in texts.features[words].tolist()]),
                    shares @ amounts[own],
                )
            )
        rest = self._names[features[is_shown]], values[is_shown], amounts[is_shown]
        return Contributions(*map(np.concatenate, zip(rest, *pieces, strict=True)))
