"""Notices a column that has changed its unit since training, as per cent that lost its sign."""

from typing import NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.encoding.base import Encoded
from linsep.encoding.features import Features
from linsep.matrix.blocks.rows import spread_rows
from linsep.messages import Message

_ROWS_TO_JUDGE = 16
_FAR = 30  # standard deviations


class Ranges(NamedTuple):
    """Of the number columns that have names, and varied in training."""

    names: list[str]
    places: Integers
    mean: Floats
    reach: Floats

    @classmethod
    def of(cls, features: Features, mean: Floats, std: Floats) -> "Ranges":
        roles = {} if features.column_names is None else features.roles
        every = features.encoding.features() if "number" in roles.values() else ()
        found = {
            str(name): at
            for at, (name, *rest) in enumerate(every)
            if not rest and roles[name] == "number" and std[at] > 0
        }
        places = np.array(list(found.values()), np.int64)
        return cls(list(found), places, mean[places], _FAR * std[places])

    def notes(self, encoded: Encoded) -> list[Message]:
        if not self.names or encoded.layout.shape[0] < _ROWS_TO_JUDGE or encoded.columns:
            return []
        rows = spread_rows(encoded.layout.shape[0], _ROWS_TO_JUDGE).astype(np.uint32)
        values = encoded.layout.subset(rows).as_array()[:, self.places]
        is_far = (abs(values - self.mean) > self.reach).mean(axis=0) > 0.5
        template = "Column {!r} lies far outside its training values. Is it in another unit?"
        return [Message(template, self.names[at]) for at in np.flatnonzero(is_far)[:3]]
