"""Predictions for rows wherever they lie, given back in the same place."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from linsep.arrays import Array, Floats
from linsep.encoding.from_dask import is_dask, map_partitions
from linsep.encoding.parts import Parts
from linsep.matrix.array_api import beside, is_on_device
from linsep.model.linear import Classifier

# Makes the result from a model and its scores.
Finish = Callable[[Classifier, Floats], Array]


def predict(model: Classifier, X: Any, finish: Finish) -> Any:
    if type(X) is list:  # the quick way, for one row at a time
        return _at_once(X, model, finish)
    if isinstance(X, Parts):
        return np.concatenate(X.gather(_at_once, model, finish))
    if is_dask(X):
        job = functools.partial(_at_once, model=model.with_parameters(n_jobs=1), finish=finish)
        no_scores = np.empty((0, len(model.coef)) if len(model.coef) > 1 else 0)
        return map_partitions(X, job, finish(model, no_scores), model.classes)
    result = finish(model, model.scores(model.encode_anywhere(X)))
    return beside(X, result) if result.dtype.kind in "biuf" and is_on_device(X) else result


def _at_once(X: Any, model: Classifier, finish: Finish) -> Array:
    return finish(model, model.scores(model.encode(X)))
