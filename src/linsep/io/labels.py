"""Turns a file's labels into y: one class for each meaning, however it is spelled."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array
from linsep.io.batch import Batch, Remarks
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.messages import Message, Place, listed
from linsep.model.source import Source
from linsep.schema.cells import Cells
from linsep.schema.numerals import EXACT, parse_numeral
from linsep.schema.rule import holds_numbers
from linsep.schema.spelling import commonest_spellings, is_blank, spelling_key
from linsep.schema.summary import Summary

_FEW_CLASSES, _LARGE_CLASS = 20, 15
# Unlike "none" or "-", these are seldom meant as classes.
_LIKE_GAPS = {"?", "NA", "N/A", "#N/A", "n/a", "nan", "NaN", "NULL", "null", "<NA>", "\\N"}
_OPEN_ENDED = re.compile(r"[<>≤≥]\d+|\d+\+")  # as in 1, 2, 3+


class Classes(NamedTuple):
    """The class that each of a file's spellings means."""

    places: dict[Any, int]
    values: Array

    @classmethod
    def of(cls, meanings: Mapping[Any, Any]) -> "Classes":
        kinds = set(map(type, meanings.values()))
        dtype = kinds.pop() if kinds in ({int}, {bool}, {float}) else object
        return cls(
            {each: at for at, each in enumerate(meanings)}, np.array(list(meanings.values()), dtype)
        )

    @classmethod
    def of_lists(cls, cells: Iterable[Any], meanings: Mapping[Any, Any]) -> "Classes":
        """Where rows can have several labels. `meanings` are those of the single ones."""
        places = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        lists = (list(dict.fromkeys(meanings[each] for each in _as_tuple(cell))) for cell in places)
        return cls(places, np.fromiter(lists, object, len(places)))

    @classmethod
    def of_tuples(cls, cells: Iterable[Any]) -> "Classes":
        places = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        return cls(places, np.fromiter(map(list, places), object, len(places)))

    def of_rows(self, labels: Cells) -> Array:
        return labels.spread(self.values[[self.places[each] for each in labels.values]])


def _as_tuple(cell: Any) -> tuple[Any, ...]:
    return cell if isinstance(cell, tuple) else () if cell is None else (cell,)


def single_labels(counts: Mapping[Any, int]) -> Counter[Any]:
    """From the counts of cells, which may each have several."""
    singles = Counter[Any]()
    for cell, count in counts.items():
        singles.update(dict.fromkeys(_as_tuple(cell), count))
    return singles


def training_classes(
    counts: Mapping[Any, int],
    source: Source,
    options: ReadOptions,
    remarks: Remarks,
    find: Callable[[Any], Place],
) -> tuple[Classes, Source]:
    """`counts` are of the spellings. `find` gives one's first place, or with None the files."""
    if source.has_sentences:
        return _of_sentences(counts, options, find), source
    column = _described(source)
    if any(isinstance(cell, tuple) for cell in counts):
        if options.positive is not None:
            raise find(None).error("`positive` needs one label a row, but these have several.")
        meanings = _meanings(single_labels(counts), options.label_case, column, find)
        source = replace(source, label_separator=options.label_separator or ",")
        return Classes.of_lists(counts, meanings), source
    if 2 * len(counts) > sum(counts.values()) > 100:  # before their spellings are compared
        raise _no_classes(Counter(counts), column, find(None))
    meanings = _meanings(counts, options.label_case, column, find)
    sizes = Counter[Any]()
    for spelling, count in counts.items():
        sizes[meanings[spelling]] += count
    if options.classes:
        if absent := [each for each in options.classes if _Matcher(list(sizes))(each) not in sizes]:
            raise find(None).error("`classes` names {}, which no row has.", listed(absent))
        source = replace(source, classes=list(options.classes))
    if _cannot_be_classes(sizes):
        raise _no_classes(sizes, column, find(None))
    if len(sizes) == 1:
        raise find(None).error(
            "{} has only one class, {}, so there is nothing to tell apart. If it is the wrong "
            "column, name the right one with `label=...`.",
            *(column, listed(sizes)),
        )
    if gaps := sorted(_LIKE_GAPS & set(sizes)):
        remarks.note(
            "{} counts as a class. If it marks a missing label, empty those cells.", listed(gaps)
        )
    if options.positive is not None:
        if (positive := _Matcher(classes := sorted(sizes))(options.positive)) not in sizes:
            template = "`positive` {!r} is not one of the labels: {}."
            raise find(None).error(template, positive, listed(classes, 12))
        source = replace(source, positive=str(positive), labels=list(map(str, classes)))
        return Classes.of(_against_the_rest(meanings, str(positive))), source
    # Among large classes, one of a single row is often a footer or a second header.
    lone = [spelling for spelling, label in meanings.items() if sizes[label] == 1]
    if len(lone) <= 2 and sizes.total() >= _LARGE_CLASS * (len(sizes) - len(lone)) > 0:
        for spelling in lone:
            template = "the class {!r} has only this row. If it is not data, remove it."
            remarks.note("{}", find(spelling).say(template, meanings[spelling]))
    return Classes.of(meanings), source


