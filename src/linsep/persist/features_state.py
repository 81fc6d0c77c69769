"""A model's features as JSON values and named arrays, and back. A JSON list stands for a tuple."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from linsep.arrays import Array
from linsep.encoding.base import Encoding, Options
from linsep.encoding.curves import Curve
from linsep.encoding.expansion import ExpandedEncoding, plain_encoding
from linsep.encoding.features import Features
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.records.encoding import RecordEncoding
from linsep.encoding.sentences.encoding import SentenceEncoding
from linsep.encoding.tables.column_kinds import COLUMN_KINDS
from linsep.encoding.tables.encoding import TableEncoding
from linsep.encoding.tables.numbers import NumberEncoding
from linsep.encoding.tables.table import Columns
from linsep.encoding.text.column import TextColumn
from linsep.encoding.text.recipe import Recipe
from linsep.limits import MOST_WEIGHTS
from linsep.schema.columns import Column, Schema


def describe(features: Features, arrays: dict[str, Array]) -> dict[str, Any]:
    encoding = plain_encoding(features.encoding)
    schema = [_without_defaults(column) for column in encoding.schema.columns]
    state: dict[str, Any] = {"parameters": features.parameters, "schema": schema}
    if isinstance(expanded := features.encoding, ExpandedEncoding):
        state |= {
            "factors": expanded.factors,
            "origins": expanded.origins,
            "curves": [each._asdict() for each in expanded.curves],
        }
    if isinstance(encoding, RecordEncoding):
        return state | {
            "kind": "records",
            "features": encoding.named_features(),
            "mean_dates": list(encoding.mean_dates.items()),
            "parts": [{"key": part.column.name} | _fields(part) for part in encoding.text_parts],
            "order": encoding.order,
        }
    if isinstance(encoding, SentenceEncoding):
        vocabulary = [(key, list(table)) for key, table in encoding.tables.items()]
        return state | {
            "kind": "sentences",
            "n_columns": encoding.n_columns,
            "vocabulary": vocabulary,
        }
    if isinstance(encoding, IndexEncoding):
        arrays["encoder/indices"] = encoding.indices
        return state | {"kind": "indices", "first_index": encoding.first_index}
    state |= {"n_columns": encoding.columns.count, "columns": encoding.columns.names}
    if isinstance(encoding, NumberEncoding):
        kept = None if encoding.kept == range(encoding.columns.count) else list(encoding.kept)
        return state | {
            "kind": "numbers",
            "kept": kept,
            "bits": encoding.bits,
            "means": encoding.means,
        }
    parts = [{"position": position} | _fields(part) for position, part in encoding.parts.items()]
    return state | {"kind": "table", "parts": parts}


def _fields(part: Any) -> dict[str, Any]:
    names = [
        each.name for each in dataclasses.fields(part)[1:] if each.metadata.get("stored", True)
    ]
    fields = {name: getattr(part, name) for name in names}
    return fields | ({"recipe": part.recipe._asdict()} if "recipe" in fields else {})


def _part(column: Column, fields: dict[str, Any]) -> Any:
    if column.role == "text":
        if len(fields["terms"]) != len(fields["counts"]):
            raise ValueError("the terms do not fit their counts")
        return TextColumn(column, Recipe(**fields.pop("recipe")), **fields)
    return COLUMN_KINDS[column.role](column, **parameters(fields))


def _without_defaults(column: Column) -> dict[str, Any]:
    usual = Column._field_defaults
    return {
        key: each
        for key, each in column._asdict().items()
        if key not in usual or each != usual[key]
    }


def parameters(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: _with_tuples_inside(value) for name, value in stored.items()}


def rebuild(state: dict[str, Any], array: Callable[[str], Array]) -> Features:
    own = parameters(state["parameters"])
    columns = (Column(**each | {"name": _hashable(each["name"])}) for each in state["schema"])
    schema = Schema(tuple(columns), has_keys=state["kind"] == "records")
    encoding = _encoding(state, schema, options := Options(**own), array)
    if "curves" in state:
        curves = [Curve(**each | {"name": _hashable(each["name"])}) for each in state["curves"]]
        factors = _with_tuples_inside(state["factors"])
        encoding = ExpandedEncoding(encoding, factors, state["origins"], options.degree, curves)
    return Features(encoding, own)


def _encoding(
    state: dict[str, Any], schema: Schema, options: Options, array: Callable[[str], Array]
) -> Encoding:
    if state["kind"] == "records":
        return RecordEncoding(
            schema,
            options,
            _with_tuples_inside(state["features"]),
            _with_tuples_inside(state["mean_dates"]),
            [_part(schema[_hashable(part.pop("key"))], part) for part in state["parts"]],
            state["order"],
        )
    if state["kind"] == "sentences":
        vocabulary = ((_hashable(key), map(_hashable, own)) for key, own in state["vocabulary"])
        return SentenceEncoding(vocabulary, int(state["n_columns"]))
    if state["kind"] == "indices":
        return IndexEncoding(array("encoder/indices"), state["first_index"], options.binarize)
    columns = Columns(state["n_columns"], _with_tuples_inside(state["columns"]))
    if not 0 < columns.count <= MOST_WEIGHTS:
        raise ValueError("the number of columns is impossible")
    if state["kind"] == "numbers":
        kept = range(columns.count) if state["kept"] is None else state["kept"]
        bits = None if state["bits"] is None else np.array(state["bits"], np.int64).reshape(-1, 2)
        means = None if state["means"] is None else np.array(state["means"], np.float64)
        return NumberEncoding(schema, columns, kept, options.binarize, bits, means)
    parts = {}
    for part in state["parts"]:
        column = schema[columns.labels[position := part.pop("position")]]
        parts[position] = _part(column, part)
    return TableEncoding(schema, columns, parts)


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _with_tuples_inside(value: Any) -> Any:
    return list(map(_hashable, value)) if isinstance(value, list) else value
