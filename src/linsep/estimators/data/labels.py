"""Checks labels and row weights, and numbers the classes."""

import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.checks import bad_value, flat
from linsep.encoding.from_device import in_main_memory
from linsep.messages import Message, Option, at_row, listed

_SEVERAL = Message("The rows have several labels, which needs {}.", Option("MultiLabelMaxEnt"))


def find_classes(y: Any, declared: Any = None) -> tuple[Array, Integers]:
    """The sorted classes, and each row's place among them."""
    classes, labels = _factorise(y, "y")
    if declared is None:
        return classes, labels
    all_classes, _ = _factorise(declared, "classes")
    if ((places := places_among(all_classes, classes)) < 0).any():
        raise ValueError(
            f"y has labels that classes= does not declare: {listed(classes[places < 0])}."
        )
    return all_classes, places[labels]


def places_among(classes: Array, y: Any) -> Integers:
    """Each label's place among the classes, or -1 for a label that they lack."""
    if y is None:
        raise ValueError("y is None. Does the file lack the labels?")
    known = {_composed(label): place for place, label in enumerate(classes.tolist())}
    known |= {label: place for place, label in enumerate(classes.tolist())}
    if not isinstance(y, list):
        y = flat(np.asarray(in_main_memory(y)), warn=True)
        if y.dtype.kind in "biuU" and len(y):
            distinct, places = _factorise(y, "y")
            return places_among(classes, distinct.tolist())[places]
    labels = y if isinstance(y, list) else y.tolist()
    found = {label: known.get(label, known.get(_composed(label), -1)) for label in set(labels)}
    return np.fromiter(map(found.__getitem__, labels), np.int32, len(labels))


def _composed(label: Any) -> Any:
    """Unicode can write é as one character or two, which look alike and mean the same."""
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def merge_classes(old: Array, new: Array) -> Array:
    if isinstance(old[0], str) != isinstance(new[0], str):
        raise ValueError(f"The labels {listed(new)} are not of the same kind as {listed(old)}.")
    return np.union1d(old, new) if len(new := new[places_among(old, new) < 0]) else old


def require_two_classes(classes: Array) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {listed(classes)}, so there is nothing to tell apart. If this "
            "data merely lacks the others, declare them all with classes=."
        )


def _factorise(y: Any, name: str) -> tuple[Array, Integers]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple | set):
        kinds = set(map(type, y))
        if kinds & {list, set, tuple} and not all(np.shape(each) == (1,) for each in y):
            raise ValueError(_SEVERAL)
        if len({issubclass(kind, str) for kind in kinds}) > 1:
            y = np.array(list(y), object)  # NumPy would turn them all into strings
    y = np.asarray(list(y) if isinstance(y, set) else in_main_memory(y))
    y = flat(y, warn=True)
    if y.dtype.kind not in "OUT":
        _check_numbers(y, name)
    if y.dtype.kind != "O" and len(y) > 1:  # two classes need neither sorting nor hashing
        differs = y != y[0]
        if np.array_equal(y == y[other := differs.argmax()], differs) and _composed(
            y[0]
        ) != _composed(y[other]):
            return np.sort(y[[0, other]]), (differs ^ (y[other] < y[0])).astype(np.int32)
    if y.dtype.kind not in "OUT":
        classes, labels = np.unique(y, return_inverse=True)
        return classes, labels.astype(np.int32)

    # Hashing strings is several times quicker than sorting them.
    values = y.tolist()
    if values and isinstance(values[0], list | set | tuple):
        raise ValueError(_SEVERAL)
    distinct = set(values)
    if not all(isinstance(each, str) for each in distinct):
        if not all(isinstance(each, int | float | np.number | np.bool_) for each in distinct):
            row = next(row for row, each in enumerate(values) if not isinstance(each, str))
            raise at_row(row, name).error(
                "Unknown label type, in {!r}. Labels must be all strings, all booleans or all "
                "whole numbers, with none missing.",
                values[row],
            )
        return _factorise(values, name)
    chosen = {_composed(label): label for label in sorted(distinct)}  # the composed one comes last
    ranks = {label: place for place, label in enumerate(sorted(chosen.values()))}
    places = {label: ranks[chosen[_composed(label)]] for label in distinct}
    labels = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
    return np.array(list(ranks), y.dtype), labels


def _check_numbers(y: Array, name: str) -> None:
    if y.dtype.kind not in "biuf":
        raise ValueError(f"Unknown label type {y.dtype}: use strings, booleans or whole numbers.")
    if y.dtype.kind != "f":
        return
    for row in np.flatnonzero(~np.isfinite(y))[:1]:
        what = "NaN" if np.isnan(y[row]) else "infinity"
        raise at_row(row, name).error("the label is {}.", what)
    for row in np.flatnonzero(y != np.floor(y))[:1]:
        raise at_row(row, name).error(
            "Unknown label type: continuous. {} is no string, boolean or whole number.", y[row]
        )


def weights_for(n_rows: int, sample_weight: Any) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = checked_weights(sample_weight, "sample_weight")
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected {(n_rows,)}.")
    return weights if weights.ndim else np.full(n_rows, weights)


def class_factors(classes: Array, totals: Floats, class_weight: Any) -> Floats:
    """What `class_weight` multiplies each class's rows by. `totals` are of their sample weights."""
    factors: Floats = np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        if unknown := set(class_weight) - set(classes.tolist()):
            raise ValueError(
                Message("`class_weight` names labels that y lacks: {}.", listed(unknown))
            )
        given = [class_weight.get(label, 1.0) for label in classes.tolist()]
        factors = checked_weights(given, "class_weight")
    elif isinstance(class_weight, str) and class_weight == "balanced":
        np.divide(totals.sum(), totals * np.count_nonzero(totals), where=totals > 0, out=factors)
    elif class_weight is not None:
        raise bad_value("class_weight", "None, 'balanced' or a dict", class_weight)
    if not (totals * factors).any():
        raise ValueError("Every row's weight is zero; at least one must be above zero.")
    return factors


def checked_weights(given: Any, name: str) -> Floats:
    if isinstance(given, str):
        raise ValueError(f"{name} must have a number for each row, such as X[{given!r}].")
    weights = np.asarray(in_main_memory(given)).astype(np.float64)
    for place in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise ValueError(
            f"{name} must be finite and not negative, but entry {place} is {weights.flat[place]}."
        )
    return weights
