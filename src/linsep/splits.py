"""Seeded, stratified splits that keep rare classes in training and groups together; or by time."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.checks import check_count, check_number

DEFAULT_FOLDS = 5

Split = tuple[Integers, Integers]  # training rows and held-out rows, each in their original order


def holdout_split(y: Array, share: float, seed: int, groups: Integers | None = None) -> Split:
    check_number("holdout", share, least=0, most=1, open=True)
    y, owners = _units(y, groups)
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
    """A class with fewer rows than folds, or in fewer groups, is never held out."""
    check_count("cv", n_folds, least=2)
    _, labels = np.unique(y, return_inverse=True)
    y, owners = _units(labels, groups)
    if len(y) < n_folds and groups is not None:
        raise ValueError(f"{n_folds} folds need as many groups, but there are {len(y)}.")
    rank, size = _places_in_class(y, seed)
    if groups is not None:
        size = class_sizes(labels, owners)[y]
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


def class_sizes(labels: Integers, groups: Integers | None) -> Integers:
    """How many rows each class has, or how many groups it occurs in."""
    if groups is not None:
        labels = np.unique(labels * (count := np.int64(groups.max()) + 1) + groups) // count
    return np.bincount(labels, minlength=2)


def _units(y: Array, groups: Integers | None) -> tuple[Array, Integers]:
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


def time_splits(times: Array, holdout: float | None, n_folds: int | None) -> list[Split]:
    """Each tests on rows that are later than all of its training rows.

    The folds are the last of `n_folds + 1` equal periods. Rows of one time stay together.
    """
    if holdout is None:
        check_count("cv", n_folds, least=2)
        shares = np.linspace(0, 1, (n_folds or 0) + 2)[1:-1]
    else:
        check_number("holdout", holdout, least=0, most=1, open=True)
        shares = np.array([1 - holdout])
    _, ranks, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise ValueError("All rows have the same time, so none are later than others.")
    before = np.cumsum(sizes)[:-1] / len(times)
    cuts = [*np.unique(abs(before - shares[:, None]).argmin(axis=1) + 1).tolist(), len(sizes)]
    return [
        (np.flatnonzero(ranks < start), np.flatnonzero((ranks >= start) & (ranks < stop)))
        for start, stop in pairwise(cuts)
    ]


class RowFacts(NamedTuple):
    """What is known of each row, beside its features and its label."""

    weights: Floats | None = None
    groups: Integers | None = None
    times: Array | None = None

    def take(self, rows: Integers) -> "RowFacts":
        own: list[Any] = [None if each is None else each[rows] for each in self]
        return RowFacts(*own)

    def splits(
        self, y: Array, holdout: float | None, n_folds: int | None, seed: int
    ) -> list[Split]:
        """With times and groups, a group that training has is not tested."""
        if self.times is None:
            if holdout is None:
                return fold_splits(y, n_folds or 0, seed, self.groups)
            return [holdout_split(y, holdout, seed, self.groups)]
        splits, groups = time_splits(self.times, holdout, n_folds), self.groups
        if groups is not None:
            splits = [(kept, held[~np.isin(groups[held], groups[kept])]) for kept, held in splits]
        if not (splits := [(kept, held) for kept, held in splits if len(held)]):
            raise ValueError(
                "Every group of the later rows also has earlier ones, so no split can go by both "
                "time and group. Use the time to test on known groups, or the group for new ones."
            )
        return splits
