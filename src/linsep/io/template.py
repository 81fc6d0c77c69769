"""What a later file must match: the columns, their kinds and the classes of training."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linsep.arrays import Array, Integers
from linsep.encoding.expansion import plain_encoding
from linsep.encoding.features import Features
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.sentences.encoding import SentenceEncoding
from linsep.encoding.tables.columns import CategoryColumn
from linsep.encoding.tables.numbers import NumberEncoding
from linsep.model.linear import Classifier
from linsep.model.multilabel import MultiLabel
from linsep.model.source import Source
from linsep.schema.columns import UNUSED_ROLES, Schema
from linsep.schema.spelling import fold


@dataclass(frozen=True)
class Template:
    features: Features
    classes: Array
    known_source: Source | None  # None if the model was not trained from a file
    has_several: bool = False  # labels in a row

    @classmethod
    def of(cls, model: Classifier) -> "Template":
        return cls(model.features, model.classes, model.source, isinstance(model, MultiLabel))

    @cached_property
    def source(self) -> Source:
        if self.known_source is None and isinstance(own := self._encoding, SentenceEncoding):
            others = (f"column{at}" for at in range(2, own.n_columns + 1))
            return Source(
                "conll" if own.n_columns else "crfsuite",
                ["word", *others, "label"],
                has_sentences=True,
            )
        return self.known_source or Source(
            label_separator="," if self.has_several else None,
            columns=list(self.kinds),
            has_header=self.is_named,
            delimiter=None,
        )

    @property
    def takes_dicts(self) -> bool:
        """Whether it is a tagger whose tokens have strings under keys, as no file's do."""
        return not self._encoding.n_columns and len(self._encoding.tables) > 1

    @property
    def schema(self) -> Schema:
        return self._encoding.schema

    @cached_property
    def is_named(self) -> bool:
        """Whether the model finds its columns by name."""
        return self.features.column_names is not None

    @property
    def indices(self) -> Integers | None:
        encoding = self._encoding
        return encoding.indices if isinstance(encoding, IndexEncoding) else None

    @cached_property
    def keys(self) -> Collection[Hashable]:
        return self.features.roles if self.schema.has_keys else ()

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Of each column of a table: "number", "text" or "unused"."""
        if self.schema.has_keys or self.indices is not None:
            return {}
        kinds = dict.fromkeys(UNUSED_ROLES, "unused") | {"number": "number"}
        if isinstance(self._encoding, NumberEncoding):
            kinds["category"] = "number"
        found = {str(name): kinds.get(role, "text") for name, role in self.features.roles.items()}
        for part in self._parts if self.features.parameters["binarize"] is not None else ():
            if isinstance(part, CategoryColumn) and {0, 1, None}.issuperset(part.categories):
                found[str(part.column.name)] = "number"
        return found

    @cached_property
    def words(self) -> set[str]:
        """The categories and classes, folded."""
        values = [each for part in self._parts for each in getattr(part, "categories", ())]
        return {fold(each) for each in (*values, *self.classes) if isinstance(each, str)}

    @cached_property
    def optional(self) -> set[str]:
        """The columns that had gaps."""
        return {
            str(part.column.name)
            for part in self._parts
            if getattr(part, "flags_missing", False) or None in getattr(part, "categories", ())
        }

    @property
    def labels(self) -> Array:
        """The classes as the training file had them, before `positive` joined the rest."""
        if (positive := self.source.positive) is None:
            return self.classes
        return np.array(self.source.labels or [positive])

    @property
    def _encoding(self) -> Any:
        return plain_encoding(self.features.encoding)

    @property
    def _parts(self) -> Collection[Any]:
        return getattr(self._encoding, "parts", {}).values()
