"""Finds the simplest witness, and sharpens rough ones to full precision."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import lsmr

from linsep.arrays import Floats, Integers
from linsep.separable.proofs import TwoClasses, Witness, witness_from

_ROUNDS = 8
_NEGLIGIBLE = 1e-9
_MOST_DENSE_VALUES = 30_000_000


def equal_rows(data: TwoClasses) -> Witness | None:
    """A row that occurs in both classes. Equal rows have equal projections on any direction."""
    heights = data.project(np.random.default_rng(0).normal(size=data.layout.shape[1]))
    order = np.argsort(heights, kind="stable")
    clashes = (np.diff(heights[order]) == 0) & (np.diff(data.signs[order]) != 0)
    for first in np.flatnonzero(clashes)[:3]:
        weights = np.zeros(len(heights))
        weights[order[first : first + 2]] = 1
        if witness := witness_from(data, weights):
            return witness
    return None


def sharpened(data: TwoClasses, weights: Floats) -> Witness | None:
    """Correct each weight in proportion to itself until the classes balance.

    A row that no true witness has is corrected to about 0, and is then dropped.
    """
    if witness := witness_from(data, weights):
        return witness
    weights = weights * (weights > _NEGLIGIBLE * weights.max())
    for _ in range(_ROUNDS):
        rows = np.flatnonzero(weights)
        if len(np.unique(data.signs[rows])) < 2:
            break
        factors = 1 - data.signs[rows] * _fitted_signs(data, rows, weights[rows])
        weights[rows] *= np.where(factors > 1e-3, factors, 0)
        if witness := witness_from(data, weights):
            return witness
    return None


def _fitted_signs(data: TwoClasses, rows: Integers, weights: Floats) -> Floats:
    """The weighted least-squares fit of the signs. What it leaves is balanced in every column."""
    values: Any = data.layout.subset(rows).as_array()
    if scipy.sparse.issparse(values):
        values = values[:, np.unique(values.indices)]
        if values.shape[0] * values.shape[1] <= _MOST_DENSE_VALUES:
            values = values.toarray()
    roots = np.sqrt(weights)
    if scipy.sparse.issparse(values):
        design = scipy.sparse.hstack([values, np.ones((len(rows), 1))], "csr") * roots[:, None]
        design = design / np.sqrt((design * design).sum(axis=0) + 1e-300)
        solution = lsmr(
            design, roots * data.signs[rows], atol=1e-16, btol=0, conlim=0, maxiter=2000
        )[0]
        return design @ solution / roots

    values -= values[weights.argmax()].copy()
    design = np.c_[values[:, values.any(axis=0)], np.ones(len(rows))] * roots[:, None]
    design /= np.abs(design).max(axis=0)
    design /= np.linalg.norm(design, axis=0)
    target = roots * data.signs[rows]
    if len(rows) < design.shape[1] or design.size < 50_000:
        solution = scipy.linalg.lstsq(design, target, cond=1e-14)[0]
    else:
        gram = design.T @ design + 1e-15 * design.shape[1] * np.eye(design.shape[1])
        solution = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), design.T @ target)
    return design @ solution / roots
