"""`knots` and `degree`: further features, made from the number columns of any encoding."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from linsep.arrays import Booleans, Floats, Integers
from linsep.encoding.base import Encoded, Encoding, Feature, Options
from linsep.encoding.curves import Curve, ValueSample
from linsep.encoding.entries import Entries, side_by_side
from linsep.encoding.parts import Parts
from linsep.limits import check_made_features
from linsep.matrix.layouts.converting import stacked
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.sparse import Sparse
from linsep.matrix.products import count_products, multiply_out, product_pairs, products_of
from linsep.messages import at_row
from linsep.schema.columns import Schema
from linsep.schema.tallies import Tally

if TYPE_CHECKING:
    from linsep.encoding.text.column import TextColumn


_MOST_FLAGS = 100
_FAR = 10  # times a column's range
_VALUES_AT_ONCE = 2**22


class Product(tuple[Hashable, ...]):
    """A name in pieces: for each factor, its column between what comes before and after."""


@dataclass(frozen=True)
class ExpandedEncoding:
    """The plain features, then the products by degree, and then the curves."""

    plain: Encoding
    factors: Sequence[Hashable]  # the columns that are multiplied
    origins: Sequence[float]  # from which each of those is measured
    degree: int
    curves: Sequence[Curve]

    @classmethod
    def fit(
        cls, plain: Encoding, X: Parts | Encoded, row_weights: Any, options: Options, threads: int
    ) -> Self:
        def total(compute: Callable[..., Any], *args: Any) -> Any:
            if isinstance(X, Parts):
                return X.total(_of_part, row_weights, plain, threads, compute, *args)
            return compute(X.expanded(), row_weights, *args)

        roles, features = plain.roles(), enumerate(plain.features())
        numbers = {
            at: name for at, (name, *rest) in features if not rest and roles[name] == "number"
        }
        ranges = total(_ranges)
        varied = np.intersect1d(np.flatnonzero(ranges.are_varied), list(numbers)).astype(int)
        # Among many named features, one that is only ever 0 or 1 is a token.
        has_tokens = plain.schema.has_keys and len(numbers) > _MOST_FLAGS
        factors = (varied.tolist() if has_tokens else list(numbers)) * (options.degree > 1)
        n_products = count_products(len(factors), options.degree)
        check_made_features(n_products + options.knots * len(varied))
        samples = total(_sample, varied) if options.knots else {}
        curves = [Curve.of(numbers[at], sample, options.knots) for at, sample in samples.items()]
        return cls(
            plain,
            [numbers[at] for at in factors],
            list(map(ranges.origin, factors)),
            options.degree,
            [*filter(None, curves)],
        )

    @property
    def schema(self) -> Schema:
        return self.plain.schema

    def features(self) -> list[Feature]:
        products = map(self._name_of, products_of(len(self.factors), self.degree))
        ramps = [feature for curve in self.curves for feature in curve.features()]
        return [*self.plain.features(), *products, *ramps]

    def roles(self) -> dict[Hashable, str]:
        return self.plain.roles()

    def texts(self) -> "list[tuple[TextColumn, Integers]]":
        return self.plain.texts()

    def curve_places(self) -> list[tuple[Curve, int, Integers]]:
        """Each curve with the features that make it: the column's own, and the ramps."""
        start = len(self._places) + len(self._pairs)
        ends = start + np.cumsum([curve.n_features for curve in self.curves], dtype=np.int64)
        return [
            (curve, self._places[curve.name,], np.arange(end - curve.n_features, end))
            for curve, end in zip(self.curves, ends, strict=True)
        ]

    def power_places(self, name: Hashable) -> tuple[float, list[int]]:
        """A column's origin, and the places of its powers from the second on."""
        if name not in self.factors:
            return 0.0, []
        own, products = list(self.factors).index(name), products_of(len(self.factors), self.degree)
        places = [at for at, each in enumerate(products, len(self._places)) if set(each) == {own}]
        return self.origins[own], places

    def encode(self, X: Any, threads: int) -> Encoded:
        encoded = self.plain.encode(X, threads)
        return encoded._replace(layout=self.expand(encoded.expanded()), columns=None)

    def expand(self, layout: Layout) -> Layout:
        """From the plain features to all."""
        length = _VALUES_AT_ONCE // (1 + len(self._pairs) + len(self.curves)) + 1
        if (
            isinstance(layout, Sparse) and (n_rows := layout.shape[0]) > length
        ):  # which must stay sparse
            starts = range(0, n_rows, length)
            return stacked(
                [self.expand(layout.section(at, min(at + length, n_rows))) for at in starts]
            )
        products = self._multiplied(
            _columns(layout, [self._places[each,] for each in self.factors])
        )
        if not (self.curves or isinstance(layout, Sparse)):
            return Dense.of(np.hstack([layout.values, products]))
        own = _columns(layout, [self._places[curve.name,] for curve in self.curves])
        pieces = [Entries.of_layout(layout), Entries.of_block(products)]
        pieces += map(Curve.encode, self.curves, own.T)
        widths = [layout.shape[1], products.shape[1], *(each.n_features for each in self.curves)]
        return side_by_side(pieces, widths, len(own))

    def grown(self, X: Any, options: Options) -> Self:
        plain = self.plain.grown(X, options)
        return self if plain is self.plain else replace(self, plain=plain)

    @cached_property
    def _places(self) -> dict[Feature, int]:
        return {feature: place for place, feature in enumerate(self.plain.features())}

    @cached_property
    def _pairs(self) -> Integers:
        return product_pairs(len(self.factors), self.degree)

    def _name_of(self, product: tuple[int, ...]) -> Product:
        pieces: list[Hashable] = []
        for factor, repeats in groupby(product):
            power = len(list(repeats))
            less = f"{-self.origins[factor]:+.15g})" if self.origins[factor] else ""
            before, after = "*" * bool(pieces) + "(" * bool(less), less + f"^{power}" * (power > 1)
            pieces += before, self.factors[factor], after
        return Product(pieces)

    def _multiplied(self, factors: Floats) -> Floats:
        table = np.empty((len(factors), len(self.factors) + len(self._pairs)))
        table[:, : len(self.factors)] = factors - self.origins
        multiply_out(table, self._pairs)
        for row in np.flatnonzero(~np.isfinite(table).all(axis=1))[:1]:
            raise at_row(row).error(
                "its products overflow. Rescale the columns, or lower `degree`."
            )
        return table[:, len(self.factors) :]


