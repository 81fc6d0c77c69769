"""`Encoder`, which picks an encoding for the kind of input."""

import contextlib
import copy
import dataclasses
from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse

from linsep import alerts, progress
from linsep.arrays import Array, Integers
from linsep.checks import (
    bad_value,
    check_choice,
    check_count,
    check_fitted,
    check_flag,
    check_number,
)
from linsep.encoding.base import Encoded, Encoding, Feature, Options, feature_names
from linsep.encoding.expansion import ExpandedEncoding, Product, plain_encoding
from linsep.encoding.features import Features, shown_features
from linsep.encoding.from_dask import in_memory, is_dask
from linsep.encoding.from_device import check_device_array, encode_on_device
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.inputs import has_keys
from linsep.encoding.parts import Parts
from linsep.encoding.records.encoding import RecordEncoding
from linsep.encoding.tables.encoding import fit_table
from linsep.encoding.tables.parted_table import PartedTable
from linsep.encoding.tables.roles import find_schema
from linsep.encoding.tables.table import Table
from linsep.encoding.text.corpus import tokenising_once
from linsep.matrix.blocks.threads import thread_count
from linsep.matrix.layouts.sparse import Sparse
from linsep.messages import Message, listed
from linsep.parameters import parameter_names, unfitted
from linsep.schema.columns import Schema
from linsep.schema.dates import DATE_ORDERS
from linsep.schema.tallies import Tally

_WIDEST_ARRAY = 2**26  # of a wider sparse array, only the columns in use become features


class Encoder:
    """Turns arrays, frames, dicts or token lists into a matrix with named columns.

    Each column or key is found to hold numbers, dates, categories, free text or identifiers, by
    the same rule as in a file. A table's missing numbers become the training mean, plus an "is
    missing" feature. Features that `fit` did not see are ignored.
    Every estimator has an encoder; pass your own as `encoder=` to overrule what it finds.

    Parameters
    ----------
    binarize : float, optional
        Numbers become 1 above this threshold and 0 otherwise, before anything else.
    categorical : list of columns or "all", optional
        Columns whose every value is a feature of its own: 0, False and None too. A column is a
        name, a position or a dict's key.
    text : list of columns, optional
        Free text. Terms that only one row has are left out; words too, from 100 rows on.
    weighting : {"tfidf", "presence"}, default "tfidf"
        Of the terms in free text: rare ones count more and rows are equally long, or all are 1.
    ngrams : int or "auto", default "auto"
        The longest run of words: 2 in short texts, and otherwise 1.
    char_ngrams : int or "auto", default "auto"
        The longest run of characters within a word: 4 in short texts and in scripts without
        spaces, and otherwise 0.
    signs : bool, default True
        Whether emoji and punctuation are terms.
    knots : int, default 0
        Each number column also gets a piecewise-linear curve with up to this many knots.
    degree : int, default 1
        Add the products of number columns, up to this degree.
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
    text_features_ : dict
        For each column of text, the `weighting`, `ngrams`, `char_ngrams` and `signs` in use.

    Examples
    --------
    >>> encoder = Encoder().fit([{"word": "can", "length": 3}, {"word": "fish", "length": 4}])
    >>> encoder.get_feature_names_out().tolist()
    ['length', 'word=can', 'word=fish']
    >>> encoder.transform([{"word": "fish", "length": 4}]).toarray()
    array([[4., 0., 1.]])
    """

    encoding_: Encoding
    n_features_in_: int
    feature_names_in_: Array
    _schema: Schema | None = None  # if it is settled in advance
    _terms = "final"

    def __init__(
        self,
        *,
        binarize: float | None = None,
        categorical: Sequence[Hashable] | str | None = None,
        text: Sequence[Hashable] | str | None = None,
        weighting: str = "tfidf",
        ngrams: int | str = "auto",
        char_ngrams: int | str = "auto",
        signs: bool = True,
        knots: int = 0,
        degree: int = 1,
        numeric: Sequence[Hashable] | str | None = None,
        ignore: Sequence[Hashable] | str | None = None,
        min_count: int = 1,
        date_order: str | None = None,
    ) -> None:
        self.binarize = binarize
        self.categorical = categorical
        self.text = text
        self.weighting = weighting
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.signs = signs
        self.knots = knots
        self.degree = degree
        self.numeric = numeric
        self.ignore = ignore
        self.date_order = date_order
        self.min_count = min_count

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the features of X."""
        rest = fit_encoder(self, in_memory(X)[0], threads := thread_count(None))
        if isinstance(rest, Table) and not rest.allows_gaps:  # nothing has looked at its values yet
            self.encoding_.encode(rest, threads)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Learn the features of X and return them."""
        if isinstance(X, Parts):
            return self.fit(X).transform(X)
        return as_array(fit_and_encode(self, X, thread_count(None)))

    def transform(self, X: Any) -> Any:
        """The features of X, as a NumPy or SciPy array of shape (n_rows, n_features)."""
        check_fitted(self, "encoding_")
        if isinstance(X, Parts):
            return X.map(self.transform)
        return as_array(encode(self, X, thread_count(None)))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """The name of each feature: `column`, or `column=value` for a category."""
        check_fitted(self, "encoding_")
        features = shown_features(self.encoding_)
        if input_features is not None and hasattr(self, "n_features_in_"):
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
            renamed = dict(zip(self.roles_, input_features, strict=True))
            features = [_renamed(feature, renamed) for feature in features]
        return np.array(feature_names(features), object)

    @property
    def roles_(self) -> dict[Hashable, str]:
        return Features(self.encoding_, {}).roles

    @property
    def text_features_(self) -> dict[Hashable, dict[str, Any]]:
        return {each.column.name: each.recipe.parameters for each, _ in self.encoding_.texts()}


