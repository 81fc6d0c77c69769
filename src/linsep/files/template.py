"""What a later file must match: the columns, their kinds and the classes of training."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.encoding.features import Features
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.records import RecordEncoding
from linsep.encoding.spelling import fold
from linsep.model.source import Source


@dataclass(frozen=True)
class Template:
    source: Source
    kinds: dict[str, str]  # of each feature column: "number", "code", "string" or "unused"
    is_named: bool  # whether the model finds its columns by name
    is_records: bool
    indices: Integers | None
    classes: Array
    categories: set[str]  # and classes, folded
    optional: set[str]  # the columns that had gaps
    keys: Collection[Hashable]  # of named features

    @classmethod
    def of(cls, features: Features, classes: Array, source: dict[str, Any] | None) -> "Template":
        encoding, is_named = features.encoding, features.column_names is not None
        is_records, kinds = isinstance(encoding, RecordEncoding), {}
        indices = encoding.indices if isinstance(encoding, IndexEncoding) else None
        if not is_records and indices is None:
            kinds = {
                str(name): _kind(encoding, at, role)
                for at, (name, role) in enumerate(features.roles.items())
            }
        known = (
            Source(columns=list(kinds), has_header=is_named) if source is None else Source(**source)
        )
        parts = getattr(encoding, "parts", {}).values()
        values = [*classes, *(each for part in parts for each in getattr(part, "categories", ()))]
        optional = {
            str(part.name)
            for part in parts
            if getattr(part, "flags_missing", False) or None in getattr(part, "categories", ())
        }
        categories = {fold(each) for each in values if isinstance(each, str)}
        keys = features.roles if is_records else ()
        return cls(known, kinds, is_named, is_records, indices, classes, categories, optional, keys)

    @property
    def labels(self) -> Array:
        """The classes as the training file had them, before `positive` joined the rest."""
        if (positive := self.source.positive) is None:
            return self.classes
        return np.array(self.source.labels or [positive])


def _kind(encoding: Any, position: int, role: str) -> str:
    if role in ("ignored", "identifier"):
        return "unused"
    if role == "category" and not isinstance(encoding, NumberEncoding):
        part = encoding.parts[position]
        categories = [each for each in part.categories if each is not None]
        if not categories or any(
            not isinstance(each, Real) or isinstance(each, bool) for each in categories
        ):
            return "string"
        return "code" if part.binarize is None else "number"  # a word is just a new code
    return "number" if role in ("number", "category") else "string"
