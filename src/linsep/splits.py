"""Seeded, stratified splits that keep rare classes in the training part, and groups together."""

import numpy as np

from linsep.arrays import Array, Integers
from linsep.checks import check_count, check_number

Split = tuple[Integers, Integers]  # training rows and held-out rows, each in their original order


def holdout_split(y: Array, share: float, seed: int, groups: Integers | None = None) -> Split:
    check_number("holdout", share, least=0, most=1, open=True)
    y, owners = units(y, groups)
    rank, size = _places_in_class(y, seed)
    # Spread each class evenly from 0 to 1 and take the lowest, but never a class's last row.
    position = np.where(rank == size - 1, np.inf, (rank + 0.5) / size)
    count = min(max(1, round(share * len(y))), int(np.isfinite(position).sum()))
    if count == 0:
        raise ValueError("No class has a second row, so none can be held out.")
    is_held = np.zeros(len(y), bool)
    is_held[np.argsort(position, kind="stable")[:count]] = True
    return np.flatnonzero(~is_held[owners]), np.flatnonzero(is_held[owners])


def fold_splits(y: Array, n_folds: int, seed: int, groups: Integers | None = None) -> list[Split]:
    """A class with fewer rows than folds is never held out."""
    check_count("cv", n_folds, least=2)
    y, owners = units(y, groups)
    rank, size = _places_in_class(y, seed)
    # Deal the rows out class by class, so that the folds are even too.
    order = np.lexsort((rank, np.unique(y, return_inverse=True)[1]))
    order = order[size[order] >= n_folds]
    if not len(order):
        what = "rows" if groups is None else "groups of rows"
        raise ValueError(f"No class has {n_folds} {what}, so there cannot be that many folds.")
    folds = np.full(len(y), -1)
    folds[order] = np.arange(len(order)) % n_folds
    folds = folds[owners]
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(n_folds)
    ]


def units(y: Array, groups: Integers | None) -> tuple[Array, Integers]:
    """What a split deals out, and each row's place in that. A group counts as its rarest class."""
    if groups is None:
        return y, np.arange(len(y))
    _, labels, sizes = np.unique(y, return_inverse=True, return_counts=True)
    order = np.argsort(sizes[labels] * len(sizes) + labels, kind="stable")
    names, firsts = np.unique(groups[order], return_index=True)
    return y[order[firsts]], np.searchsorted(names, groups)


def _places_in_class(y: Array, seed: int) -> tuple[Integers, Integers]:
    """A random rank for each row within its class, and the size of that class."""
    _, labels, sizes = np.unique(y, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(y))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.empty(len(y), np.int64)
    rank[by_class] = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank, sizes[labels]
