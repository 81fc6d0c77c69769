"""`Encoder`, which picks an encoding for the kind of input."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from linsep.arrays import Array, Integers
from linsep.checks import check_count, check_number, listed
from linsep.encoding.base import Encoded, Encoding, Options, as_list, feature_names
from linsep.encoding.inputs import Table, as_records, materialised
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.records import RecordEncoding
from linsep.encoding.table import TableEncoding
from linsep.matrix.sparse import Sparse
from linsep.matrix.threads import thread_count


class Encoder(TransformerMixin, BaseEstimator):
    """Turns arrays, frames, dicts or token lists into a matrix with named columns.

    Numbers are quantities, and a boolean is 0 or 1. Each string or tuple is a feature of its own.
    Features that `fit` did not see are ignored. Every estimator has one; pass your own as
    `encoder=` to change these rules.

    Parameters
    ----------
    binarize : float, optional
        Numbers become 1 above this threshold and 0 otherwise, before anything else.
    categorical : list of columns or "all", optional
        Columns whose every value is a feature of its own: 0, False and None too.
    ignore : list of columns, optional
        Columns to leave out. A column is a name, a position or a dict's key.
    min_count : int, default 1
        Drop the features that occur in fewer rows.

    Attributes
    ----------
    roles_ : dict
        How each column is used.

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
        ignore: Sequence[Hashable] | str | None = None,
        min_count: int = 1,
    ) -> None:
        self.binarize = binarize
        self.categorical = categorical
        self.ignore = ignore
        self.min_count = min_count

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the features of X."""
        fit_and_encode(self, X, thread_count(None))
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Learn the features of X and return them."""
        return _as_array(fit_and_encode(self, X, thread_count(None)))

    def transform(self, X: Any) -> Any:
        """The features of X, as a NumPy or SciPy array of shape (n_rows, n_features)."""
        check_is_fitted(self)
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
            features = [(renamed[feature[0]], *feature[1:]) for feature in features]
        return np.array(feature_names(features), object)

    @property
    def roles_(self) -> dict[Hashable, str]:
        return self.encoding_.roles()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def fit_and_encode(encoder: Encoder, X: Any, threads: int) -> Encoded:
    """Fit `encoder`, and give X in the form that learners take."""
    if encoder.binarize is not None:
        check_number("binarize", encoder.binarize)
    check_count("min_count", encoder.min_count, least=1)
    options = Options(encoder.binarize, encoder.categorical, encoder.ignore, encoder.min_count)
    if both := set(as_list(options.categorical)) & set(as_list(options.ignore)):
        raise ValueError(f"categorical and ignore both name {listed(both)}.")

    X, columns = materialised(X), None
    encoding: Encoding
    if (records := as_records(X)) is not None:
        encoding, encoded = RecordEncoding.fit(records, options)
    else:
        table = Table(X)
        encoding, encoded = _fit_table(table, options, threads)
        columns = table.columns

    for stale in ("n_features_in_", "feature_names_in_"):
        encoder.__dict__.pop(stale, None)
    encoder.encoding_ = encoding
    if columns is not None:
        encoder.n_features_in_ = columns.count
        if columns.names is not None and all(isinstance(name, str) for name in columns.names):
            encoder.feature_names_in_ = np.array(columns.names, object)
    return encoded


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


def _fit_table(table: Table, options: Options, threads: int) -> tuple[Encoding, Encoded]:
    kept: Sequence[int] = range(table.columns.count)
    categorical: set[int] = set()
    if options.ignore is not None or options.categorical is not None:
        labels = table.columns.labels
        ignored, categorical = (
            options.chosen("ignore", labels),
            options.chosen("categorical", labels),
        )
        kept = [position for position in kept if position not in ignored] if ignored else kept
    if not kept:
        raise ValueError("ignore leaves no columns.")
    if table.holds_numbers(kept) and (options.binarize is not None or not categorical):
        return NumberEncoding.fit(table, kept, categorical, options, threads)
    return TableEncoding.fit(table, kept, categorical, options)


def _as_array(encoded: Encoded) -> Any:
    layout = encoded.expanded()
    return layout.to_scipy() if isinstance(layout, Sparse) else layout.values.copy()
