"""Predictions for rows that are not in main memory, given back where those rows lie."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats
from linsep.encoding.from_dask import is_dask, map_partitions
from linsep.encoding.from_device import encode_on_device
from linsep.encoding.parts import Parts
from linsep.matrix.layouts.device import BLOCK_VALUES, beside, is_on_device, to_host
from linsep.matrix.layouts.layout import all_rows

# Makes the result from a model and its scores.
Finish = Callable[[Any, Floats], Array]


def predict(model: Any, X: Any, finish: Finish) -> Any:
    if type(X) is list or not (is_dask(X) or isinstance(X, Parts) or is_on_device(X)):
        return _in_memory(X, model, finish)
    if isinstance(X, Parts):
        return np.concatenate(X.gather(_in_memory, model, finish))
    no_scores = np.empty((0, len(model._fitted().coef_)))
    if is_dask(X):
        # A copy, as the result is lazy and the model may be fitted again.
        job = functools.partial(
            _in_memory, model=copy.copy(model).set_params(n_jobs=1), finish=finish
        )
        return map_partitions(X, job, finish(model, squeezed(no_scores)), model.classes_)
    result = finish(model, scores_on_device(model, X))
    return beside(X, result) if result.dtype.kind in "biuf" else result


def _in_memory(X: Any, model: Any, finish: Finish) -> Array:
    return finish(model, model._scores(model._encode(X)))


def scores_on_device(model: Any, X: Any) -> Floats:
    layout, weights = (
        encode_on_device(model._fitted().encoder_, X).layout,
        np.vstack([model.coef_.T, model.intercept_]),
    )
    n_rows, step = layout.shape[0], 1 + BLOCK_VALUES // layout.shape[1]
    sections = (layout.section(at, min(at + step, n_rows)) for at in range(0, n_rows, step))
    scores = [to_host(each.multiply(all_rows(each), weights)) for each in sections]
    return squeezed(np.concatenate(scores))


def squeezed(scores: Floats) -> Floats:
    """One score for each row has no second axis."""
    return scores[:, 0] if scores.shape[1] == 1 else scores
