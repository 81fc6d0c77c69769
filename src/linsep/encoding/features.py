"""`Features`: all that a fitted `Encoder` knows, as plain data."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array, Integers
from linsep.encoding.base import Encoded, Encoding, Feature, feature_names
from linsep.encoding.curves import Curve
from linsep.encoding.expansion import ExpandedEncoding, plain_encoding
from linsep.encoding.from_dask import in_memory


def shown_features(encoding: Encoding) -> Sequence[Feature]:
    """A table's lone text needs no column name."""
    plain = plain_encoding(encoding)
    is_lone = [part.column.role for part in getattr(plain, "parts", {}).values()] == ["text"]
    return [each[-1:] for each in encoding.features()] if is_lone else encoding.features()


def curves_of(encoding: Encoding) -> list[tuple[Curve, int, Integers]]:
    return encoding.curve_places() if isinstance(encoding, ExpandedEncoding) else []


def unitless_features(encoding: Encoding) -> Integers:
    """Terms and ramps, whose sizes the encoding has chosen. `scale` must leave them alone."""
    places = [each[-1] for each in (*encoding.texts(), *curves_of(encoding))]
    return np.concatenate([np.empty(0, np.int64), *places])


class Features(NamedTuple):
    encoding: Encoding
    parameters: dict[str, Any]  # of the encoder

    @property
    def names(self) -> Array:
        return np.array(feature_names(shown_features(self.encoding)), object)

    @property
    def roles(self) -> dict[Hashable, str]:
        identifiers = self.encoding.schema.named("identifier")
        return self.encoding.roles() | dict.fromkeys(identifiers, "identifier")

    @property
    def column_names(self) -> list[str] | None:
        """Of the input, if it was a table whose names were all strings."""
        names = getattr(getattr(plain_encoding(self.encoding), "columns", None), "names", None)
        is_named = names is not None and all(isinstance(name, str) for name in names)
        return list(names or ()) if is_named else None

    def encode(self, X: Any, threads: int) -> Encoded:
        return self.encoding.encode(in_memory(X)[0], threads)