def plain_encoding(encoding: Encoding) -> Any:
    return encoding.plain if isinstance(encoding, ExpandedEncoding) else encoding


def _columns(layout: Layout, places: Any) -> Floats:
    if isinstance(layout, Sparse):
        return layout.to_scipy()[:, places].toarray().astype(np.float64)
    return layout.values[:, places].astype(np.float64)


def _of_part(X: Any, weights: Any, plain: Encoding, threads: int, compute: Any, *args: Any) -> Any:
    return compute(plain.encode(X, threads).expanded(), weights, *args)


class _Ranges(NamedTuple):
    low: Floats
    high: Floats
    are_varied: Booleans  # whether some value is neither 0 nor 1

    def __add__(self, other: Any) -> "_Ranges":
        ends = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return _Ranges(*ends, self.are_varied | other.are_varied)

    def origin(self, column: int) -> float:
        """Far from 0, as a year is, a square is all but a line, and any penalty would remove it."""
        low, high = float(self.low[column]), float(self.high[column])
        if not 0 < _FAR * (high - low) < min(abs(low), abs(high)):
            return 0.0
        return round((low + high) / 2, 1 - math.floor(math.log10(high - low)))


def _ranges(layout: Layout, weights: Any) -> _Ranges:
    is_other = (layout.values != 0) & (layout.values != 1)
    if not isinstance(layout, Sparse):
        return _Ranges(layout.values.min(axis=0), layout.values.max(axis=0), is_other.any(axis=0))
    matrix, counts = (
        layout.to_scipy(),
        np.bincount(layout.columns[is_other], minlength=layout.n_columns),
    )
    return _Ranges(matrix.min(axis=0).toarray(), matrix.max(axis=0).toarray(), counts > 0)


def _sample(layout: Layout, weights: Any, places: Integers) -> Tally:
    if weights is None or weights.shape != layout.shape[:1]:  # which the fit will refuse
        weights = np.ones(layout.shape[0])
    groups = np.array_split(places, 1 + layout.shape[0] * len(places) // _VALUES_AT_ONCE)
    columns = (zip(own.tolist(), _columns(layout, own).T, strict=True) for own in groups)
    return Tally({at: ValueSample.of(values, weights) for each in columns for at, values in each})
