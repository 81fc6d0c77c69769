"""`Encoder`, which picks an encoding for the kind of input."""

import copy
import itertools
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from linsep import alerts, progress
from linsep.arrays import Array, Integers
from linsep.checks import check_choice, check_count, check_number, listed
from linsep.encoding.base import COLUMN_OPTIONS, Encoded, Encoding, Options, as_list, feature_names
from linsep.encoding.choosing import fit_table
from linsep.encoding.dates import DATE_ORDERS
from linsep.encoding.features import Features
from linsep.encoding.from_device import check_device_array, encode_on_device
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.inputs import as_records, materialised
from linsep.encoding.parted_table import AnyTable, PartedTable
from linsep.encoding.parts import Parts
from linsep.encoding.records import RecordEncoding
from linsep.encoding.tabular import Table
from linsep.encoding.tallies import Tally
from linsep.matrix.blocks.threads import thread_count
from linsep.matrix.layouts.sparse import Sparse

_WIDEST_ARRAY = 2**26  # of a wider sparse array, only the columns in use become features


class Encoder(TransformerMixin, BaseEstimator):
    """Turns arrays, frames, dicts or token lists into a matrix with named columns.

    Numbers are quantities, and a boolean is 0 or 1. Each string or tuple is a feature of its own.
    A frame's columns can also be free text, dates or identifiers, and its missing numbers become
    the training mean plus an "is missing" feature. A dict's keys can be free text or identifiers.
    Features that `fit` did not see are ignored.
    Every estimator has an encoder; pass your own as `encoder=` to overrule what it finds.

    Parameters
    ----------
    binarize : float, optional
        Numbers become 1 above this threshold and 0 otherwise, before anything else.
    categorical : list of columns or "all", optional
        Columns whose every value is a feature of its own: 0, False and None too. A column is a
        name, a position or a dict's key.
    text : list of columns, optional
        Free text: the presence of lower-cased words, and of runs of up to `ngrams` words. A word
        is a run of letters or digits, or one Chinese or Japanese character.
    ngrams : int, default 2
    numeric : list of columns, optional
        Numbers, even if they look like identifiers.
    ignore : list of columns, optional
        Columns to leave out.
    min_count : int, default 1
        Drop the features that occur in fewer rows.
    date_order : {"dmy", "mdy"}, optional
        For dates such as 01/02/2024, where no value shows which comes first.

    Attributes
    ----------
    roles_ : dict
        Each column's role: "number", "category", "text", "date", "identifier" or "ignored".

    Examples
    --------
    >>> encoder = Encoder().fit([{"word": "can", "length": 3}, {"word": "fish", "length": 4}])
    >>> encoder.get_feature_names_out().tolist()
    ['length', 'word=can', 'word=fish']
    >>> encoder.transform([{"word": "fish", "length": 4}]).toarray()
    array([[4., 0., 1.]])
    """

    def __init__(
        self,
        *,
        binarize: float | None = None,
        categorical: Sequence[Hashable] | str | None = None,
        text: Sequence[Hashable] | str | None = None,
        ngrams: int = 2,
        numeric: Sequence[Hashable] | str | None = None,
        ignore: Sequence[Hashable] | str | None = None,
        min_count: int = 1,
        date_order: str | None = None,
    ) -> None:
        self.binarize = binarize
        self.categorical = categorical
        self.text = text
        self.ngrams = ngrams
        self.numeric = numeric
        self.ignore = ignore
        self.date_order = date_order
        self.min_count = min_count

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the features of X."""
        (fit_parts if isinstance(X, Parts) else fit_and_encode)(self, X, thread_count(None))
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Learn the features of X and return them."""
        if isinstance(X, Parts):
            return self.fit(X).transform(X)
        return _as_array(fit_and_encode(self, X, thread_count(None)))

    def transform(self, X: Any) -> Any:
        """The features of X, as a NumPy or SciPy array of shape (n_rows, n_features)."""
        check_is_fitted(self)
        if isinstance(X, Parts):
            return X.map(self.transform)
        return _as_array(encode(self, X, thread_count(None)))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """The name of each feature: `column`, or `column=value` for a category."""
        check_is_fitted(self)
        features = self.encoding_.features()
        if input_features is not None and hasattr(self, "n_features_in_"):
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
            renamed = dict(zip(self.roles_, input_features, strict=True))
            features = [(renamed.get(feature[0], feature[0]), *feature[1:]) for feature in features]
        return np.array(feature_names(features), object)

    @property
    def roles_(self) -> dict[Hashable, str]:
        return Features(self.encoding_, self.identifiers_, {}).roles

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def fit_and_encode(
    encoder: Encoder, X: Any, threads: int, row_weights: Array | None = None
) -> Encoded:
    """Fit `encoder`, and give X in the form that learners take."""
    options, X = options_of(encoder), materialised(X)
    if (records := as_records(X)) is not None:
        encoding, encoded = RecordEncoding.fit(records, options)
        _adopt_records(encoder, encoding)
        return encoded
    if _is_indexed(X):
        adopt(encoder, IndexEncoding.fit(X, options), [])
    else:
        _fit_table(encoder, X := Table(X, row_weights), threads)
    return encoder.encoding_.encode(X, threads)