def _renamed(feature: Feature, names: dict[Hashable, str]) -> Feature:
    columns = range(1, len(feature), 3) if isinstance(feature, Product) else [0]
    return tuple(
        names.get(each, each) if at in columns else each for at, each in enumerate(feature)
    )


def unfitted_encoder(encoder: Encoder) -> Encoder:
    fresh = unfitted(encoder)
    fresh._schema, fresh._terms = encoder._schema, encoder._terms
    return fresh


def open_to_more_rows(encoder: Encoder) -> Encoder:
    """An unfitted copy that remembers its rare terms, in case later rows have them too."""
    (fresh := unfitted_encoder(encoder))._terms = "open"
    return fresh


def with_same_schema(encoder: Encoder) -> Encoder:
    """An unfitted copy for a part of the rows, which alone might show another schema."""
    (settled := unfitted(encoder))._schema = encoder.encoding_.schema
    return settled


def fit_encoder(encoder: Encoder, X: Any, threads: int, row_weights: Any = None) -> Any:
    """Gives what is left of X's way to a matrix: that matrix, or input for `encode`."""
    encoding, rest = _fit_plain(
        X, options := options_of(encoder), encoder._schema, threads, row_weights
    )
    if options.knots or options.degree > 1:
        plain = X if isinstance(X, Parts) else rest
        plain = plain if isinstance(plain, Parts | Encoded) else encoding.encode(rest, threads)
        encoding = ExpandedEncoding.fit(encoding, plain, row_weights, options, threads)
        rest = X if isinstance(plain, Parts) else Encoded(encoding.expand(plain.expanded()))
    adopt(encoder, encoding)
    return rest


def outline_of(encoder: Encoder, X: Any) -> Features:
    """Enough to read other files as X was read: all but the terms, curves and products."""
    options = dataclasses.replace(options_of(encoder), terms="none")
    return Features(_fit_plain(X, options, None, thread_count(None), None)[0], _parameters(encoder))


def _fit_plain(
    X: Any, options: Options, schema: Schema | None, threads: int, row_weights: Any
) -> tuple[Encoding, Any]:
    rest = X
    if is_in_parts := isinstance(X, Parts):
        progress.report("Encoding", None, "finding the features")
        threads = threads if X.is_local else 1
    kinds = X.total(_kind_of) if is_in_parts else _kind_of(X)
    encoding: Encoding
    # What there is to say was said when the schema was found.
    with alerts.collecting() if schema else contextlib.nullcontext():
        if schema.has_keys if schema else kinds["keys"]:
            encoding, encoded = RecordEncoding.fit(X, options, schema, threads, row_weights)
            rest = encoded or X
        elif kinds["indices"]:
            encoding = IndexEncoding.fit(X, options)
        else:
            rest = PartedTable(X, row_weights) if is_in_parts else Table(X, row_weights)
            encoding = fit_table(rest, schema or find_schema(rest, options), options, threads)
        if identifiers := encoding.schema.named("identifier"):
            template = (
                "Left out {}, whose values tell rows apart as an identifier's do. To use one, name "
                "it in `numeric=...` or `categorical=...`."
            )
            alerts.warn(UserWarning(Message(template, listed(identifiers))), stacklevel=4)
    return encoding, rest


