"""Turns a file's labels into y: one class for each meaning, however it is spelled."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array
from linsep.checks import listed
from linsep.encoding.spelling import spelling_key
from linsep.files.cells import (
    Complaint,
    as_numbers_if_they_are,
    commonest_spellings,
    has_leading_zeros,
    to_numbers,
)
from linsep.files.request import Request
from linsep.files.template import Template

_FEW_CLASSES, _LARGE_CLASS = 20, 15
# Unlike "none" or "-", these are seldom meant as classes.
_LIKE_GAPS = ["?", "NA", "N/A", "n/a", "nan", "NaN"]

# Makes an error from a message and, if it is about one row, that row's index.
Objection = Callable[[str, int | None], ValueError]


def training_labels(labels: pl.Series, request: Request, complain: Objection) -> Array:
    source, label_case = request.source, request.label_case
    column = "the label"
    if source.label is not None:
        column = (
            f"the label column {source.label!r}"
            if source.has_header
            else f"the {_ordinal(source.label)}"
        )
    spellings = labels.cast(pl.String)
    labels = _typed(labels, label_case, lambda text, index: complain(f"in {column}, {text}", index))

    counts = labels.alias("label").value_counts()["count"]
    if _cannot_be_classes(labels, counts):
        raise complain(
            f"{column} has {len(counts):,} different values in {len(labels):,} rows, so it holds "
            "measurements or identifiers, not classes. Name the right column with --label.",
            None,
        )
    if labels.dtype.is_float():
        labels = spellings  # 1.1 and 1.10 may be two versions
    elif labels.dtype == pl.String and label_case != "keep":
        labels = _merge_spellings(labels, label_case, complain)
    _note_gaps(spellings, request)
    if labels.n_unique() == 1:
        raise complain(
            f"{column} has only one class, {labels[0]!r}, so there is nothing to tell apart. "
            "If it is the wrong column, name the right one with --label.",
            None,
        )
    if source.positive is None:
        _note_lone_rows(labels, request, complain)
        return _as_array(labels)
    classes = _as_array(labels.unique().sort())
    source.positive = str(positive := _match(source.positive, classes))
    source.labels = list(map(str, classes.tolist()))
    if positive not in classes.tolist():
        raise complain(
            f"--positive {positive!r} is not one of the labels: {listed(classes, 12)}.", None
        )
    return _against_the_rest(_as_array(labels == positive), source.positive)


def later_labels(labels: pl.Series, request: Request, like: Template) -> Array:
    """In the model's spelling. A label that it lacks stays as it is."""
    positive, classes = like.source.positive, like.labels
    spellings = labels.cast(pl.String).fill_null("")
    distinct = spellings.unique().sort()
    matched = [_match(spelling, classes) for spelling in distinct]
    for spelling, label in zip(distinct, matched, strict=True):
        if isinstance(label, str) and label != spelling and _number(label) is None:
            request.note(f"The label {spelling!r} is taken to be {label!r}.")
    kinds = set(map(type, matched))
    y = np.array(matched, object if len(kinds) > 1 else None)[distinct.search_sorted(spellings)]
    return y if positive is None else _against_the_rest(y.astype(object) == positive, positive)


def _note_gaps(spellings: pl.Series, request: Request) -> None:
    if gaps := spellings.filter(spellings.is_in(_LIKE_GAPS)).unique().sort().to_list():
        request.note(
            f"{listed(gaps)} counts as a class. If it marks a missing label, empty those cells."
        )


def _note_lone_rows(labels: pl.Series, request: Request, complain: Objection) -> None:
    """Among large classes, one of a single row is often a footer or a second header."""
    counts = labels.alias("label").value_counts()
    lone = counts.filter(pl.col("count") == 1)["label"].sort()
    if len(lone) <= 2 and len(labels) >= _LARGE_CLASS * (counts.height - len(lone)) > 0:
        for label in lone:
            text = f"the class {label!r} has only this row. If it is not data, remove it."
            request.note(str(complain(text, (labels == label).arg_true()[0])))


def _cannot_be_classes(labels: pl.Series, counts: pl.Series) -> bool:
    if len(counts) <= _FEW_CLASSES:
        return len(counts) == len(labels) > 5
    # Names can have a long tail of rare classes. Numbers that have one are measurements.
    mostly_rare = 2 * int((counts <= 2).sum()) > len(counts) > 50
    is_measured = labels.dtype.is_float() or (labels.dtype.is_integer() and mostly_rare)
    return is_measured or 2 * len(counts) > len(labels)


def _ordinal(label: str) -> str:
    return f"{label} column" if label in ("first", "last") else f"label column, number {label}"


def _typed(labels: pl.Series, label_case: str | None, complain: Complaint) -> pl.Series:
    """Whole numbers where they are, so that +1, 1 and 1.0 are one label."""
    if labels.dtype == pl.String and not has_leading_zeros(labels):
        mark = _decimal_mark(labels)
        strays = labels.filter(to_numbers(labels, mark).is_null())
        if strays.str.contains(r"^[<>≤≥]?\d+\+?$").any():  # as in 1, 2, 3+
            return labels
        advice = "Mend it, or make it a class with --label-case keep."
        typed = as_numbers_if_they_are(
            labels, mark, False, complain, None if label_case == "keep" else advice
        )
        if typed.dtype != pl.String and typed.count():
            for index in typed.is_null().arg_true()[:1]:
                raise complain(f"{labels[index]!r} is not a class. Mend or remove the row.", index)
            labels = typed if (typed.abs() < 2**53).all() else labels
    if labels.dtype.is_float():
        is_whole = ((labels == labels.floor()) & (labels.abs() < 2**53)).all()
        return labels.cast(pl.Int64) if is_whole else labels
    if labels.dtype.is_integer():
        return labels.cast(pl.Int64)
    return labels if labels.dtype == pl.Boolean else labels.cast(pl.String)


def _decimal_mark(labels: pl.Series) -> str:
    return "," if labels.str.contains(r"^[-+]?\d+,\d+$").any() else "."


def _merge_spellings(labels: pl.Series, label_case: str | None, complain: Objection) -> pl.Series:
    merges = commonest_spellings(dict(labels.alias("label").value_counts().rows()))
    if merges and label_case is None:
        rare, common = next(iter(merges.items()))
        raise complain(
            f"the labels {common!r} and {rare!r} differ only in letter case, spaces or a full "
            "stop. Use --label-case merge to make them one class, or --label-case keep to keep "
            "both.",
            (labels == rare).arg_true()[0],
        )
    return labels.replace(merges)


def _number(text: str) -> float | None:
    return (
        to_numbers(cells := pl.Series([text]), _decimal_mark(cells))[0]
        if any(map(str.isdigit, text))
        else None
    )


def _match(spelling: str, classes: Array) -> Any:
    """The one class that a spelling can mean, or else the spelling."""
    names = {str(label): label for label in classes.tolist()}
    if spelling in names:
        return names[spelling]
    if (number := _number(spelling)) is not None:
        matches = [label for name, label in names.items() if _number(name) == number]
        if not matches and classes.dtype.kind in "iuf" and number.is_integer():
            return int(number)
    else:
        key = spelling_key(spelling)
        matches = [label for name, label in names.items() if spelling_key(name) == key]
    return matches[0] if len(matches) == 1 else spelling


def _against_the_rest(is_positive: Array, positive: str) -> Array:
    rest = "(rest)" if positive > "(rest)" else " (rest)"  # it must sort first
    return np.where(is_positive, positive, rest)


def _as_array(labels: pl.Series) -> Array:
    return labels.to_numpy(writable=True)
