"""`candidates`: the rows of `MaxEntChoice`, from feature functions."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.messages import listed

if TYPE_CHECKING:
    import polars as pl


def candidates(
    functions: Sequence[Callable[[Any, Any], float]] | Mapping[str, Callable[[Any, Any], float]],
    inputs: Iterable[Any],
    labels: Iterable[Any],
    chosen: Iterable[Any] | None = None,
) -> tuple["pl.DataFrame", Array | None, Integers]:
    """`X, y, groups` for `MaxEntChoice`, from feature functions f(x, y).

    X has a row for each input and label, in that order, and a column for each function. It is
    named after the function, or by its key if `functions` is a dict. `chosen` holds each input's
    true label; without it y is None. A set of labels is sorted first.

    Examples
    --------
    >>> def adverb_ends_in_ly(word, tag):
    ...     return word.endswith("ly") and tag == "adverb"
    >>> X, y, groups = candidates([adverb_ends_in_ly], ["gladly"], ["adverb", "noun"], ["adverb"])
    >>> X.to_dict(as_series=False), y, groups
    ({'adverb_ends_in_ly': [1.0, 0.0]}, array([1, 0]), array([0, 0]))
    """
    import polars as pl

    inputs, labels = (
        list(inputs),
        sorted(labels) if isinstance(labels, set | frozenset) else list(labels),
    )
    if not isinstance(functions, Mapping):
        names = [getattr(function, "__name__", "<lambda>") for function in functions]
        uses = Counter([*names, "<lambda>"])
        names = [name if uses[name] == 1 else f"f{index}" for index, name in enumerate(names)]
        functions = dict(zip(names, functions, strict=True))
    columns = {
        name: [float(each(x, label)) for x in inputs for label in labels]
        for name, each in functions.items()
    }
    X, groups = pl.DataFrame(columns), np.arange(len(inputs)).repeat(len(labels))
    if chosen is None:
        return X, None, groups
    if len(chosen := list(chosen)) != len(inputs):
        raise ValueError(f"There are {len(inputs):,} inputs, but {len(chosen):,} chosen labels.")
    if unknown := [label for label in dict.fromkeys(chosen) if label not in labels]:
        raise ValueError(f"These were chosen, but are not among the labels: {listed(unknown)}.")
    return X, np.array([true == label for true in chosen for label in labels], np.int64), groups
