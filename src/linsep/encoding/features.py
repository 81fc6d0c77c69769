"""`Features`: all that a fitted `Encoder` knows, as plain data."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array
from linsep.encoding.base import Encoded, Encoding, feature_names
from linsep.encoding.inputs import materialised


class Features(NamedTuple):
    encoding: Encoding
    identifiers: list[Hashable]  # the columns that were left out as such
    parameters: dict[str, Any]  # of the encoder

    @property
    def names(self) -> Array:
        return np.array(feature_names(self.encoding.features()), object)

    @property
    def roles(self) -> dict[Hashable, str]:
        return self.encoding.roles() | dict.fromkeys(self.identifiers, "identifier")

    @property
    def column_names(self) -> list[str] | None:
        """Of the input, if it was a table whose names were all strings."""
        names = getattr(getattr(self.encoding, "columns", None), "names", None)
        is_named = names is not None and all(isinstance(name, str) for name in names)
        return list(names or ()) if is_named else None

    def encode(self, X: Any, threads: int) -> Encoded:
        return self.encoding.encode(materialised(X), threads)
