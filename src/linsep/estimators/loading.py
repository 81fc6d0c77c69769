"""From a model back to the estimator that made it."""

from typing import Any

from linsep.encoding.encoder import encoder_of
from linsep.estimators.base import encoder_kind
from linsep.model.linear import Model


def estimator_of(model: Model, kind: Any) -> Any:
    given, make_encoder = model.parameters["encoder"], encoder_kind(kind)
    estimator = kind(**model.parameters | {"encoder": given and make_encoder(**given)})
    estimator.encoder_, estimator._model = encoder_of(model.features, make_encoder), model
    return estimator
