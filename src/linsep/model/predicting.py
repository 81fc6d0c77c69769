"""Predictions for rows wherever they lie, given back in the same place."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats
from linsep.encoding.base import Encoded
from linsep.encoding.from_dask import is_dask, map_partitions
from linsep.encoding.parts import Parts
from linsep.matrix.array_api import beside, is_on_device
from linsep.matrix.blocks.blas_threads import single_threaded_blas
from linsep.matrix.blocks.threads import run_all
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.quick_scoring import QuickScorer
from linsep.matrix.layouts.scoring import score_rows
from linsep.model.linear import Classifier

# Makes the result from a model and its scores.
Finish = Callable[[Any, Floats], Array]

_SCORES_AT_ONCE = 2**18
_MANY_SCORES = 8  # for fewer, BLAS is no quicker


def predict(model: Classifier, X: Any, finish: Finish) -> Any:
    if type(X) is list:  # the quick way, for one row at a time
        return _at_once(X, model, finish)
    if isinstance(X, Parts):
        return np.concatenate(X.gather(_at_once, model, finish))
    if is_dask(X):
        job = functools.partial(_at_once, model=model.with_parameters(n_jobs=1), finish=finish)
        no_scores = np.empty((0, len(model.coef)) if len(model.coef) > 1 else 0)
        return map_partitions(X, job, finish(model, no_scores), model.classes)
    if not is_on_device(X):
        return _at_once(X, model, finish)
    result = finish(model, model.scores(model.encode_anywhere(X)))
    return beside(X, result) if result.dtype.kind in "biuf" else result


def _at_once(X: Any, model: Classifier, finish: Finish) -> Array:
    return in_blocks(model, model.encode(X), finish)


def in_blocks(model: Classifier, encoded: Encoded, finish: Finish) -> Array:
    """Only a few rows' scores exist at any time."""
    n_rows, n_scores = encoded.layout.shape[0], len(model.intercept)
    if n_rows * n_scores <= _SCORES_AT_ONCE or n_scores == 1:
        return finish(model, model.scores(encoded))
    layout, coef, intercept = model.to_score(encoded)
    score: Any = functools.partial(
        score_rows, coef=np.asfortranarray(coef), intercept=intercept, threads=1
    )
    if isinstance(layout, Dense) and n_scores >= _MANY_SCORES and type(model) is Classifier:
        is_choice = finish in (Classifier.choose, Classifier.labels)
        score = QuickScorer(coef, intercept, np.float32 if is_choice else np.float64)
    # Dense rows may be copied to another precision, so their length counts too.
    row_size = max(n_scores, layout.shape[1] // 8 if isinstance(layout, Dense) else 0)
    length = max(_SCORES_AT_ONCE // row_size, 128)
    like = finish(model, np.empty((0, n_scores)))
    result = np.empty((n_rows, *like.shape[1:]), like.dtype)

    def fill(start: int) -> None:
        stop = min(start + length, n_rows)
        result[start:stop] = finish(model, score(layout.section(start, stop)))

    with single_threaded_blas():
        run_all(fill, range(0, n_rows, length), model.threads)
    return result