def fit_and_encode(
    encoder: Encoder, X: Any, threads: int, row_weights: Array | None = None
) -> Encoded:
    """Fit `encoder`, and give X in the form that learners take."""
    if isinstance(X, Parts):
        np.asarray(X)  # which says who takes parts
    with tokenising_once():
        rest = fit_encoder(encoder, in_memory(X)[0], threads, row_weights)
        return rest if isinstance(rest, Encoded) else encoder.encoding_.encode(rest, threads)


def sharing_tokens(X: Any, is_wanted: bool = True) -> contextlib.AbstractContextManager[None]:
    """Within it, fits and scores on rows of X tokenise a text once, unless X lies in parts."""
    is_held = not (isinstance(X, Parts) or is_dask(X))
    return tokenising_once() if is_wanted and is_held else contextlib.nullcontext()


def fit_on_device(encoder: Encoder, X: Any) -> Encoded:
    check_device_array(X)
    asked = encoder.categorical, encoder.text, encoder.min_count, encoder.knots, encoder.degree
    if asked != (None, None, 1, 0, 1):
        raise ValueError(
            "On a device the columns are used as they are, so categorical, text, min_count, knots "
            "and degree do not apply."
        )
    fit_encoder(encoder, np.zeros((1, X.shape[1])), threads=1)  # only the shape matters
    return encode_on_device(encoder.encoding_, X)


def _kind_of(X: Any) -> Tally:
    is_sparse = scipy.sparse.issparse(X)
    has_indices = is_sparse and (hasattr(X, "first_index") or X.shape[-1] > _WIDEST_ARRAY)
    return Tally(keys=has_keys(X), indices=has_indices)


def options_of(encoder: Encoder) -> Options:
    if encoder.binarize is not None:
        check_number("binarize", encoder.binarize)
    check_count("min_count", encoder.min_count, least=1)
    check_choice("weighting", encoder.weighting, ("tfidf", "presence"))
    for name, least in (("ngrams", 1), ("char_ngrams", 0)):
        if (value := getattr(encoder, name)) != "auto" and not (
            isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least
        ):
            raise bad_value(name, f'"auto" or a whole number of at least {least}', value)
    check_flag("signs", encoder.signs)
    check_count("knots", encoder.knots, least=0)
    check_count("degree", encoder.degree, least=1)
    check_choice("date_order", encoder.date_order, DATE_ORDERS)
    return Options(**_parameters(encoder), terms=encoder._terms)


def _parameters(encoder: Encoder) -> dict[str, Any]:
    return {name: getattr(encoder, name) for name in parameter_names(Encoder)}


def adopt(encoder: Encoder, encoding: Encoding) -> None:
    for stale in ("n_features_in_", "feature_names_in_"):
        encoder.__dict__.pop(stale, None)
    encoder.encoding_ = encoding
    if (columns := getattr(plain_encoding(encoding), "columns", None)) is not None:
        encoder.n_features_in_ = columns.count
    if (names := Features(encoding, {}).column_names) is not None:
        encoder.feature_names_in_ = np.array(names, object)


def features_of(encoder: Encoder) -> Features:
    return Features(encoder.encoding_, _parameters(encoder))


def encoder_of(features: Features, kind: type[Encoder] = Encoder) -> Encoder:
    options_of(encoder := kind(**features.parameters))
    adopt(encoder, features.encoding)
    return encoder


def encode(encoder: Encoder, X: Any, threads: int) -> Encoded:
    return encoder.encoding_.encode(in_memory(X)[0], threads)


def grown(encoder: Encoder, X: Any) -> tuple[Encoder, Integers | None]:
    """An encoder that has also learnt from X and, if it differs, each old feature's place or -1."""
    if (encoding := encoder.encoding_.grown(X, options_of(encoder))) is encoder.encoding_:
        return encoder, None
    bigger = copy.copy(encoder)
    bigger.encoding_ = encoding
    places = {feature: place for place, feature in enumerate(encoding.features())}
    return bigger, np.array(
        [places.get(each, -1) for each in encoder.encoding_.features()], np.int64
    )


def as_array(encoded: Encoded) -> Any:
    layout = encoded.expanded()
    return layout.to_scipy() if isinstance(layout, Sparse) else layout.values.copy()
