"""The features that occur in some sentences, as numbers.

Sentences bring millions of occurrences, so Python's own iterators do all the work for each. A
token's strings are always categories: the rule for columns would take "1987" for a number.
"""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.encoding.inputs import TOKEN_CONTAINERS
from linsep.encoding.sentences.windows import window_features
from linsep.messages import Place

Sentences = Sequence[Sequence[Any]]
QUANTITY = ()  # in the place of a key: the feature is a number or a presence, under its entry

joined = itertools.chain.from_iterable


class Occurrences(NamedTuple):
    """A feature is an entry under a key. It can stand here several times, with other values.

    Token i has those at `codes[starts[i]:starts[i + 1]]`.
    """

    keys: list[Hashable]
    entries: list[Hashable]
    values: Floats
    codes: Integers
    starts: Integers


def bounds_of(sentences: Sentences) -> Integers:
    return np.fromiter(itertools.accumulate(map(len, sentences), initial=0), np.int64)


def in_sentence(at: Any, name: str = "X") -> Place:
    return Place(name, row=int(at), unit="sentence")


def numbered(items: Iterable[Any]) -> tuple[list[Any], Integers]:
    """The distinct ones as they first come, and each one's place among those."""
    places: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(places.__getitem__, items), np.int32)
    return list(places), codes


def count_columns(token: Any) -> int:
    """Of a word, or a tuple of a word and more. Other tokens have none."""
    if isinstance(token, tuple) and all(isinstance(each, str) for each in token):
        return len(token)
    return int(isinstance(token, str))


def occurrences(sentences: Sentences, n_columns: int) -> Occurrences:
    tokens = list(joined(sentences))
    if n_columns:
        return _of_words(sentences, tokens, n_columns)
    try:
        found = _of_flat_tokens(tokens)
    except TypeError:  # some are nested, or they are not all of one kind
        items = [_items(token, at) for at, own in enumerate(sentences) for token in own]
        keys, entries = (map(operator.itemgetter(at), joined(items)) for at in (0, 1))
        found = of_items(keys, entries, bounds_of(items))
    for at in np.flatnonzero(~np.isfinite(found.values))[:1]:
        token = found.starts.searchsorted((found.codes == at).argmax(), "right") - 1
        raise in_sentence(bounds_of(sentences).searchsorted(token, "right") - 1).error(
            "the value under {!r} must be a finite number, a boolean, a string, a list of "
            "strings, a dict of such, or None.",
            found.entries[at],
        )
    return found


def _of_flat_tokens(tokens: list[Any]) -> Occurrences:
    if (kinds := set(map(type, tokens))) <= {dict}:
        return of_items(joined(tokens), joined(map(dict.values, tokens)), bounds_of(tokens))
    if kinds <= {list, tuple}:
        names, codes = numbered(joined(tokens))
        if set(map(type, names)) <= {str}:
            keys: list[Hashable] = [QUANTITY] * len(names)
            return Occurrences(keys, names, np.ones(len(names)), codes, bounds_of(tokens))
    raise TypeError


def of_items(keys: Iterable[Hashable], entries: Iterable[Any], starts: Integers) -> Occurrences:
    """A table for each key is quicker than one of pairs, whose hashes are not kept."""
    new_code = itertools.count().__next__
    tables: dict[Hashable, dict[Any, int]] = defaultdict(lambda: defaultdict(new_code))
    found = map(operator.getitem, map(tables.__getitem__, keys), entries)
    codes = np.fromiter(found, np.int32, starts[-1])
    own_keys = list(joined(map(itertools.repeat, tables, map(len, tables.values()))))
    own, places = list(joined(tables.values())), np.empty(len(own_keys), np.int32)
    places[np.fromiter(joined(map(dict.values, tables.values())), int)] = np.arange(len(own))
    values = np.ones(len(own))
    is_category = np.fromiter(map(isinstance, own, itertools.repeat((str, tuple))), bool)
    for at in np.flatnonzero(~is_category).tolist():
        own_keys[at], own[at], values[at] = QUANTITY, own_keys[at], _number(own[at])
    return Occurrences(own_keys, own, values, places[codes], starts)


def _number(value: Any) -> float:
    if isinstance(value, (float, int, np.bool_, Real)):
        return float(value)
    return 0.0 if value is None else math.nan


def _items(token: Any, sentence: int) -> list[tuple[Hashable, Any]]:
    if isinstance(token, Mapping):
        return list(_unnested(token, ""))
    if isinstance(token, TOKEN_CONTAINERS) and all(isinstance(each, str) for each in token):
        return list(zip(itertools.repeat(QUANTITY), sorted(token)))
    template = "the model's tokens are dicts or lists of features, but one is {!r:.60}."
    raise in_sentence(sentence).error(template, token)


def _unnested(token: Mapping[Any, Any], prefix: str) -> Iterator[tuple[Hashable, Any]]:
    for key, value in token.items():
        name = f"{prefix}{key}" if prefix else key
        if isinstance(value, str | float | int):
            yield name, value
        elif isinstance(value, Mapping):
            yield from _unnested(value, f"{name}:")
        elif isinstance(value, TOKEN_CONTAINERS) and all(isinstance(each, str) for each in value):
            entries = [value] if isinstance(value, tuple) else sorted(value)
            yield from zip(itertools.repeat(name), entries)
        else:
            yield name, _number(value)


def _of_words(sentences: Sentences, tokens: list[Any], n_columns: int) -> Occurrences:
    columns = [tokens]
    if n_columns > 1 or not set(map(type, tokens)) <= {str}:
        _check_columns(sentences, tokens, n_columns)
        tokens = [(each,) if isinstance(each, str) else each for each in tokens]
        columns = [list(map(operator.itemgetter(at), tokens)) for at in range(n_columns)]
    keys: list[Hashable] = [QUANTITY]
    entries: list[Hashable] = ["bias"]
    codes: list[Integers] = [np.zeros(len(tokens), np.int32)]
    for key, own, places in window_features(list(map(numbered, columns)), bounds_of(sentences)):
        codes.append(places + np.int32(len(keys)))
        keys += [key] * len(own)
        entries += own
    starts = np.arange(len(tokens) + 1) * len(codes)
    return Occurrences(keys, entries, np.ones(len(keys)), np.stack(codes, axis=1).ravel(), starts)


def _check_columns(sentences: Sentences, tokens: list[Any], n_columns: int) -> None:
    is_even = set(map(type, tokens)) <= {tuple} and set(map(len, tokens)) <= {n_columns}
    if is_even and set(map(type, joined(tokens))) <= {str}:
        return
    for at, own in enumerate(sentences):
        for token in own:
            if count_columns(token) != n_columns:
                what = "words" if n_columns == 1 else f"tuples of {n_columns} strings"
                template = "the model's tokens are {}, but one is {!r:.60}."
                raise in_sentence(at).error(template, what, token)