def fit_on_device(encoder: Encoder, X: Any) -> Encoded:
    check_device_array(X)
    if encoder.categorical is not None or encoder.text is not None or encoder.min_count != 1:
        raise ValueError(
            "On a device the columns are numbers, so categorical, text and min_count do not apply."
        )
    fit_and_encode(encoder, np.zeros((1, X.shape[1])), threads=1)  # only the shape matters
    return encode_on_device(encoder.encoding_, X)


def fit_parts(encoder: Encoder, X: Parts, threads: int, row_weights: Parts | None = None) -> None:
    progress.report("Encoding", None, "finding the features")
    kinds = X.total(_kind_of)
    if kinds["records"]:
        _adopt_records(encoder, RecordEncoding.fit_parts(X, options_of(encoder)))
    elif kinds["indexed"]:
        adopt(encoder, IndexEncoding.fit(X, options_of(encoder)), [])
    else:
        _fit_table(encoder, PartedTable(X, row_weights), threads if X.is_local else 1)


def _is_indexed(X: Any) -> bool:
    return scipy.sparse.issparse(X) and (hasattr(X, "first_index") or X.shape[-1] > _WIDEST_ARRAY)


def _kind_of(part: Any) -> Tally:
    return Tally(records=as_records(part) is not None, indexed=_is_indexed(part))


def _adopt_records(encoder: Encoder, encoding: RecordEncoding) -> None:
    n_asked = len(as_list(encoder.ignore))
    _adopt_without(encoder, encoding, as_list(encoding.options.ignore)[n_asked:])


def _fit_table(encoder: Encoder, table: AnyTable, threads: int) -> None:
    encoding, positions = fit_table(table, options_of(encoder), threads)
    _adopt_without(encoder, encoding, [table.columns.labels[position] for position in positions])


def _adopt_without(encoder: Encoder, encoding: Encoding, identifiers: list[Hashable]) -> None:
    if identifiers:
        message = (
            f"Left out {listed(identifiers)}, whose values tell rows apart as an identifier's do. "
            "The options numeric, categorical, text and ignore overrule this."
        )
        alerts.warn(UserWarning(message), stacklevel=2)
    adopt(encoder, encoding, identifiers)


def options_of(encoder: Encoder) -> Options:
    if encoder.binarize is not None:
        check_number("binarize", encoder.binarize)
    check_count("min_count", encoder.min_count, least=1)
    check_count("ngrams", encoder.ngrams, least=1)
    check_choice("date_order", encoder.date_order, DATE_ORDERS)
    for pair in itertools.combinations(COLUMN_OPTIONS, 2):
        first, second = (set(as_list(getattr(encoder, option))) for option in pair)
        if both := first & second:
            raise ValueError(f"{' and '.join(pair)} both name {listed(both)}.")
    return Options(**encoder.get_params())


def adopt(encoder: Encoder, encoding: Encoding, identifiers: list[Hashable]) -> None:
    for stale in ("n_features_in_", "feature_names_in_"):
        encoder.__dict__.pop(stale, None)
    encoder.encoding_, encoder.identifiers_ = encoding, identifiers
    if (columns := getattr(encoding, "columns", None)) is not None:
        encoder.n_features_in_ = columns.count
    if (names := Features(encoding, identifiers, {}).column_names) is not None:
        encoder.feature_names_in_ = np.array(names, object)


def features_of(encoder: Encoder) -> Features:
    return Features(encoder.encoding_, encoder.identifiers_, encoder.get_params())


def encoder_of(features: Features) -> Encoder:
    options_of(encoder := Encoder(**features.parameters))
    adopt(encoder, features.encoding, features.identifiers)
    return encoder


def with_roles_fixed(encoder: Encoder) -> Encoder:
    """An unfitted copy that keeps the roles, which a part of the rows might not show."""
    fixed, encoding = clone(encoder), encoder.encoding_
    if isinstance(encoding, RecordEncoding):
        return fixed.set_params(text=encoding.options.text, ignore=encoding.options.ignore)
    if not hasattr(encoder, "feature_names_in_"):
        return fixed
    for option, roles in (
        ("numeric", ["number"]),
        ("categorical", ["category"]),
        ("text", ["text"]),
        ("ignore", ["ignored", "identifier"]),
    ):
        setattr(
            fixed, option, [name for name, role in encoder.roles_.items() if role in roles] or None
        )
    orders = {getattr(part, "date_order", None) for part in getattr(encoding, "parts", {}).values()}
    return (
        fixed.set_params(date_order=(orders - {None}).pop()) if len(orders - {None}) == 1 else fixed
    )


def encode(encoder: Encoder, X: Any, threads: int) -> Encoded:
    return encoder.encoding_.encode(materialised(X), threads)


def grown(encoder: Encoder, X: Any) -> tuple[Encoder, Integers | None]:
    """An encoder that also has the new features of X and, if any, where the old ones now are."""
    if (encoding := encoder.encoding_.grown(X)) is encoder.encoding_:
        return encoder, None
    bigger = copy.copy(encoder)
    bigger.encoding_ = encoding
    places = {feature: place for place, feature in enumerate(encoding.features())}
    return bigger, np.array([places[feature] for feature in encoder.encoding_.features()], np.int64)


def _as_array(encoded: Encoded) -> Any:
    layout = encoded.expanded()
    return layout.to_scipy() if isinstance(layout, Sparse) else layout.values.copy()
