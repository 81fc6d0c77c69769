"""The encoding of sentences, with a row for each token."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.encoding.base import Encoded, Feature, Options, as_list
from linsep.encoding.parts import Parts
from linsep.encoding.sentences.hashed import HashedStrings
from linsep.encoding.sentences.token_features import (
    QUANTITY,
    Occurrences,
    bounds_of,
    count_columns,
    in_sentence,
    joined,
    numbered,
    occurrences,
    of_items,
)
from linsep.encoding.sentences.windows import WORD_PAIRS
from linsep.matrix.array_api import is_on_device
from linsep.matrix.layouts.sparse import Sparse
from linsep.messages import Message, Option
from linsep.schema.columns import Schema
from linsep.schema.tallies import Tally

_FOREIGN = Message("Training had few of these tokens' features. Are they made in the same way?")


class SentenceEncoding:
    schema = Schema((), has_keys=True)

    def __init__(
        self, vocabulary: Iterable[tuple[Hashable, Iterable[Hashable]]], n_columns: int
    ) -> None:
        """`vocabulary` has each key's entries. Tokens are `n_columns` columns of which the first
        is a word, or with 0 they are named features.
        """
        columns = itertools.count()
        self.tables = {
            key: dict(zip(entries, columns, strict=False)) for key, entries in vocabulary
        }
        self.n_features, self.n_columns = next(columns), n_columns

    @classmethod
    def fit(cls, X: Any, options: Options) -> tuple["SentenceEncoding", Encoded | None]:
        """Also gives X encoded, if it is in memory."""
        for name, value in vars(options).items():
            if name not in ("min_count", "ignore") and value != getattr(Options, name):
                raise ValueError(Message("{} does not apply to sentences.", Option(name)))
        kinds = X.total(_kinds) if isinstance(X, Parts) else _kinds(X)
        n_columns = max(kinds, key=kinds.__getitem__, default=0)
        found = None if isinstance(X, Parts) else occurrences(X, n_columns)
        tally = X.total(_tally_part, n_columns) if found is None else _tally(found)
        fitted = cls(_vocabulary(tally, options, n_columns), n_columns)
        return fitted, found and fitted._encoded(found)

    def features(self) -> list[Feature]:
        return [
            (entry,) if key == QUANTITY else (key, entry)
            for key, table in self.tables.items()
            for entry in table
        ]

    def roles(self) -> dict[Hashable, str]:
        categories = dict.fromkeys((key for key in self.tables if key != QUANTITY), "category")
        return dict.fromkeys(self.tables.get(QUANTITY, ()), "number") | categories

    def texts(self) -> list[Any]:
        return []

    def encode(self, X: Any, threads: int) -> Encoded:
        sentences = sentences_of(X)
        if not self.n_columns and set(map(type, tokens := list(joined(sentences)))) <= {dict}:
            with contextlib.suppress(TypeError):  # some value is nested, or bad
                return self._of_flat_dicts(tokens, threads)
        return self._encoded(occurrences(sentences, self.n_columns))

    def grown(self, X: Any, options: Options) -> "SentenceEncoding":
        raise ValueError("The features of sentences cannot grow.")

    def _of_flat_dicts(self, tokens: list[Any], threads: int) -> Encoded:
        """Most items are known categories, which one look finds."""
        entries = list(joined(map(dict.values, tokens)))
        ranks, strings = self._strings
        # Tokens mostly have the same keys in the same order, so each such set is looked up once.
        (shapes, owners), starts = numbered(map(tuple, tokens)), bounds_of(tokens)
        kinds = np.fromiter(map(ranks.get, joined(shapes), itertools.repeat(-1)), np.int32)
        columns = strings.find(kinds, bounds_of(shapes)[owners], starts, entries, threads)
        values = np.ones(len(entries))
        rest = np.flatnonzero(columns < 0).tolist()
        if not set(map(type, others := list(map(entries.__getitem__, rest)))) <= {str}:
            keys = map(list(joined(tokens)).__getitem__, rest)
            found = of_items(keys, others, np.array([0, len(rest)]))
            if not np.isfinite(found.values).all():
                raise TypeError
            columns[rest] = self._columns(found.keys, found.entries)[found.codes]
            values[rest] = found.values[found.codes]
        return self._known(values, columns, starts)

    @cached_property
    def _strings(self) -> tuple[dict[Hashable, int], HashedStrings]:
        """A number for each key, and the columns of the strings under those."""
        entries, sizes = list(joined(self.tables.values())), list(map(len, self.tables.values()))
        is_string = np.fromiter(map(isinstance, entries, itertools.repeat(str)), bool)
        kinds, columns = np.arange(len(sizes), dtype=np.int32).repeat(sizes), is_string.nonzero()[0]
        strings = HashedStrings(
            kinds[columns], list(itertools.compress(entries, is_string.tolist())), columns
        )
        return dict(zip(self.tables, itertools.count())), strings

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_strings"}

    def _encoded(self, found: Occurrences) -> Encoded:
        columns = self._columns(found.keys, found.entries)[found.codes]
        return self._known(found.values[found.codes], columns, found.starts)

    def _columns(self, keys: Iterable[Hashable], entries: list[Any]) -> Integers:
        tables = map(self.tables.get, keys, itertools.repeat(dict[Hashable, int]()))
        columns = map(dict.get, tables, entries, itertools.repeat(-1))
        return np.fromiter(columns, np.int32, len(entries))

    def _known(self, values: Floats, columns: Integers, starts: Integers) -> Encoded:
        if len(lost := (~(is_known := columns >= 0)).nonzero()[0]):
            values, columns = values[is_known], columns[is_known]
        layout = Sparse.of(values, columns, starts - lost.searchsorted(starts), self.n_features)
        is_foreign = len(lost) > max(4 * len(values), 100)
        return Encoded(layout, None, len(lost), (_FOREIGN,) * is_foreign)


def sentences_of(X: Any, name: str = "X") -> list[Sequence[Any]]:
    """X or y as a list, with a list or tuple for each sentence."""
    what = "tokens" if name == "X" else "labels"
    is_table = hasattr(X, "columns") or (type(X) is not list and is_on_device(X))
    if is_table or not isinstance(X, Iterable) or isinstance(X, str | Mapping):
        raise TypeError(f"{name} must be a list that has a list of {what} for each sentence.")
    sentences = X if type(X) is list else X.to_list() if hasattr(X, "to_list") else list(X)
    if set(map(type, sentences)) <= {list, tuple}:
        return sentences
    for at, each in enumerate(sentences):
        if isinstance(each, str | Mapping | set) or not isinstance(each, Iterable):
            template = "a sentence must be a list of {}, but this is {!r:.60}."
            raise in_sentence(at, name).error(template, what, each)
    return [each.tolist() if isinstance(each, np.ndarray) else list(each) for each in sentences]


def _kinds(X: Any) -> Counter[int]:
    """Tuples of strings are columns only if they are all equally long."""
    tokens = list(itertools.islice(joined(sentences_of(X)), 1000))
    kinds = Counter(map(count_columns, tokens))
    are_uneven = len({len(each) for each in tokens if isinstance(each, tuple)}) > 1
    return Counter({0: len(tokens)}) if are_uneven else kinds


def _tally_part(X: Any, n_columns: int) -> Tally:
    return _tally(occurrences(sentences_of(X), n_columns))


def _tally(found: Occurrences) -> Tally:
    """For each key, how often each entry occurs."""
    keys, owners = numbered(found.keys)
    counts, order = np.bincount(found.codes, minlength=len(owners)), owners.argsort(kind="stable")
    tally = Tally({QUANTITY: Tally()})
    places: Integers
    for key, places in zip(keys, np.split(order, np.cumsum(np.bincount(owners))), strict=False):
        pairs = list(
            zip(
                map(found.entries.__getitem__, places.tolist()),
                counts[places].tolist(),
                strict=True,
            )
        )
        if len(own := Tally(pairs)) < len(pairs):
            own = Tally(dict.fromkeys(own, 0))
            for entry, count in pairs:
                own[entry] += count
        tally[key] = own
    return tally


def _vocabulary(tally: Tally, options: Options, n_columns: int) -> Iterable[tuple[Hashable, Any]]:
    ignored, met = set(as_list(options.ignore)), set[Hashable]()

    def is_ignored(key: Hashable) -> bool:
        met.update(names := ignored & {key, str(key).partition("[")[0]})
        return bool(names)

    vocabulary = []
    for key, counts in tally.items():
        if key == QUANTITY and ignored:
            counts = {name: count for name, count in counts.items() if not is_ignored(name)}
        # Word pairs of one place would spell out the training text.
        least = max(options.min_count, 2 if n_columns and key in WORD_PAIRS else 1)
        if is_ignored(key):
            continue
        kept = counts if least == 1 else [each for each in counts if counts[each] >= least]
        vocabulary.append((key, kept))
    for name in ignored - met:
        raise ValueError(Message("`ignore` names {!r}, a key that no token has.", name))
    return vocabulary