def _no_classes(sizes: Counter[Any], column: str, place: Place) -> ValueError:
    return place.error(
        "{} has {:,} different values in {:,} rows, so it holds measurements or identifiers, "
        "not classes. Name the right column with `label=...`.",
        *(column, len(sizes), sizes.total()),
    )


def _of_sentences(
    cells: Iterable[Any], options: ReadOptions, find: Callable[[Any], Place]
) -> Classes:
    """Tags stay as they are spelled: "." and "," can be two."""
    if (options.positive, options.label_separator, options.label_case) != (None, None, None):
        raise find(None).error(
            "`positive`, `label_separator` and `label_case` are not for sentences."
        )
    return Classes.of_tuples(cells)


def only_classes(batch: Batch, wanted: Sequence[str], remarks: Remarks) -> Batch:
    assert batch.labels is not None
    if any(isinstance(each, tuple) for each in batch.labels.values):
        raise ValueError(Message("`classes` needs one label a row."))
    match = _Matcher(list(wanted))
    is_kept = batch.labels.spread([match(_text(each)) in wanted for each in batch.labels.values])
    remarks.skip("of other classes", np.count_nonzero(~is_kept))
    return batch.take(np.flatnonzero(is_kept))


def later_labels(labels: Cells, like: Template, remarks: Remarks) -> Array:
    """In the model's spelling. A label that it lacks stays as it is."""
    if like.source.has_sentences:
        spelled = {str(label): label for label in like.classes.tolist()}
        own = [tuple(map(spelled.get, cell, cell)) for cell in labels.values]
        if not any(each in spelled for cell in labels.values for each in cell):
            example = labels.values[0][0]
            raise ValueError(
                f"None of the file's labels, such as {example!r}, is one of the model's. Does it "
                "have the columns that training had?"
            )
        return Classes.of_tuples(own).of_rows(Cells(own, labels.codes))
    match = _Matcher(like.labels.tolist())
    meanings = {
        each: match(_text(each)) for cell in labels.values for each in _as_tuple(cell) or [None]
    }
    for spelling, label in meanings.items():
        if isinstance(label, str) and label != _text(spelling) and parse_numeral(label) is None:
            remarks.note("The label {!r} is taken to be {!r}.", _text(spelling), label)
    if like.source.label_separator:
        return Classes.of_lists(labels.values, meanings).of_rows(labels)
    if any(isinstance(cell, tuple) for cell in labels.values):
        raise ValueError("Some rows have several labels, but the model takes one a row.")
    if (positive := like.source.positive) is not None:
        meanings = _against_the_rest(meanings, positive)
    return Classes.of(meanings).of_rows(labels)


def _described(source: Source) -> str:
    if source.label is None:
        return "the label"
    if source.has_header:
        return f"the label column {source.label!r}"
    is_end = source.label in ("first", "last")
    return f"the {source.label} column" if is_end else f"the label column, number {source.label}"


