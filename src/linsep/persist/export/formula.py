"""A model's scores as a few kinds of term in its input columns. ONNX and SQL both follow it."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.encoding.expansion import ExpandedEncoding, plain_encoding
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.tables.columns import CategoryColumn
from linsep.encoding.tables.encoding import TableEncoding
from linsep.encoding.tables.numbers import NumberEncoding
from linsep.matrix.products import products_of
from linsep.messages import listed
from linsep.model.linear import Classifier
from linsep.schema.numerals import EXACT
from linsep.schema.spelling import MISSING

HUGE = 1e300  # stands for an infinite intercept, which a softmax would turn into NaN


class Number(NamedTuple):
    """All weights here have an entry for each score."""

    position: int
    weights: Floats
    fill: float | None = None  # the value for a gap, after `threshold`
    gap_weights: Floats | None = None
    threshold: float | None = None  # above which it is 1, and otherwise 0
    is_date: bool = False


class Lookup(NamedTuple):
    position: int
    column: CategoryColumn
    weights: Floats  # a row for each category

    def spellings(self) -> dict[str, int]:
        """The categories' places, also under the usual other ways to write them."""
        texts = ["" if each is None else str(each) for each in self.column.categories]
        forms = (
            own
            for each in (*texts, *sorted(MISSING))
            for own in (each, each.lower(), each.upper(), each.title(), f"{each}.0")
        )
        return {each: place for each in forms if (place := self.column.place(each)) >= 0}

    @property
    def is_numeric(self) -> bool:
        """Long codes are text, as floats would run together."""
        return not any(
            isinstance(each, str | tuple) or (type(each) is int and abs(each) >= EXACT)
            for each in self.column.categories
        )


class Product(NamedTuple):
    factors: tuple[tuple[int, float], ...]  # each a place among the numbers, and its origin
    weights: Floats


class Curve(NamedTuple):
    """It runs straight between its points, and level outside them."""

    number: int
    points: Floats
    heights: Floats


class Formula(NamedTuple):
    names: list[str]  # of all the input columns
    intercept: Floats
    numbers: list[Number]
    lookups: list[Lookup]
    products: list[Product]
    curves: list[Curve]


def formula_of(model: Classifier) -> Formula:
    encoding, plain = model.features.encoding, plain_encoding(model.features.encoding)
    if texts := [column.column.name for column, _ in encoding.texts()]:
        raise ValueError(
            f"A model of free text cannot be exported, and these hold some: {listed(texts)}."
        )
    if not isinstance(plain, IndexEncoding | NumberEncoding | TableEncoding):
        raise ValueError("Only a model of columns can be exported, but this takes named features.")
    n_plain = len(plain.features())
    weights = np.vstack([model.coef.T[:n_plain], model.intercept.clip(-HUGE, HUGE)])
    labels, intercept, numbers, lookups = _plain_terms(
        plain, weights, model.features.parameters["binarize"]
    )
    products, curves = [], []
    if isinstance(encoding, ExpandedEncoding):
        places = {labels[each.position]: at for at, each in enumerate(numbers)}
        factors = list(
            zip(map(places.__getitem__, encoding.factors), encoding.origins, strict=True)
        )
        own = zip(products_of(len(factors), encoding.degree), model.coef.T[n_plain:], strict=False)
        products = [Product(tuple(factors[at] for at in each), weights) for each, weights in own]
        for curve, _, ramps in encoding.curve_places():
            rises = np.cumsum(model.coef.T[ramps] * curve.directions[:, None], axis=0)
            heights = np.vstack([0 * intercept, rises])
            curves.append(
                Curve(places[curve.name], np.array(curve.points), heights - heights[curve.centre])
            )
    names = [each if isinstance(each, str) else f"x{each}" for each in labels]
    return Formula(names, intercept, numbers, lookups, products, curves)


def _plain_terms(
    plain: Any, weights: Floats, threshold: float | None
) -> tuple[list[Hashable], Floats, list[Number], list[Lookup]]:
    if isinstance(plain, IndexEncoding):
        kept = (plain.indices - plain.first_index).tolist()
        numbers = [
            Number(at, own, threshold=threshold) for at, own in zip(kept, weights, strict=False)
        ]
        return (
            list(range(plain.first_index, plain.first_index + max(kept, default=0) + 1)),
            weights[-1],
            numbers,
            [],
        )
    if isinstance(plain, NumberEncoding):
        if (columns := plain.column_map()) is not None:
            weights = columns.stored_weights(weights)
        fills: Any = [None] * len(plain.kept)
        if plain.means is not None:
            fills = (plain.means if threshold is None else 1.0 * (plain.means > threshold)).tolist()
        each_column = zip(plain.kept, weights, fills, strict=False)
        return (
            list(plain.columns.labels),
            weights[-1],
            [Number(*each, threshold=threshold) for each in each_column],
            [],
        )
    numbers, lookups, start = [], [], 0
    for position, part in plain.parts.items():
        own, start = weights[start : start + part.n_features], start + part.n_features
        if isinstance(part, CategoryColumn):
            lookups += [Lookup(position, part, own)] * bool(len(own))
        else:
            gap_weights, is_date = (
                own[1] if part.flags_missing else None,
                part.column.role == "date",
            )
            numbers.append(Number(position, own[0], part.mean, gap_weights, part.binarize, is_date))
    return list(plain.columns.labels), weights[-1], numbers, lookups
