"""The column map: features that are a multiple of a stored column, plus a constant.

One map covers centred columns, complements (1 - x), and columns that are multiples of each other.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.matrix.layouts.converting import plain
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse


@dataclass(frozen=True)
class ColumnMap:
    """Feature j is `gains[j] * stored[:, sources[j]] + offsets[j]`.

    A constant feature has gain 0 and the source `n_stored`, which is the intercept's row.
    """

    sources: Integers
    gains: Floats
    offsets: Floats
    n_stored: int

    @classmethod
    def identity(cls, n_columns: int) -> "ColumnMap":
        return cls(np.arange(n_columns), np.ones(n_columns), np.zeros(n_columns), n_columns)

    def through(self, inner: "ColumnMap") -> "ColumnMap":
        """This map, when its stored columns are themselves the features of `inner`."""
        sources = np.append(inner.sources, inner.n_stored)[self.sources]
        gains = np.append(inner.gains, 0.0)[self.sources]
        offsets = np.append(inner.offsets, 0.0)[self.sources]
        return ColumnMap(
            sources, self.gains * gains, self.offsets + self.gains * offsets, inner.n_stored
        )

    def stored_weights(self, weights: Floats) -> Floats:
        """Weights for the stored columns that give the same scores as these for the features."""
        return self._matrix @ weights

    def feature_sums(self, stored_sums: Floats) -> Floats:
        """`[features, 1].T @ R` from `[stored, 1].T @ R`."""
        return self._transposed @ stored_sums

    def expand(self, stored: Layout) -> Layout:
        """The features themselves, where they are 0/1 columns and their complements."""
        if isinstance(stored := plain(stored), Sparse):
            parts = [stored.to_scipy(), np.ones((stored.shape[0], 1), np.uint8)]
            features = scipy.sparse.hstack(parts, format="csr") @ self._matrix[:, :-1].astype(
                np.int8
            )
            return Sparse.from_scipy(features.sorted_indices().astype(np.uint8))
        bits = np.take(stored.values, self.sources, axis=1)
        return Dense.of((bits != self.offsets.astype(np.uint8)).view(np.uint8))

    @cached_property
    def _matrix(self) -> Any:
        """A, where [features, 1] = [stored, 1] @ A."""
        n_features = len(self.sources)
        rows = np.concatenate([self.sources, np.full(n_features + 1, self.n_stored)])
        columns = np.concatenate([np.arange(n_features), np.arange(n_features + 1)])
        values = np.concatenate([self.gains, self.offsets, [1.0]])
        matrix = scipy.sparse.csr_array(
            (values, (rows, columns)), (self.n_stored + 1, n_features + 1)
        )
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def _transposed(self) -> Any:
        return self._matrix.T.tocsr()
