"""How a model's training file was read, and the labels that bring this from `read` to `fit`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats
from linsep.encoding.parts import Parts


@dataclass(frozen=True)
class Source:
    """A model keeps it, so that later files are read alike."""

    format: str = "table"
    columns: list[str] = field(default_factory=list)  # of a table, the label's included
    label: str | None = None
    has_header: bool = False
    has_sentences: bool = False
    positive: str | None = None
    labels: list[str] | None = None  # the classes that `positive` was chosen from
    values: str | None = None
    label_separator: str | None = None  # between a row's labels, if it can have several
    weight: str | None = None  # the column that gives each row that, and so for the next two
    group: str | None = None
    time: str | None = None
    classes: list[str] | None = None  # the only ones whose rows are read
    separator: str | None = None  # if it had to be named, and so for `sheet`
    sheet: str | None = None
    delimiter: str | None = ""  # the separator that was found. None if that is not known
    decimal: str | None = None  # the mark of most columns
    other_decimals: Mapping[str, str] = field(default_factory=dict)

    def decimal_of(self, column: str) -> str | None:
        return self.other_decimals.get(column, self.decimal)


class Labels(np.ndarray[Any, Any]):
    """An array of labels that knows its source. What is computed from it is a plain array."""

    source: Source | None
    weights: Floats | None = None

    def __array_finalize__(self, other: Any) -> None:
        self.source = other.source if isinstance(other, Labels) else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return labelled, (np.asarray(self), self.source, self.weights)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class _WeightedLabels(Labels):
    """The weights follow their rows through a split, or a comparison such as y == 1."""

    def __array_finalize__(self, other: Any) -> None:
        super().__array_finalize__(other)
        is_whole = isinstance(other, Labels) and other.shape == self.shape
        self.weights = other.weights if is_whole else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = super().__array_wrap__(array, context, return_scalar)
        return labelled(plain, None, self.weights) if np.shape(plain) == self.shape else plain

    def __getitem__(self, key: Any) -> Any:
        labels = np.asarray(self)[key]
        if not isinstance(labels, np.ndarray):
            return labels
        return labelled(labels, self.source, None if self.weights is None else self.weights[key])

    def take(self, indices: Any, *_: Any, **__: Any) -> Any:
        return self[np.asarray(indices)]


class PartedLabels(Parts):
    source: Source | None = None
    weights: Parts | None = None


def labelled(y: Array, source: Source | None, weights: Floats | None = None) -> Labels:
    labels = y.view(Labels if weights is None else _WeightedLabels)
    labels.source, labels.weights = source, weights
    return labels


def source_of(y: Any) -> Source | None:
    return y.source if isinstance(y, Labels | PartedLabels) else None


def weights_of(y: Any) -> Any:
    """Those that the file gave its rows, if any."""
    return y.weights if isinstance(y, Labels | PartedLabels) else None