def _text(label: Any) -> str:
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return unicodedata.normalize("NFC", "" if label is None else str(label)).strip()


def _meanings(
    counts: Mapping[Any, int], label_case: str | None, column: str, find: Callable[[Any], Place]
) -> dict[Any, Any]:
    """Whole numbers where all are, so that +1, 1 and 1.0 are one label. Otherwise text."""
    if all(isinstance(each, bool) for each in counts):
        return {each: each for each in counts}
    texts = {each: _text(each) for each in sorted(counts, key=str)}
    numerals = {each: parse_numeral(text) for each, text in texts.items()}
    words = [each for each, numeral in numerals.items() if numeral is None]
    summary = Summary.of_counts(list(texts.values()), list(counts.values()))
    is_numeric = summary.counts["number"] and holds_numbers(summary)
    if is_numeric and not any(_OPEN_ENDED.fullmatch(texts[each]) for each in words):
        for word in words[:1] if label_case != "keep" else ():
            cause = "is not a class" if is_blank(word) else "is not a number, but the others are"
            template = "in {}, {!r} {}. Mend the row, or make it a class with `label_case='keep'`."
            if re.fullmatch(r"\d+([,;| ] ?\d+)+", texts[word]):
                template += " If rows have several labels, give `label_separator=...`."
            raise find(word).error(template, column, texts[word][:200], cause)
        values = {each: numeral.value for each, numeral in numerals.items() if numeral}
        if not words and all(
            value.is_integer() and abs(value) < EXACT for value in values.values()
        ):
            return {each: int(value) for each, value in values.items()}
        return texts  # 1.1 and 1.10 may be two versions
    sizes = Counter[str]()
    for each, count in counts.items():
        sizes[texts[each]] += count
    merges = {} if label_case == "keep" else commonest_spellings(sizes)
    for rare in [each for each, text in texts.items() if text in merges and label_case is None][:1]:
        raise find(rare).error(
            "the labels {!r} and {!r} differ only in letter case, spaces or a full stop. Use "
            "`label_case='merge'` to make them one class, or `label_case='keep'` to keep both.",
            *(merges[texts[rare]], texts[rare]),
        )
    return {each: merges.get(text, text) for each, text in texts.items()}


def _cannot_be_classes(sizes: Counter[Any]) -> bool:
    if len(sizes) <= _FEW_CLASSES:
        return len(sizes) == sizes.total() > 5
    # Names can have a long tail of rare classes. Numbers that have one are measurements.
    mostly_rare = 2 * sum(size <= 2 for size in sizes.values()) > len(sizes) > 50
    if all(isinstance(each, int) for each in sizes):
        return mostly_rare or 2 * len(sizes) > sizes.total()
    are_fractions = all(numeral and not numeral.is_code for numeral in map(parse_numeral, sizes))
    return are_fractions or 2 * len(sizes) > sizes.total()


class _Matcher:
    """Gives the one class that a spelling can mean, or else the spelling."""

    def __init__(self, classes: list[Any]) -> None:
        self._by_name = {str(label): label for label in classes}
        self._are_numbers = not any(isinstance(each, str | bool) for each in classes)
        self._by_meaning = defaultdict(list)
        for name, label in self._by_name.items():
            self._by_meaning[self._meaning(name)].append(label)

    def __call__(self, text: str) -> Any:
        if text in self._by_name:
            return self._by_name[text]
        if len(matches := self._by_meaning.get(meaning := self._meaning(text), [])) == 1:
            return matches[0]
        is_whole = isinstance(meaning, float) and meaning.is_integer() and abs(meaning) < EXACT
        return int(meaning) if is_whole and self._are_numbers else text

    @staticmethod
    def _meaning(text: str) -> Any:
        return numeral.value if (numeral := parse_numeral(text)) else spelling_key(text)


def _against_the_rest(meanings: Mapping[Any, Any], positive: str) -> dict[Any, str]:
    rest = "(rest)" if positive > "(rest)" else " (rest)"  # it must sort first
    return {each: positive if str(label) == positive else rest for each, label in meanings.items()}
