"""Tells named features from the other kinds of input.

The kind is chosen before scikit-learn's validation, which would turn everything into NumPy.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import array_api_compat
import scipy.sparse

from linsep.matrix.array_api import is_on_device, to_host
from linsep.schema.identifiers import MANY

TOKEN_CONTAINERS = (list, tuple, set, frozenset)


class Tokens(list[str]):
    """A row that a file's format declares to be tokens, however long the other rows are."""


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
        if not isinstance(row, TOKEN_CONTAINERS):
            return None
        if row:
            return X if all(isinstance(token, str) for token in row) else None
    return X if len(X) else None


def has_keys(X: Any) -> bool:
    """Many rows of strings that are all equally long are a table, unless they read name=value."""
    if (records := as_records(X)) is None:
        return False
    if not isinstance(X, list | tuple) or len(records) < MANY:
        return True
    is_even = all(type(row) in (list, tuple) and len(row) == len(X[0]) for row in records)
    return not is_even or all(any("=" in str(cell) for cell in row) for row in records[:MANY])


def materialised(X: Any) -> Any:
    """An iterator as a list, and a tensor in main memory as an array."""
    if type(X) is list:
        return X
    if array_api_compat.is_torch_array(X) and not is_on_device(X):
        return to_host(X)
    return list(X) if hasattr(X, "__next__") else X
