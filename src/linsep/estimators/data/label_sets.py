"""y where a row can have several labels: a 0/1 matrix, or a list for each row."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Booleans, Integers
from linsep.estimators.data.labels import find_classes, places_among
from linsep.limits import check_model_size
from linsep.messages import at_row


class LabelSets(NamedTuple):
    classes: Array
    has_label: Booleans
    form: str
    n_unknown: Integers  # for each row, of labels that are not among the classes


def label_sets(y: Any, classes: Array | None = None, form: str | None = None) -> LabelSets:
    """With the `classes` and `form` of a model, y is taken as that model's."""
    if y is None:
        find_classes(y)  # which says so
    if hasattr(y, "columns") or scipy.sparse.issparse(y) or len(getattr(y, "shape", ())) == 2:
        return _of_matrix(y, classes)
    rows = y.to_list() if hasattr(y, "to_list") else list(y)
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in rows]
    if form != "lists" and _are_flags(rows):
        return _of_matrix(np.array(rows), classes)
    for at, row in enumerate(rows):
        if not isinstance(row, list | tuple | set | frozenset):
            raise at_row(at, "y").error("a row needs a list of labels, but has {!r}.", row)
    labels = list(itertools.chain.from_iterable(rows))
    if classes is None and not labels:
        raise ValueError("No row of y has a label.")
    classes, places = (
        find_classes(labels) if classes is None else (classes, places_among(classes, labels))
    )
    check_model_size(1, len(classes))
    owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    has_label = np.zeros((len(rows), len(classes)), bool)
    has_label[owners[places >= 0], places[places >= 0]] = True
    return LabelSets(
        classes, has_label, "lists", np.bincount(owners[places < 0], minlength=len(rows))
    )


def _are_flags(rows: list[Any]) -> bool:
    """Lists of labels would not all be equally long and of only 0 and 1."""
    is_even = all(isinstance(row, list | tuple) and len(row) == len(rows[0]) > 1 for row in rows)
    return bool(rows) and is_even and all(cell in (0, 1) for row in rows for cell in row)


def _of_matrix(y: Any, classes: Array | None) -> LabelSets:
    is_sparse, names = scipy.sparse.issparse(y), getattr(y, "columns", None)
    values = y.toarray() if is_sparse else np.asarray(y)
    for row in np.flatnonzero(((values != 0) & (values != 1)).any(axis=1))[:1]:
        raise at_row(row, "y").error("a matrix of labels must hold only 0 and 1.")
    if classes is None:
        classes = np.arange(values.shape[1]) if names is None else np.array(list(names))
    elif values.shape[1] != len(classes):
        raise ValueError(
            f"y has {values.shape[1]:,} columns, but there are {len(classes):,} labels."
        )
    elif names is not None and set(names) == set(classes.tolist()):
        values = values[:, [list(names).index(name) for name in classes.tolist()]]
    check_model_size(1, len(classes))
    return LabelSets(
        classes, values == 1, "sparse" if is_sparse else "dense", np.zeros(len(values), int)
    )
