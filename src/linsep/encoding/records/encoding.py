"""The encoding of named features: a dict or a token list for each row."""

import datetime
import functools
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse

from linsep import progress
from linsep.arrays import Integers
from linsep.checks import not_finite
from linsep.encoding.base import FEWEST_TO_JUDGE, Encoded, Feature, Options, feature_names
from linsep.encoding.entries import Entries, side_by_side
from linsep.encoding.inputs import TOKEN_CONTAINERS, as_records
from linsep.encoding.parts import Parts
from linsep.encoding.records.keyed_texts import KeyedTexts
from linsep.encoding.records.roles import asked_schema, find_schema, late_texts, values_under
from linsep.encoding.tables.column_kinds import fit_columns
from linsep.encoding.text.column import TextColumn
from linsep.matrix.layouts.sparse import Sparse
from linsep.messages import Message, Option
from linsep.schema.cells import Cells
from linsep.schema.columns import UNUSED_ROLES, Column, Schema
from linsep.schema.spelling import Names
from linsep.schema.tallies import Tally, exact_sum
from linsep.schema.values import NotANumber, days_of, number_of, refusal

_NUMBER_TYPES = (float, int, np.bool_, Real)
_MOST_COLUMNS = 1000  # more keys are a vocabulary, in which letter case matters


