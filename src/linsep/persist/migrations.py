"""Brings the manifest of an older model file up to the present format, once, as it is loaded."""

import itertools
from collections import defaultdict
from typing import Any

from linsep.encoding.base import ROLE_OPTIONS, as_list
from linsep.schema.numerals import EXACT

_DATE_KEYS = ("date_order", "first_year")
_PLAIN_TERMS = {"char_ngrams": 0, "signs": False}


def upgrade(manifest: dict[str, Any]) -> None:
    """Version 2 only added keys to version 1. Version 3 has a schema, and weighs terms."""
    if manifest["version"] >= 3:
        return
    if source := manifest["fitted"].get("source"):
        source["delimiter"] = None  # so that its decimal mark holds for every later file
    encoder = manifest["encoder"]
    for parameters in filter(None, (encoder["parameters"], manifest["parameters"]["encoder"])):
        parameters |= _PLAIN_TERMS | {"weighting": "presence", "knots": 0, "degree": 1}
    identifiers = [{"name": name, "role": "identifier"} for name in encoder.pop("identifiers")]
    kinds = {
        "records": _of_keys,
        "indices": lambda _: [],
        "numbers": _of_numbers,
        "table": _of_table,
    }
    columns = {str(each["name"]): each for each in [*kinds[encoder["kind"]](encoder), *identifiers]}
    encoder["schema"] = list(columns.values())


def _of_keys(encoder: dict[str, Any]) -> list[dict[str, Any]]:
    encoder["mean_dates"] = []
    asked = encoder["parameters"] | {"text": encoder.pop("texts", [])}
    _set_texts_apart(encoder)
    return [
        {"name": key, "role": role, "is_verbatim": role == "category"}
        for option, role in ROLE_OPTIONS.items()
        for key in as_list(asked[option])
        if not (role == "category" and asked[option] == "all")
    ] + [
        # Beside categories, a number under the same key must not make later words errors.
        {"name": key, "role": "category"}
        for key in _mixed_keys(encoder["features"])
        if key not in as_list(asked["categorical"])
    ]


def _text_part(ngrams: int, terms: list[str]) -> dict[str, Any]:
    """No counts were kept. These let `partial_fit` keep every term."""
    recipe = {"ngrams": ngrams, **_PLAIN_TERMS}
    return {"recipe": recipe, "terms": terms, "counts": [2] * len(terms), "n_rows": 0}


def _set_texts_apart(encoder: dict[str, Any]) -> None:
    """Their terms stood among the named features, and scores must still add up in that order."""
    features, places = encoder["features"], defaultdict(list)
    for at, each in enumerate(features):
        places[repr(each[0]) if len(each) == 3 else None].append(at)
    named, ngrams = places.pop(None, []), encoder["parameters"].get("ngrams", 2)
    encoder["features"] = [features[at] for at in named]
    encoder["parts"] = [
        {"key": features[own[0]][0]} | _text_part(ngrams, [features[at][2] for at in own])
        for own in places.values()
    ]
    sources = list(itertools.chain(named, *places.values()))
    encoder["order"] = sorted(range(len(sources)), key=sources.__getitem__) if places else None


def _mixed_keys(features: list[list[Any]]) -> list[Any]:
    quantities = {str(each[0]) for each in features if len(each) == 1}
    return [each[0] for each in features if len(each) == 2 and str(each[0]) in quantities]


def _of_numbers(encoder: dict[str, Any]) -> list[dict[str, Any]]:
    if encoder["kept"] is None and encoder["bits"] is None:
        return []
    kept = range(encoder["n_columns"]) if encoder["kept"] is None else encoder["kept"]
    categories = {
        kept[place]: {"role": "category"} for place, value in encoder["bits"] or () if value >= 0
    }
    return _columns(encoder, {position: {} for position in kept} | categories)


def _of_table(encoder: dict[str, Any]) -> list[dict[str, Any]]:
    used = {}
    for part in encoder["parts"]:
        del part["name"]
        used[part["position"]] = {
            key: part.pop(key) for key in ("role", *_DATE_KEYS) if key in part
        }
        if "terms" in part:
            part |= _text_part(part.pop("ngrams"), part["terms"])
        long = [
            each for each in part.get("categories", ()) if type(each) is int and abs(each) > EXACT
        ]
        if long and all(each == float(each) for each in long):  # they had come as floats
            part["categories"] = [
                float(each) if each in long else each for each in part["categories"]
            ]
    return _columns(encoder, used)


def _columns(encoder: dict[str, Any], used: dict[int, dict[str, Any]]) -> list[dict[str, Any]]:
    names = encoder["columns"] or [f"x{position}" for position in range(encoder["n_columns"])]
    return [{"name": name} | used.get(at, {"role": "ignored"}) for at, name in enumerate(names)]
