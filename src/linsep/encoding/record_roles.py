"""Finds the keys of named features that hold free text or identifiers, by the rule for columns."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linsep.encoding.base import Feature, Options, as_list
from linsep.encoding.roles import PROSE_WORDS, is_id_of_rows, is_prose, names_an_id
from linsep.encoding.survey import Survey
from linsep.encoding.tallies import Tally
from linsep.encoding.words import words_of


def with_roles_found(
    options: Options, features: Iterable[Feature], total: Callable[..., Tally]
) -> Options:
    """The options with those keys added to `text` and `ignore`; these options if there are none.

    `features` are all that the rows have, and `total(compute, *args)` adds up
    `compute(records, *args)` over their parts.
    """
    if options.is_all("categorical"):
        return options
    if not (suspects := sorted(_suspects(features) - options.all_named(), key=str)):
        return options
    surveys = total(_survey, suspects)
    texts = [key for key in suspects if is_prose(key, surveys[key])]
    identifiers = [key for key in suspects if key not in texts and is_id_of_rows(key, surveys[key])]
    if not (texts or identifiers):
        return options
    return replace(
        options, text=as_list(options.text) + texts, ignore=as_list(options.ignore) + identifiers
    )


def _suspects(features: Iterable[Feature]) -> set[Hashable]:
    """Only these keys are worth a look at all rows. A feature set can have many thousands."""
    keys, long = set(), set()
    for feature in features:
        keys.add(feature[0])
        if len(feature) == 2 and isinstance(value := feature[1], str) and feature[0] not in long:
            n_words = value.count(" ") + 1 if value.isascii() else len(words_of(value))
            if n_words > PROSE_WORDS:
                long.add(feature[0])
    return long | set(filter(names_an_id, keys))


def _survey(records: Sequence[Any], keys: list[Hashable]) -> Tally:
    dicts, surveys = [each for each in records if isinstance(each, Mapping)], Tally()
    for key in keys:
        values = [each[key] for each in dicts if key in each]
        surveys[key] = Survey.of(np.fromiter(values, object, len(values)))
    return surveys