class RecordEncoding:
    def __init__(
        self,
        schema: Schema,
        options: Options,
        features: Sequence[Feature] = (),
        mean_dates: Sequence[tuple[Hashable, float]] = (),
        text_parts: Sequence[TextColumn] = (),
        order: Sequence[int] | None = None,
    ) -> None:
        """A missing number is 0, but a missing date is its mean, as 0 would be 1970.

        The texts' features follow the named ones, unless `order` lists all in another way.
        """
        self.text_parts, self.order = text_parts, order
        self.schema, self.options, self.mean_dates = schema, options, dict(mean_dates)
        self._columns: dict[Feature, int] = dict(zip(features, range(len(features)), strict=True))
        self._dates = schema.named("date")
        self._prefixes = {each.name for each in schema.columns if each.decimal}

    @classmethod
    def fit(
        cls, X: Any, options: Options, schema: Schema | None, threads: int, row_weights: Any
    ) -> tuple["RecordEncoding", Encoded | None]:
        """Also gives X encoded, where that has come by the way."""
        draft = cls(schema or asked_schema(options), options)
        total = functools.partial(X.total if isinstance(X, Parts) else _in_memory(X), _of_records)
        if isinstance(X, Parts):
            tally, matrix = total(lambda part: cls(draft.schema, options)._tally(part)[0]), None
        else:
            tally, matrix = total(draft._tally)
        counts = tally["features"]
        if schema is None:
            for key, option in options.asked().items():
                if not total(lambda part, key=key: any(key in record for record in part)):
                    raise ValueError(
                        Message("{} names {!r}, a key that no row has.", Option(option), key)
                    )
            if (found := find_schema(options, counts, total)) != draft.schema:
                return cls.fit(X, options, found, threads, row_weights)
        order = _by_name(features := list(counts))
        if options.min_count > 1:
            order = [at for at in order if counts[features[at]] >= options.min_count]
        means = [
            (key, float(each["sum"] / (each["count"] or 1))) for key, each in tally["dates"].items()
        ]
        columns = {key: draft.schema[key] for key in draft.schema.named("text")}
        of_texts = functools.partial(total, _of_texts, row_weights)
        texts = fit_columns(of_texts, columns, options, threads, has_others=bool(order))
        fitted = cls(
            draft.schema, options, [features[at] for at in order], means, [*texts.values()]
        )
        if matrix is None or means:
            return fitted, None
        matrix = matrix[:, np.array(order, np.int64)]
        matrix.sort_indices()
        named = Entries(matrix.data, matrix.indices, matrix.indptr.astype(np.int64))
        return fitted, fitted._with_texts(named, records_of(X), threads)

    def named_features(self) -> list[Feature]:
        return list(self._columns)

    def features(self) -> list[Feature]:
        features = [*self._columns, *(each for part in self.text_parts for each in part.features())]
        return features if self.order is None else [features[at] for at in self.order]

    def roles(self) -> dict[Hashable, str]:
        roles = {each[0]: "category" if each[1:] else "number" for each in self._columns}
        return roles | {key: self.schema[key].role for key in self.schema.named("date", "text")}

    def texts(self) -> list[tuple[TextColumn, Integers]]:
        ends = np.cumsum(self._widths)
        places = np.arange(ends[-1]) if self.order is None else np.argsort(self.order)
        return list(zip(self.text_parts, np.split(places, ends)[1:], strict=False))

    def text_data(self, X: Any) -> list[Cells]:
        texts = KeyedTexts(records_of(X), self._respelled)
        return [texts.column(part.column.name) for part in self.text_parts]

    def encode(self, X: Any, threads: int) -> Encoded:
        records = records_of(X)
        return self._with_texts(self._gather(records, may_grow=False), records, threads)

    def grown(self, X: Any, options: Options) -> "RecordEncoding":
        rows = [self._respelled(row) for row in records_of(X)]
        counts = RecordEncoding(self.schema, options)._tally(rows)[0]["features"]
        new = [each for each in counts if each not in self._columns]
        new = [each for each in new if counts[each] >= options.min_count or options.min_count == 1]
        if not (new or self.text_parts):
            return self
        features = [*self._columns, *(new[at] for at in _by_name(new))]
        found = late_texts(self.schema, options, features, new)
        features = [each for each in features if each[0] not in found]
        pairs = zip(self.text_parts, self.text_data(rows), strict=True)
        texts = [part.grown(data, options) for part, data in pairs]
        texts += fit_columns(
            functools.partial(_of_texts, rows, None), found, options, 1, has_others=bool(features)
        ).values()
        schema = Schema(tuple((self.schema.by_name | found).values()), has_keys=True)
        return RecordEncoding(schema, options, features, list(self.mean_dates.items()), texts)

    @functools.cached_property
    def _widths(self) -> list[int]:
        return [len(self._columns), *(part.n_features for part in self.text_parts)]

    def _with_texts(self, named: Entries, records: Sequence[Any], threads: int) -> Encoded:
        pieces = [named]
        if self.text_parts:
            pairs = zip(self.text_parts, self.text_data(records), strict=True)
            pieces += [part.encode(data, threads) for part, data in pairs]
        layout = side_by_side(pieces, self._widths, len(records))
        if self.order is not None:
            layout = Sparse.from_scipy(layout.to_scipy()[:, self.order].sorted_indices())
        notes = tuple(
            Message("No row has a text under {!r}, but training used it.", part.column.name)
            for part, piece in zip(self.text_parts, pieces[1:], strict=True)
            if piece.n_empty == len(records) >= FEWEST_TO_JUDGE
        )
        return Encoded(layout, None, sum(piece.n_unseen for piece in pieces), notes)

    def _tally(self, records: Sequence[Any]) -> tuple[Tally, Any]:
        """Grow by these rows' features, count them, and also give the rows in those features."""
        values, columns, starts, *_ = self._gather(records, may_grow=True)
        counts = np.bincount(columns[values != 0], minlength=len(self._columns)).tolist()
        days = {key: values[columns == self._columns.get((key,), -1)] for key in self._dates}
        tally = Tally(
            features=Tally(zip(self._columns, counts, strict=True)),
            dates=Tally(
                {key: Tally(sum=exact_sum(each), count=len(each)) for key, each in days.items()}
            ),
        )
        return tally, scipy.sparse.csr_array((values, columns, starts), (len(records), len(counts)))

    def _gather(self, records: Sequence[Any], may_grow: bool) -> Entries:
        known = self._columns
        # A (key, value) item is its own feature if it is a known category: the common, quick case.
        find: Any = known.get if self.options.binarize is None else {}.get
        is_plain = self.options.binarize is None and not self.options.is_all_categorical
        plain_types, described = (float, int) * is_plain, self.schema.by_name
        may_respell = not may_grow and bool(keys := self._keys[1].positions)
        values: list[float] = []
        columns: list[int] = []
        starts, n_unseen = [0], 0
        for record in self._with_days(records) if self._dates else records:
            if len(starts) % 4096 == 0:
                progress.report("Encoding", len(starts) / len(records), f"{len(starts):,} rows")
            row, at = {}, len(starts) - 1
            for item in record.items() if type(record) is dict else self._items(record, at):
                try:
                    column = find(item)
                except TypeError:
                    column = None
                if column is not None:
                    row[column] = 1.0
                    continue
                key, value = item
                # So is a finite number under a known key that the schema says nothing of.
                if type(value) in plain_types and value - value == 0 and key not in described:
                    column = known.get((key,))
                if column is not None:
                    row[column] = value
                    continue
                if may_respell and key not in keys:
                    key = self._own_key(key, record)
                for feature, value in self._interpret(key, item[1], at, may_grow):
                    if may_grow:
                        row[known.setdefault(feature, len(known))] = value
                    elif feature in known:
                        row[known[feature]] = value
                    else:
                        n_unseen += 1
            ordered = row if may_grow else sorted(row)
            columns += ordered
            values += map(row.__getitem__, ordered)
            starts.append(len(columns))
        arrays = np.array(values, np.float64), np.array(columns, np.uint32)
        return Entries(*arrays, np.array(starts, np.int64), n_unseen)

    def _interpret(self, key: Hashable, value: Any, row: int, may_grow: bool) -> Iterable[Any]:
        """An item's features, each with its value."""
        column = self.schema.by_name.get(key)
        if column is None and isinstance(value, str) and not may_grow and (key,) in self._columns:
            column = Column(key)
        role = column and column.role
        if role in UNUSED_ROLES or role == "text":
            return ()
        if type(value) is str and role != "number":
            return (((key, value), 1.0),)
        is_categorical = column.is_verbatim if column else self.options.is_all_categorical
        if column and role == "number" and isinstance(value, str):
            try:
                value = None if math.isnan(number := number_of(value, column)) else number
            except NotANumber as error:
                raise refusal(error, value, column, row) from None
        if isinstance(value, datetime.date):
            value = str(value)
        if not isinstance(value, _NUMBER_TYPES):
            if value is None and not is_categorical:
                return ()
            if not (is_categorical or isinstance(value, str | tuple)) or not _is_hashable(value):
                raise TypeError(
                    f"Row {row} of X has a {type(value).__name__} under {key!r}. A value must be a "
                    "number, a boolean, a string, a date, a tuple of those, or None."
                )
            return (((key, value), 1.0),)
        if not math.isfinite(value):
            raise not_finite(float(value), row, key)
        if self.options.binarize is not None and role != "date":
            value = int(float(value) > self.options.binarize)
        return (((key, value), 1.0) if is_categorical else ((key,), value),)

    def _items(self, record: Any, row: int) -> Iterable[tuple[Hashable, Any]]:
        if isinstance(record, Mapping):
            return record.items()
        if not (
            isinstance(record, TOKEN_CONTAINERS) and all(isinstance(each, str) for each in record)
        ):
            raise TypeError(
                f"Row {row} of X is neither a dict nor a list of strings: {record!r:.80}"
            )
        if not self._prefixes:
            return ((token, 1) for token in record)
        pairs = ((token, *token.partition("=")) for token in record)
        return (
            (key, text) if sign and key in self._prefixes else (token, 1)
            for token, key, sign, text in pairs
        )

    def _with_days(self, records: Sequence[Any]) -> list[dict[Hashable, Any]]:
        rows = [dict(self._items(self._respelled(row), at)) for at, row in enumerate(records)]
        for key in self._dates:
            days = days_of(values_under(key, rows), self.schema[key])
            for row, day in zip(rows, days.tolist(), strict=True):
                row[key] = self.mean_dates.get(key) if math.isnan(day) else day
        return rows

    def _own_key(self, key: Hashable, record: Any) -> Hashable:
        """A dict's key as training spelled it."""
        names, finder = self._keys
        if not names or key in finder.positions or not isinstance(record, Mapping):
            return key
        return key if (at := finder.find(key)) is None or names[at] in record else names[at]

    def _respelled(self, record: Any) -> Any:
        if not isinstance(record, Mapping):
            return record
        return {self._own_key(key, record): value for key, value in record.items()}

    @functools.cached_property
    def _keys(self) -> tuple[list[Hashable], Names]:
        names = list({*self.schema.by_name, *map(operator.itemgetter(0), self._columns)})
        return (names := names if len(names) <= _MOST_COLUMNS else []), Names(names)


def _by_name(features: list[Feature]) -> list[int]:
    """An order on which that of the rows has no bearing."""
    return sorted(range(len(features)), key=feature_names(features).__getitem__)


def _of_texts(records: Sequence[Any], weights: Any, compute: Callable[..., Any], *args: Any) -> Any:
    return compute(KeyedTexts(records, lambda row: row, weights), *args)


def _is_hashable(value: Any) -> bool:
    return (
        all(map(_is_hashable, value)) if isinstance(value, tuple) else isinstance(value, Hashable)
    )


def _in_memory(X: Any) -> Callable[..., Any]:
    return lambda compute, *args: compute(X, *args)


def _of_records(part: Any, compute: Callable[..., Any], *args: Any) -> Any:
    return compute(records_of(part), *args)


def records_of(X: Any) -> Sequence[Any]:
    if (records := as_records(X)) is not None:
        return records
    if isinstance(X, list | tuple) and not X:
        raise ValueError("X has no rows.")
    raise TypeError(
        "The model was fitted on named features, so X must be a list of dicts or of token lists."
    )
