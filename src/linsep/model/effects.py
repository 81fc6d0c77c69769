"""A model's weights as people read them: by words and curves, not character runs and ramps."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats
from linsep.encoding.curves import Curve
from linsep.encoding.expansion import ExpandedEncoding
from linsep.encoding.features import curves_of
from linsep.encoding.text.column import is_word
from linsep.encoding.text.words import runs_in
from linsep.model.linear import Model

_FAR = 10  # times the range of the knots


class Shape(NamedTuple):
    """What a column adds to each score at some of its values, beside the average row."""

    values: Floats
    heights: Floats  # a row for each score


class Effects(NamedTuple):
    names: Array
    weights: Floats  # a row for each score. That of a curve is the slope of its trend
    std: Floats
    strengths: Floats  # the standard deviation of what each adds to the score, with that sign
    shapes: dict[str, Shape]  # by name


def effects_of(model: Model) -> Effects:
    names, weights, std = model.features.names, model.coef.copy(), model.feature_std
    is_shown = np.ones(len(names), bool)
    for column, places in model.features.encoding.texts():
        if column.recipe.char_ngrams > 1:
            words = np.flatnonzero(list(map(is_word, column.terms)))
            values = runs_in([column.terms[at] for at in words.tolist()], column)
            # A word brings its runs with it, each in a fixed ratio to its own value.
            own = values[:, words].diagonal()
            weights[:, places[words]] = (values @ model.coef[:, places].T).T / own
            is_shown[places[values.indices]] = False
            is_shown[places[words]] = True
    strengths, shapes = weights * std, {}
    for curve, own, ramps in curves_of(model.features.encoding):
        features = np.append(own, ramps)
        coef, mean = model.coef[:, features], model.feature_mean[features]
        covariance = _covariance(curve, mean, std[features])
        weights[:, own] = coef @ covariance[0] / max(covariance[0, 0], 1e-300)
        spread = np.sqrt(np.maximum(((coef @ covariance) * coef).sum(axis=1), 0))
        strengths[:, own], is_shown[ramps] = np.copysign(spread, weights[:, own]), False
        shapes[names[own]] = _with_powers(_shape(curve, coef, mean, std[own]), model, curve)
    shown = names[is_shown], weights[:, is_shown], std[is_shown], strengths[:, is_shown]
    return Effects(*shown, shapes)


def _with_powers(shape: Shape, model: Model, curve: Curve) -> Shape:
    """Under `degree` they bend the curve too."""
    encoding = model.features.encoding
    assert isinstance(encoding, ExpandedEncoding)
    origin, places = encoding.power_places(curve.name)
    powers = (shape.values[:, None] - origin) ** np.arange(2, len(places) + 2)
    added = model.coef[:, places] @ (powers - model.feature_mean[places]).T
    return shape._replace(heights=shape.heights + added)


def _covariance(curve: Curve, mean: Floats, std: Floats) -> Floats:
    """Of a column and its ramps. Wherever a ramp is above 0, those nearer the centre are 1."""
    shares, directions = mean[1:], curve.directions
    products = np.minimum.outer(shares, shares) * np.equal.outer(directions, directions)
    np.fill_diagonal(products, std[1:] ** 2 + shares**2)
    # From the centre, the column is the sum of its ramps and of what lies past the last knot.
    steps, offset = directions * np.diff(curve.points), mean[0] - curve.points[curve.centre]
    with_column = products @ steps + (offset - steps @ shares) * (directions > 0) - offset * shares
    among_ramps = products - np.outer(shares, shares)
    return np.block([[std[:1] ** 2, with_column], [with_column[:, None], among_ramps]])


def _shape(curve: Curve, coef: Floats, mean: Floats, std: float) -> Shape:
    """At the knots, and as far beyond them as the rows are likely to reach."""
    points, span = curve.points, _FAR * (curve.points[-1] - curve.points[1])
    points = points[1:] if 0 < span < points[1] - points[0] else points  # an outlier would hide it
    values = np.unique(
        [*points, np.clip(mean[0] + 2 * std, points[-1], points[-1] + (span or np.inf))]
    )
    ramps = scipy.sparse.csr_array(curve.encode(values)[:3], (len(values), curve.n_features))
    return Shape(values, coef @ (np.c_[values, ramps.toarray()] - mean).T)
