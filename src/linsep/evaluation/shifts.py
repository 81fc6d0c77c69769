"""Which columns of later rows differ from those of training, by the moments that a model keeps."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.encoding.expansion import plain_encoding
from linsep.encoding.tables.table import Table
from linsep.matrix.blocks.rows import weighted_rows
from linsep.matrix.stats.moments import column_moments
from linsep.model.linear import Model
from linsep.schema.cells import Cells
from linsep.schema.spelling import is_blank

# What counts as shifted, beyond chance: for a mean, in deviations; and for a share.
_MEAN, _SHARE, _CHANCE = 0.2, 0.05, 3.5


class Shift(NamedTuple):
    column: str
    what: str
    before: float
    after: float
    size: float  # it has shifted if this is above 1


def shifts(model: Model, X: Any, weights: Floats | None = None) -> list[Shift]:
    """Each column's largest, the most shifted first. Free text is not judged."""
    layout, encoding = model.encode(X).expanded(), model.features.encoding
    mean, std = column_moments(weighted_rows(layout, weights), layout.shape[1])
    chance = (
        _CHANCE
        * (1 / layout.shape[0] + 1 / max(getattr(model, "class_counts", mean).sum(), 1)) ** 0.5
    )
    terms = {place for _, places in encoding.texts() for place in places.tolist()}
    found, categories = defaultdict[str, list[Shift]](list), defaultdict[str, list[int]](list)

    def add_share(name: str, what: str, before: float, after: float) -> None:
        middle = (before + after) / 2
        limit = max(_SHARE, chance * max(middle * (1 - middle), 0) ** 0.5)
        found[name].append(Shift(name, what, before, after, abs(after - before) / limit))

    for at, (key, *rest) in enumerate(plain_encoding(encoding).features()):
        if at in terms:
            continue
        name, before, spread = str(key), model.feature_mean[at], model.feature_std[at]
        if rest:
            add_share(
                name,
                f"share of {rest[0]}"
                if len(rest) == 1 and rest[0] is not None
                else "share missing",
                before,
                mean[at],
            )
            categories[name] += [at] * (len(rest) == 1)
            continue
        scale = max(spread, 1e-9 * abs(before), 1e-300)
        found[name].append(
            Shift(
                name, "mean", before, mean[at], abs(mean[at] - before) / scale / max(_MEAN, chance)
            )
        )
        if std[at] > spread:  # a sample often lacks the rare values that a deviation rests on
            found[name].append(
                Shift(
                    name,
                    "standard deviation",
                    spread,
                    std[at],
                    (std[at] / scale - 1) / max(1, 10 * chance),
                )
            )
    for name, share in _new_gaps(plain_encoding(encoding), X).items():
        add_share(name, "share missing", 0.0, share)
    for name, own in categories.items():
        if own:
            add_share(
                name,
                "share of other values",
                *(max(1 - each[own].sum(), 0) for each in (model.feature_mean, mean)),
            )
    worst = (
        max(own, key=lambda each: (each.what == "mean" and each.size > 1, each.size))
        for own in found.values()
    )
    return sorted(worst, key=lambda each: -float(np.nan_to_num(each.size)))


def _new_gaps(encoding: Any, X: Any) -> dict[str, float]:
    """Their share in each column that had none. No feature shows those."""
    if not hasattr(encoding, "columns") or not (table := Table(X)).allows_gaps:
        return {}
    features, labels = encoding.features(), encoding.columns.labels
    names = {key for key, *_ in features} - {
        key for key, *rest in features if len(rest) == 2 or any(map(is_blank, rest))
    }
    own, shares = [at for at, name in enumerate(labels) if name in names], {}
    for at, position in zip(own, encoding.columns.positions_in(table.columns, own), strict=True):
        data = table.column(position)
        is_gap = (
            data.spread(list(map(is_blank, data.values)))
            if isinstance(data, Cells)
            else data != data
        )
        shares[str(labels[at])] = float(is_gap.mean())
    return shares
