"""A layout that the package does not have: each column is stored as a row."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from linsep.matrix.jit.compiling import specialise
from linsep.matrix.layouts.layout import entry, frozen, prefetch_row, row_span

n_taken = 0


class ByColumn(NamedTuple):
    values: np.ndarray

    @classmethod
    def of(cls, rows):
        return cls(frozen(rows.T, np.float64))

    @property
    def shape(self):
        return self.values.T.shape

    def multiply(self, rows, weights):
        return (self.values.T[rows] @ weights[:-1] + weights[-1]).astype(weights.dtype)

    def add_transposed(self, rows, factors, total, squared=False):
        total[:-1] += self.values[:, rows] ** (1 + squared) @ factors
        total[-1] += factors.sum(axis=0)

    def subset(self, rows):
        return self.of(self.values.T[rows])

    def section(self, start, stop):
        return self.of(self.values.T[start:stop])

    def with_columns(self, chosen):
        return self.of(self.values[chosen.columns].T)

    def as_array(self):
        return self.values.T.copy()

    def shifted(self, origin):
        return self.of(self.values.T - origin)


def if_quicker(layout, for_one_score):
    global n_taken
    n_taken += 1
    return ByColumn.of(scipy.sparse.csr_array(layout.as_array()).toarray())


def _if_own(numba_type, body):
    return body if getattr(numba_type, "instance_class", None) is ByColumn else None


@specialise(row_span)
def _row_span(layout, row):
    return _if_own(layout, lambda layout, row: (np.uint64(0), np.uint64(len(layout.values))))


@specialise(entry)
def _entry(layout, row, position):
    return _if_own(layout, lambda layout, row, position: (position, layout.values[position, row]))


@specialise(prefetch_row)
def _prefetch_row(layout, row):
    return _if_own(layout, lambda layout, row: None)
