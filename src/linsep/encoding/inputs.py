"""Tells named features from the other kinds of input.

The kind is chosen before scikit-learn's validation, which would turn everything into NumPy.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import scipy.sparse

_TOKEN_CONTAINERS = (list, tuple, set, frozenset)


def as_records(X: Any) -> Sequence[Any] | None:
    """X as a sequence of dicts or token lists, or None if it is something else."""
    if type(X) is list and X and type(X[0]) is dict:  # the quick way, for one row at a time
        return X
    if isinstance(X, Mapping) and not scipy.sparse.issparse(X):
        raise TypeError("X is one dict, but must be a list with a dict for each row: pass [X].")
    if not isinstance(X, list | tuple):
        if len(getattr(X, "shape", ())) != 1 or getattr(X.dtype, "kind", "O") != "O":
            return None
        X = X.to_list() if hasattr(X, "to_list") else list(X)
    for row in X:
        if isinstance(row, Mapping):
            return X
        if not isinstance(row, _TOKEN_CONTAINERS):
            return None
        if row:
            return X if all(isinstance(token, str) for token in row) else None
    return X if len(X) else None


def materialised(X: Any) -> Any:
    return list(X) if hasattr(X, "__next__") else X
