"""`load`."""

from pathlib import Path
from typing import Any

from linsep.encoding.encoder import Encoder, encoder_of
from linsep.estimators.averaged import AveragedPerceptron
from linsep.estimators.choice import MaxEntChoice
from linsep.estimators.maxent import MaxEnt
from linsep.estimators.perceptron import Perceptron, Pocket
from linsep.model.linear import Model
from linsep.persist.model_file import read_model

_ESTIMATORS = {
    kind.__name__: kind for kind in (Perceptron, Pocket, AveragedPerceptron, MaxEnt, MaxEntChoice)
}


def load(path: str | Path) -> Any:
    """Open a file that `model.save` wrote.

    Examples
    --------
    >>> import tempfile
    >>> from linsep import MaxEnt
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     MaxEnt().fit([[0], [1]], ["no", "yes"]).save(f"{folder}/model.linsep")
    ...     load(f"{folder}/model.linsep").predict([[1]]).tolist()
    ['yes']
    """
    return read_model(path, estimator_of)


def estimator_of(model: Model) -> Any:
    encoder = model.parameters["encoder"]
    estimator = _ESTIMATORS[model.estimator](
        **model.parameters | {"encoder": encoder and Encoder(**encoder)}
    )
    estimator.encoder_, estimator._model = encoder_of(model.features), model
    return estimator
