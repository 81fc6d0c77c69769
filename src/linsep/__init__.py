"""Fast, exact linear classifiers: the perceptron, the pocket algorithm and maximum entropy."""

import importlib
from typing import TYPE_CHECKING, Any

import linsep.forks  # noqa: F401 (it must know of a fork that comes before the first read)

if TYPE_CHECKING:
    from linsep import plot
    from linsep.encoding.parts import Parts
    from linsep.estimators.candidates import candidates
    from linsep.evaluation.held_out import evaluate_held_out
    from linsep.evaluation.label_measures import MultiLabelEvaluation
    from linsep.evaluation.measures import Evaluation
    from linsep.evaluation.scoring import evaluate
    from linsep.evaluation.spans import TaggingEvaluation
    from linsep.experiments.result import Trials
    from linsep.experiments.target import RandomTarget
    from linsep.experiments.trials import trials
    from linsep.faces import (
        CRF,
        AveragedPerceptron,
        Encoder,
        MaxEnt,
        MaxEntChoice,
        MultiLabelMaxEnt,
        Perceptron,
        Pocket,
        SequencePerceptron,
        load,
    )
    from linsep.io.reading import read
    from linsep.pages.report import report
    from linsep.persist.export.onnx import to_onnx
    from linsep.persist.export.sql import to_sql
    from linsep.separable.verdict import Separability, pairwise_separability, separability

# Imported on first use, so that `linsep --help` loads neither Numba nor scikit-learn.
_HOMES = {
    "AveragedPerceptron": "faces",
    "CRF": "faces",
    "Encoder": "faces",
    "Evaluation": "evaluation.measures",
    "MaxEnt": "faces",
    "MaxEntChoice": "faces",
    "MultiLabelEvaluation": "evaluation.label_measures",
    "MultiLabelMaxEnt": "faces",
    "Parts": "encoding.parts",
    "Perceptron": "faces",
    "Pocket": "faces",
    "RandomTarget": "experiments.target",
    "Separability": "separable.verdict",
    "SequencePerceptron": "faces",
    "TaggingEvaluation": "evaluation.spans",
    "Trials": "experiments.result",
    "candidates": "estimators.candidates",
    "evaluate": "evaluation.scoring",
    "evaluate_held_out": "evaluation.held_out",
    "load": "faces",
    "pairwise_separability": "separable.verdict",
    "read": "io.reading",
    "report": "pages.report",
    "to_sql": "persist.export.sql",
    "separability": "separable.verdict",
    "to_onnx": "persist.export.onnx",
    "trials": "experiments.trials",
}

__all__ = [
    "CRF",
    "AveragedPerceptron",
    "Encoder",
    "Evaluation",
    "MaxEnt",
    "MaxEntChoice",
    "MultiLabelEvaluation",
    "MultiLabelMaxEnt",
    "Parts",
    "Perceptron",
    "Pocket",
    "RandomTarget",
    "Separability",
    "SequencePerceptron",
    "TaggingEvaluation",
    "Trials",
    "candidates",
    "evaluate",
    "evaluate_held_out",
    "load",
    "pairwise_separability",
    "plot",
    "read",
    "report",
    "separability",
    "to_onnx",
    "to_sql",
    "trials",
]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("linsep.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'linsep' has no attribute {name!r}")
    return getattr(importlib.import_module(f"linsep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
