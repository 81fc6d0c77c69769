"""`Entries`: the features of one column that are not 0, and the matrix that several make."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.matrix.jit.compiling import kernel
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse


class Entries(NamedTuple):
    """Row i has `values[starts[i]:starts[i + 1]]`, in ascending `features`."""

    values: Floats
    features: Integers
    starts: Integers
    n_unseen: int = 0  # occurrences of features that training did not have
    n_empty: int = 0  # rows without a word or category
    n_strange: int = 0  # rows that have some, but none that training had

    @classmethod
    def of_block(cls, block: Array) -> Self:
        is_used, width = block != 0, block.shape[1]
        places = np.flatnonzero(is_used)
        starts = np.append(0, np.cumsum(is_used if width == 1 else is_used.sum(axis=1)))
        return cls(block.take(places), np.tile(np.arange(width), len(block))[places], starts)

    @classmethod
    def of_layout(cls, layout: Layout) -> Self:
        if not isinstance(layout, Sparse):
            return cls.of_block(layout.values.astype(np.float64))
        values, starts = layout.values.astype(np.float64), layout.starts.astype(np.int64)
        return cls(values, layout.columns.copy(), starts)


def side_by_side(pieces: Sequence[Entries], widths: Sequence[int], n_rows: int) -> Sparse:
    if len(pieces) == 1:
        values, features, starts = pieces[0][:3]
        return Sparse.of(values, features.astype(np.uint32, copy=False), starts, widths[0])
    starts = np.zeros(n_rows + 1, np.int64)
    for piece in pieces:
        starts += piece.starts
    values, features = np.empty(starts[-1]), np.empty(starts[-1], np.uint32)
    ends, offset = starts.copy(), 0
    for piece, width in zip(pieces, widths, strict=True):
        own = piece.values, piece.features.astype(np.uint32, copy=False), piece.starts
        _append(*own, offset, values, features, ends)
        offset += width
    return Sparse.of(values, features, starts, offset)


@kernel
def _append(
    own_values: Floats,
    own_features: Integers,
    own_starts: Integers,
    offset: int,
    values: Floats,
    features: Integers,
    ends: Integers,
) -> None:
    for row in range(len(own_starts) - 1):
        for at in range(own_starts[row], own_starts[row + 1]):
            values[ends[row]], features[ends[row]] = own_values[at], own_features[at] + offset
            ends[row] += 1
