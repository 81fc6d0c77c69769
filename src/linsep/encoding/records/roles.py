"""Finds the schema of named features. Keys can be many, so only the few in doubt are summarised."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from linsep.encoding.base import ROLE_OPTIONS, Feature, Options
from linsep.schema.cells import Cells
from linsep.schema.columns import Column, Schema
from linsep.schema.dates import is_date
from linsep.schema.identifiers import FIRST_ROWS, MANY, has_telling_name, may_be_numbering
from linsep.schema.numerals import parse_numeral
from linsep.schema.rule import FEW_SENTENCES, PROSE_WORDS, decide
from linsep.schema.summary import Summary
from linsep.schema.tallies import Tally
from linsep.schema.words import count_words


def asked_schema(options: Options) -> Schema:
    columns = (
        decide(key, Summary(), ROLE_OPTIONS[option]) for key, option in options.asked().items()
    )
    return Schema(tuple(columns), has_keys=True)


def find_schema(options: Options, counts: dict[Feature, int], total: Callable[..., Any]) -> Schema:
    """`counts` are of the features under `asked_schema`, and `total(compute, *args)` adds up
    `compute(records, *args)` over the parts.
    """
    asked = asked_schema(options)
    if options.is_all_categorical:
        return asked
    n_rows, (keys, prefixes) = total(len), _doubtful(counts)
    common = [each[0] for each, count in counts.items() if len(each) == 1 and 2 * count > n_rows]
    keys |= set(total(_numbering, common, n_rows) if n_rows >= MANY else ())
    keys = keys.difference(asked.by_name).union(asked.named("ignored"))
    summaries, columns = total(_summaries, sorted(keys | prefixes, key=str)), dict(asked.by_name)
    for key, summary in summaries.items():
        role = asked.by_name[key].role if key in asked.by_name else None
        column = decide(key, summary, role, is_key=True, date_order=options.date_order)
        if column.role == "number" and summary.counts["spelled"]:
            columns[key] = column._replace(decimal=column.decimal or ".")
        elif key in keys and (column.role != "category" or (key,) in counts):
            columns[key] = column
    return Schema(tuple(columns.values()), has_keys=True)


def late_texts(
    schema: Schema, options: Options, features: list[Feature], new: list[Feature]
) -> dict[Hashable, Column]:
    """The keys that have turned out to hold text. A first batch can be too small to show that."""
    strings = (each for each in new if len(each) == 2 and isinstance(each[1], str))
    keys = {
        key
        for key, text in strings
        if str(text).count(" ") >= PROSE_WORDS and not schema[key].is_verbatim
    }
    values: dict[Hashable, list[Any]] = defaultdict(list)
    for key, *rest in features if keys and not options.is_all_categorical else ():
        if key in keys:
            values[key] += rest
    columns = (
        decide(key, Summary.of(Cells.of(own[-FIRST_ROWS:])), is_key=True)
        for key, own in values.items()
    )
    return {each.name: each for each in columns if each.role == "text"}


def values_under(key: Hashable, records: Sequence[Any]) -> Cells:
    """Among tokens, the value under "temp" is that of "temp=0.31"."""
    prefix = f"{key}="

    def value(row: Any) -> Any:
        if isinstance(row, Mapping):
            return row.get(key)
        return next((each[len(prefix) :] for each in row if each.startswith(prefix)), None)

    return Cells.of([row.get(key) if type(row) is dict else value(row) for row in records])


def _doubtful(counts: dict[Feature, int]) -> tuple[set[Hashable], set[Hashable]]:
    """The keys of dicts that may not be what their values' types say, and the same for tokens."""
    strings: dict[Hashable, list[Any]] = defaultdict(list)
    suffixes: dict[Hashable, list[Any]] = defaultdict(list)
    keys: set[Hashable] = set()
    for key, *rest in counts:
        if rest:
            if len(found := strings[key]) < MANY:
                found.append(rest[0])
        elif isinstance(key, str):
            name, sign, suffix = key.partition("=")
            if sign and name and len(found := suffixes[name]) < MANY:
                found.append(suffix)
            elif counts[key,] >= MANY and has_telling_name(key):
                keys.add(key)
    for key, values in strings.items():
        texts = [each for each in values if isinstance(each, str)]
        n_long = sum(count_words(text) > PROSE_WORDS for text in texts)
        is_many = n_long >= FEW_SENTENCES or (
            len(values) == MANY and (has_telling_name(key) or n_long)
        )
        is_spelled = _most_are(parse_numeral, texts) or _most_are(is_date, texts)
        if is_many or is_spelled or (key,) in counts:
            keys.add(key)
    return keys, {name for name, texts in suffixes.items() if _most_are(parse_numeral, texts)}


def _most_are(test: Callable[[str], Any], texts: list[str]) -> bool:
    return 2 * sum(bool(test(text)) for text in texts) > len(texts)


def _numbering(records: Sequence[Any], keys: list[Hashable], n_rows: int) -> list[Hashable]:
    dicts = [row for row in records[:FIRST_ROWS] if isinstance(row, Mapping)]
    if not (dicts and keys):
        return []
    cells = (row.get(key) for row in dicts for key in keys)
    numbers = [each if isinstance(each, int | float | np.number) else np.nan for each in cells]
    flags = may_be_numbering(np.array(numbers).reshape(len(dicts), -1), n_rows)
    return [key for key, is_doubtful in zip(keys, flags, strict=False) if is_doubtful]


def _summaries(records: Sequence[Any], keys: list[Hashable]) -> Tally:
    summaries = Tally()
    for key in keys:
        try:
            summaries[key] = Summary.of(values_under(key, records))
        except TypeError:  # an ignored key may hold anything, and others were refused earlier
            summaries[key] = Summary()
    return summaries
