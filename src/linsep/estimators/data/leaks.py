"""Finds a feature that gives the labels away only because the rows are sorted by them."""

import numpy as np

from linsep import alerts
from linsep.arrays import Integers
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder, as_array
from linsep.encoding.expansion import plain_encoding
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse
from linsep.messages import Message, listed
from linsep.schema.identifiers import MANY


def warn_of_numbering(encoder: Encoder, encoded: Encoded, labels: Integers, n_classes: int) -> None:
    """Its values alone cannot tell such a column from a quantity by which the rows are sorted."""
    layout, n_changes = encoded.layout, np.count_nonzero(labels[1:] != labels[:-1])
    is_sorted = 0 < n_changes < min(2 * n_classes, len(labels) / MANY)
    if not is_sorted or encoded.columns is not None or layout.shape[1] < 2:
        return
    suspects = np.flatnonzero(abs(as_array(Encoded(layout.section(0, 2)))).sum(axis=0))
    for n_rows in (MANY, len(labels)):
        suspects = suspects[_run_one_way(layout.section(0, n_rows), suspects)]
        if not len(suspects):
            return
    # Products and ramps follow the plain features.
    if len(plain := suspects[suspects < len(plain_encoding(encoder.encoding_).features())]):
        template = (
            "The rows are sorted by label and also by {}, which so gives the label away. Unless "
            "that is a real quantity, leave it out with `ignore=...`."
        )
        alerts.warn(UserWarning(Message(template, listed(encoder.get_feature_names_out()[plain]))))


def _run_one_way(layout: Layout, columns: Integers) -> Integers:
    """The places of those whose whole numbers only rise, or only fall."""
    values = (
        layout.to_scipy()[:, columns].toarray()
        if isinstance(layout, Sparse)
        else layout.values[:, columns]
    )
    steps = np.diff(values.astype(np.float64), axis=0)
    return np.flatnonzero(
        ((steps >= 1).all(axis=0) | (steps <= -1).all(axis=0)) & ~(steps % 1).any(axis=0)
    )
