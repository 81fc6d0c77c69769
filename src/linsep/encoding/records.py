"""The encoding of named features: a dict or a token list for each row."""

import functools
import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse

from linsep import progress
from linsep.checks import listed, not_finite
from linsep.encoding.base import COLUMN_OPTIONS, Encoded, Feature, Options, as_list, feature_names
from linsep.encoding.inputs import as_records
from linsep.encoding.parts import Parts
from linsep.encoding.record_roles import with_roles_found
from linsep.encoding.spelling import spells_number
from linsep.encoding.tallies import Tally
from linsep.encoding.words import terms_of
from linsep.matrix.layouts.sparse import Sparse

_NUMBER_TYPES = (float, int, np.bool_, Real)


class RecordEncoding:
    _texts: Collection[Hashable] = ()  # for a model that an older version pickled

    def __init__(self, options: Options, features: Sequence[Feature] = ()) -> None:
        self.options = options
        self._all_categorical = options.is_all("categorical")
        self._categorical = set(options.named("categorical"))
        self._ignored, self._texts = set(as_list(options.ignore)), set(as_list(options.text))
        self._columns: dict[Feature, int] = dict(zip(features, range(len(features)), strict=True))

    @classmethod
    def fit(
        cls, records: Sequence[Any], options: Options, is_first: bool = True
    ) -> tuple["RecordEncoding", Encoded]:
        draft = cls(options)
        tally, matrix = draft._tally(records)
        features = draft.features()
        if is_first:
            found = with_roles_found(options, features, lambda each, *args: each(records, *args))
            if found is not options:
                return cls.fit(records, found)
        order = draft._chosen(features, tally, is_first)
        matrix = matrix[:, np.array(order, np.int64)]
        matrix.sort_indices()
        layout = Sparse.of(matrix.data, matrix.indices.astype(np.uint32), matrix.indptr, len(order))
        return cls(options, [features[column] for column in order]), Encoded(layout)

    @classmethod
    def fit_parts(cls, parts: Parts, options: Options) -> "RecordEncoding":
        tally = parts.total(lambda part: cls(options)._tally(_records_of(part))[0])
        features = list(tally["features"])
        found = with_roles_found(options, features, functools.partial(parts.total, _of_records))
        if found is not options:
            return cls.fit_parts(parts, found)
        return cls(options, [features[at] for at in cls(options)._chosen(features, tally, True)])

    def features(self) -> list[Feature]:
        return list(self._columns)

    def roles(self) -> dict[Hashable, str]:
        return {each[0]: ("number", "category", "text")[len(each) - 1] for each in self._columns}

    def encode(self, X: Any, threads: int) -> Encoded:
        values, columns, starts, n_unseen = self._gather(_records_of(X), may_grow=False)
        return Encoded(Sparse.of(values, columns, starts, len(self._columns)), None, n_unseen)

    def grown(self, X: Any) -> "RecordEncoding":
        known = self._columns
        new = [
            each
            for each in self.fit(_records_of(X), self.options, is_first=False)[0]._columns
            if each not in known
        ]
        return RecordEncoding(self.options, [*known, *new]) if new else self

    def _tally(self, records: Sequence[Any]) -> tuple[Tally, Any]:
        """Grow by these rows' features, count them, and also give the rows in those features."""
        values, columns, starts, _ = self._gather(records, may_grow=True)
        counts = np.bincount(columns[values != 0], minlength=len(self._columns)).tolist()
        named = self.options.all_named()
        tally = Tally(
            features=Tally(zip(self._columns, counts, strict=True)),
            keys=Tally({key: any(key in record for record in records) for key in named}),
        )
        return tally, scipy.sparse.csr_array((values, columns, starts), (len(records), len(counts)))

    def _chosen(self, features: list[Feature], tally: Tally, checks_keys: bool) -> list[int]:
        """The places of the features to keep, sorted by name so that row order does not matter."""
        for option in COLUMN_OPTIONS:
            keys = self.options.named(option)
            if checks_keys and (unknown := [key for key in keys if not tally["keys"][key]]):
                raise ValueError(f"{option} names keys that no row has: {listed(unknown)}.")
        order = sorted(range(len(features)), key=feature_names(features).__getitem__)
        if (least := self.options.min_count) == 1:
            return order
        return [at for at in order if tally["features"][features[at]] >= least]

    def _gather(self, records: Sequence[Any], may_grow: bool) -> tuple[Any, Any, Any, int]:
        """The values, columns and row starts of a sparse matrix, and the unknown features."""
        known = self._columns
        # A (key, value) item is its own feature if it is a known category: the common, quick case.
        find: Any = known.get if self.options.binarize is None else {}.get
        values: list[float] = []
        columns: list[int] = []
        starts, n_unseen = [0], 0
        for record in records:
            if len(starts) % 4096 == 0:
                progress.report("Encoding", len(starts) / len(records), f"{len(starts):,} rows")
            row = {}
            for item in record.items() if type(record) is dict else _items(record, len(starts) - 1):
                try:
                    column = find(item)
                except TypeError:
                    raise _unusable(item, len(starts) - 1) from None
                if column is not None:
                    row[column] = 1.0
                    continue
                if item[0] in self._texts:
                    terms = terms_of(item[1], self.options.ngrams)
                    found = [((item[0], ": ", term), 1.0) for term in terms]
                elif not may_grow and self._is_quoted_number(item):
                    found = [self._interpret((item[0], float(item[1])), len(starts) - 1)]
                else:
                    found = [self._interpret(item, len(starts) - 1)]
                for feature, value in found:
                    if may_grow and feature is not None:
                        row[known.setdefault(feature, len(known))] = value
                    elif feature in known:
                        row[known[feature]] = value
                    elif feature is not None:
                        n_unseen += 1
            ordered = row if may_grow else sorted(row)
            columns += ordered
            values += map(row.__getitem__, ordered)
            starts.append(len(columns))
        return (
            np.array(values, np.float64),
            np.array(columns, np.uint32),
            np.array(starts, np.uint64),
            n_unseen,
        )

    def _is_quoted_number(self, item: tuple[Hashable, Any]) -> bool:
        """As forms and JSON often give for a key that held quantities in training."""
        key, value = item
        return isinstance(value, str) and (key,) in self._columns and spells_number(value)

    def _interpret(self, item: tuple[Hashable, Any], row: int) -> tuple[Any, float]:
        """An item's feature, or None, and its value."""
        key, value = item
        if key in self._ignored:
            return None, 0.0
        if isinstance(value, str | tuple):
            return item, 1.0
        is_categorical = self._all_categorical or key in self._categorical
        if not isinstance(value, _NUMBER_TYPES):
            if is_categorical and isinstance(value, Hashable):
                return item, 1.0
            if value is None:
                return None, 0.0
            raise _unusable(item, row)
        if not math.isfinite(value):
            raise not_finite(float(value), row, key)
        if self.options.binarize is not None:
            value = int(float(value) > self.options.binarize)
        return ((key, value), 1.0) if is_categorical else ((key,), value)


def _of_records(part: Any, compute: Callable[..., Tally], *args: Any) -> Tally:
    return compute(_records_of(part), *args)


def _records_of(X: Any) -> Sequence[Any]:
    if (records := as_records(X)) is not None:
        return records
    if isinstance(X, list | tuple) and not X:
        raise ValueError("X has no rows.")
    raise TypeError(
        "The model was fitted on named features, so X must be a list of dicts or of token lists."
    )


def _items(record: Any, row: int) -> Any:
    if isinstance(record, Mapping):
        return record.items()
    if isinstance(record, list | tuple | set | frozenset) and all(
        isinstance(token, str) for token in record
    ):
        return ((token, 1) for token in record)
    raise TypeError(f"Row {row} of X is neither a dict nor a list of strings: {record!r:.80}")


def _unusable(item: tuple[Hashable, Any], row: int) -> TypeError:
    return TypeError(
        f"Row {row} of X has a {type(item[1]).__name__} under {item[0]!r}. A value must be a "
        "number, a boolean, a string, a tuple of those, or None."
    )
