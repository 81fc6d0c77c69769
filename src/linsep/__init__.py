"""Fast, exact linear classifiers: the perceptron, the pocket algorithm and maximum entropy."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linsep.encoding.encoder import Encoder
    from linsep.estimators.averaged import AveragedPerceptron
    from linsep.estimators.maxent import MaxEnt
    from linsep.estimators.perceptron import Perceptron, Pocket
    from linsep.files.reading import read

# Imported on first use, so that `linsep --help` loads neither Numba nor scikit-learn.
_HOMES = {
    "AveragedPerceptron": "estimators.averaged",
    "Encoder": "encoding.encoder",
    "MaxEnt": "estimators.maxent",
    "Perceptron": "estimators.perceptron",
    "Pocket": "estimators.perceptron",
    "read": "files.reading",
}

__all__ = ["AveragedPerceptron", "Encoder", "MaxEnt", "Perceptron", "Pocket", "read"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'linsep' has no attribute {name!r}")
    return getattr(importlib.import_module(f"linsep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
