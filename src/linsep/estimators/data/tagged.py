"""Labelled sentences, checked and encoded, wherever they lie."""

import itertools
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from linsep import progress
from linsep.arrays import Array, Integers
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder, adopt, options_of
from linsep.encoding.from_dask import from_dask, is_dask
from linsep.encoding.parts import Parts
from linsep.encoding.sentences.encoding import SentenceEncoding, sentences_of
from linsep.encoding.sentences.token_features import bounds_of, in_sentence
from linsep.estimators.data.labels import find_classes, places_among
from linsep.estimators.data.training import fresh_encoder
from linsep.limits import check_model_size, check_tagger_size
from linsep.losses.chain_likelihood import ChainBlock, ChainLikelihood, Tagged
from linsep.losses.likelihood import Likelihood
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.layouts.pairs import Pairs
from linsep.matrix.stats.moments import Moments
from linsep.messages import listed


def with_labels(X: Any, y: Any) -> tuple[Any, Any]:
    """Both as lists of sentences, or both as the same parts."""
    if y is None:
        raise ValueError("y is None. Does the file lack the labels?")
    if is_dask(X):
        X, y = from_dask(X, y if is_dask(y) else list(y))
    if isinstance(X, Parts):
        return X, X.align(y if isinstance(y, Parts) else sentences_of(y, "y"), "y")
    X, y = sentences_of(X), sentences_of(y, "y")
    if len(X) != len(y):
        raise ValueError(f"X has {len(X):,} sentences, but y has {len(y):,}.")
    if list(map(len, X)) != list(map(len, y)):
        at = next(
            at for at, (tokens, own) in enumerate(zip(X, y, strict=True)) if len(tokens) != len(own)
        )
        raise in_sentence(at).error("it has {:,} tokens, but {:,} labels.", len(X[at]), len(y[at]))
    return X, y


def flat_labels(y: Any) -> list[Any]:
    return list(itertools.chain.from_iterable(y))


def label_counts(X: Any, y: Any) -> tuple[Array, Integers]:
    """The sorted labels, and how many tokens have each."""
    if not (counts := X.total(_count_labels, y) if isinstance(X, Parts) else _count_labels(X, y)):
        raise ValueError("X has no tokens.")
    classes, places = find_classes(list(counts))
    return classes, np.bincount(places, list(counts.values())).astype(np.int64)


@dataclass(frozen=True)
class TaggedSet:
    encoder: Encoder
    classes: Array
    class_counts: Integers
    blocks: Blocks[Tagged]
    threads: int

    @classmethod
    def of(cls, X: Any, y: Any, encoder: Encoder | None, n_jobs: int | None) -> "TaggedSet":
        """X and y are from `with_labels`."""
        encoder, threads = fresh_encoder(encoder, n_jobs)
        classes, totals = label_counts(X, y)
        check_model_size(0, len(classes))
        if len(classes) < 2:
            raise ValueError(
                f"y has only one label, {listed(classes)}, so there is nothing to tell apart."
            )
        progress.report("Encoding", None, f"{totals.sum():,} tokens")
        encoding, encoded = SentenceEncoding.fit(X, options_of(encoder))
        adopt(encoder, encoding)
        return cls(encoder, classes, totals, _blocks(X, y, encoding, classes, encoded), threads)

    def pairs(self, kind: str) -> Pairs:
        n_features, n_labels = len(self.moments.mean), len(self.classes)
        if kind == "all":
            check_tagger_size((n_features + n_labels) * n_labels)
            return Pairs.of(
                scipy.sparse.csr_array(np.ones((n_features + n_labels, n_labels), bool))
            )
        pattern = self.blocks.total(Tagged.pair_counts, n_labels)
        check_tagger_size(pattern.nnz)
        return Pairs.of(pattern.sorted_indices())

    def likelihood(self, pairs: Pairs) -> Likelihood:
        threads = self.threads if self.blocks.is_local else 1
        pieces = self.blocks.flat_map(Tagged.pieces, pairs.width, threads)
        blocks: Any = pieces.using(self.threads).map(ChainBlock.of, pairs)
        return ChainLikelihood.of(blocks, self.class_counts.astype(np.float64), 1)

    def with_sentences(self, X: Any, y: Any) -> "TaggedSet":
        """Others in the same features. Those that have a label which these lack are left out."""
        blocks = _blocks(X, y, self.encoder.encoding_, self.classes, None)
        counts = sum(
            blocks.gather(lambda each: np.bincount(each.labels, minlength=len(self.classes))),
            np.zeros(len(self.classes), np.int64),
        )
        return TaggedSet(self.encoder, self.classes, counts, blocks, self.threads)

    @cached_property
    def moments(self) -> Moments:
        """Of the features, over the tokens."""
        mean, squares = self.blocks.total(_powers) / self.class_counts.sum()
        with np.errstate(all="ignore"):  # the estimators name what overflows
            return Moments(mean, np.sqrt(np.maximum(squares - mean**2, 0)))


def _count_labels(X: Any, y: Any) -> Counter[Any]:
    try:
        return Counter(flat_labels(with_labels(X, y)[1]))
    except TypeError:
        with_labels(X, y)
        raise TypeError("A token's label must be a string, a boolean or a whole number.") from None


def _blocks(
    X: Any, y: Any, encoding: Any, classes: Array, encoded: Encoded | None
) -> Blocks[Tagged]:
    if isinstance(X, Parts):
        return X.flat_map(_tagged, y, encoding, classes, None)
    return Blocks(_tagged(X, y, encoding, classes, encoded))


def _tagged(X: Any, y: Any, encoding: Any, classes: Array, encoded: Encoded | None) -> list[Tagged]:
    X, y = with_labels(X, y)
    labels, bounds = places_among(classes, flat_labels(y)), bounds_of(y)
    if lost := set((bounds.searchsorted(np.flatnonzero(labels < 0), "right") - 1).tolist()):
        X, y = ([own for at, own in enumerate(each) if at not in lost] for each in (X, y))
        return _tagged(X, y, encoding, classes, None)
    if not len(labels):
        return []
    tokens: Any = (encoded or encoding.encode(X, 1)).layout
    return [Tagged(tokens, labels, np.unique(bounds))]


def _powers(tagged: Tagged) -> Any:
    values, columns, _, n_columns, *_ = tagged.tokens
    with np.errstate(over="ignore"):
        return np.array([np.bincount(columns, each, n_columns) for each in (values, values**2)])
