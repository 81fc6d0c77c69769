"""Finds the keys of named features that hold free text or identifiers, by the rule for columns."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from linsep.encoding.base import Options, as_list
from linsep.encoding.roles import PROSE_WORDS, is_id_of_rows, is_prose, names_an_id
from linsep.encoding.survey import Survey
from linsep.encoding.tallies import Tally
from linsep.encoding.words import words_of

_SAMPLE = 100

# Adds up `compute(records, *args)` over all the parts of the data.
Total = Callable[..., Tally]


def with_roles_found(total: Total, options: Options) -> tuple[Options, list[Hashable]]:
    """The options with those keys added to `text` and `ignore`, and the identifiers."""
    if options.is_all("categorical"):
        return options, []
    given = options.categorical, options.text, options.numeric, options.ignore
    named = {key for each in given for key in as_list(each)}
    if not (suspects := sorted(set(total(_suspects)) - named, key=str)):
        return options, []
    surveys = total(_survey, suspects)
    texts = [key for key in suspects if is_prose(key, surveys[key])]
    identifiers = [key for key in suspects if key not in texts and is_id_of_rows(key, surveys[key])]
    text, ignore = [*as_list(options.text), *texts], [*as_list(options.ignore), *identifiers]
    return replace(options, text=text, ignore=ignore), identifiers


def _suspects(records: Sequence[Any]) -> Tally:
    """Only these keys are worth a look at all rows. A feature set can have many thousands."""
    dicts = [each for each in records[:_SAMPLE] if isinstance(each, Mapping)]
    keys = {key for each in dicts for key in each}
    long = {key for each in dicts for key, value in each.items() if _is_long(value)}
    return Tally(dict.fromkeys(long | set(filter(names_an_id, keys)), 1))


def _is_long(value: object) -> bool:
    if not isinstance(value, str):
        return False
    return (value.count(" ") + 1 if value.isascii() else len(words_of(value))) > PROSE_WORDS


def _survey(records: Sequence[Any], keys: list[Hashable]) -> Tally:
    dicts, surveys = [each for each in records if isinstance(each, Mapping)], Tally()
    for key in keys:
        values = [each[key] for each in dicts if isinstance(each.get(key), str | Integral)]
        surveys[key] = Survey.of(np.fromiter(values, object, len(values)))
    return surveys
