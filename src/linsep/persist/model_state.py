"""A model as JSON values and named arrays, and back. docs/model-file.md describes it."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from linsep.arrays import Array
from linsep.limits import check_model_size
from linsep.model.chooser import Chooser
from linsep.model.fits import AveragedFit, Curves, EpochsFit, Fit, LikelihoodFit, PerceptronFit
from linsep.model.linear import Classifier, Model
from linsep.model.multilabel import MultiLabel
from linsep.model.source import Source
from linsep.model.tagger import Tagger
from linsep.online.averaging import Averager
from linsep.online.rule import count_scores
from linsep.persist import features_state

_AVERAGER_SUMS = ("weights", "timed_updates")


def describe(model: Model, arrays: dict[str, Array]) -> dict[str, Any]:
    """The JSON part. The arrays are added to `arrays`."""
    parameters = dict(model.parameters)
    if hasattr(parameters.get("class_weight"), "items"):
        parameters["class_weight"] = list(parameters["class_weight"].items())
    state: dict[str, Any] = {"estimator": model.estimator, "parameters": parameters, "fitted": {}}
    arrays |= {"feature_mean": model.feature_mean, "feature_std": model.feature_std}
    if isinstance(model, Classifier):
        arrays |= {
            "coef": model.coef,
            "intercept": model.intercept,
            "class_counts": model.class_counts,
        }
        if model.class_totals is not None:
            arrays["class_totals"] = model.class_totals
        kind = model.classes.dtype.kind.replace("T", "O")
        size = model.classes.dtype.itemsize if kind in "iuf" else None
        state["classes"] = {"values": model.classes.tolist(), "type": kind, "bytes": size}
        state["fitted"]["source"] = model.source and dataclasses.asdict(model.source)
        if isinstance(model, MultiLabel):
            state["several"] = {"form": model.form, "tuned_threshold": model.tuned_threshold}
        if isinstance(model, Tagger):
            arrays["transitions"] = model.transitions
        if scipy.sparse.issparse(model.coef):
            coef = scipy.sparse.csc_array(model.coef)
            arrays |= {"coef": coef.data, "coef_labels": coef.indices, "coef_starts": coef.indptr}
    others: dict[str, Array] = {}
    for field in dataclasses.fields(model.fit):
        value = getattr(model.fit, field.name) if field.metadata.get("stored", True) else None
        if isinstance(value, Averager):
            state["averager"] = _describe_averager(value, len(model.coef), others)
        elif isinstance(value, Curves):
            arrays |= {f"{field.name}/{key}": each for key, each in value.items()}
        elif isinstance(value, np.ndarray):
            arrays[field.name] = value
        elif value is not None and not math.isnan(value):
            state["fitted"][field.name] = None if value == math.inf else value
    state |= {"arrays": list(arrays), "encoder": features_state.describe(model.features, others)}
    arrays |= others
    return state


def rebuild(state: dict[str, Any], array: Callable[[str], Array]) -> Model:
    parameters = state["parameters"]
    parameters["encoder"] = parameters["encoder"] and features_state.parameters(
        parameters["encoder"]
    )
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    features = features_state.rebuild(state["encoder"], array)
    n_features = len(features.encoding.features())

    def checked(name: str, *shape: int) -> Array:
        if (values := array(name)).shape != shape or np.isnan(values).any():
            raise ValueError(f"{name} does not fit the features and classes")
        return values

    common: dict[str, Any] = {
        "estimator": state["estimator"],
        "parameters": parameters,
        "features": features,
    }
    common |= {name: checked(name, n_features) for name in ("feature_mean", "feature_std")}
    if "classes" not in state:
        common |= {"classes": np.arange(2), "class_counts": np.zeros(2, np.int64), "source": None}
        coef = checked("coef", n_features)[None]
        return Chooser(**common, coef=coef, intercept=np.zeros(1), fit=_fit(state, array))
    values, kind, size = (state["classes"][key] for key in ("values", "type", "bytes"))
    is_sparse, source = "coef_labels" in state["arrays"], state["fitted"]["source"]
    check_model_size(0 if is_sparse else n_features, len(values))
    model_kind: type[Classifier]
    model_kind, n_scores = Classifier, count_scores(len(values))
    if "several" in state:
        model_kind, n_scores, common = MultiLabel, len(values), common | state["several"]
    elif state["estimator"] == "MaxEntChoice":
        model_kind = Chooser
    elif "transitions" in state["arrays"]:
        model_kind, n_scores = Tagger, len(values)
        common["transitions"] = checked("transitions", n_scores, n_scores)
    if "class_totals" in state["arrays"]:
        common["class_totals"] = checked("class_totals", len(values))
    if is_sparse:
        labels = array("coef_labels")
        parts = checked("coef", len(labels)), labels, array("coef_starts")
        (coef := scipy.sparse.csc_array(parts, (n_scores, n_features))).check_format()
    else:
        coef = checked("coef", n_scores, n_features)
    return model_kind(
        **common,
        coef=coef,
        intercept=checked("intercept", n_scores),
        classes=np.array(values, {"b": "?", "O": "O", "U": "U"}.get(kind) or f"{kind}{size}"),
        class_counts=checked("class_counts", len(values)),
        source=source and Source(**source | {"has_sentences": model_kind is Tagger}),
        fit=_fit(state, array),
    )


def _fit(state: dict[str, Any], array: Callable[[str], Array]) -> Fit:
    kind: type[Fit] = LikelihoodFit if "objective" in state["fitted"] else PerceptronFit
    values: dict[str, Any] = dict(state["fitted"])
    if values.get("gap", 0) is None:
        values["gap"] = math.inf
    if "transitions" in state["arrays"] and kind is PerceptronFit:
        kind = EpochsFit
    if "averager" in state:
        kind, values["averager"] = AveragedFit, _averager(state, array)
    names = {field.name for field in dataclasses.fields(kind)}
    for name, _, key in (each.partition("/") for each in state["arrays"]):
        if key:
            values.setdefault(name, Curves())[key] = array(f"{name}/{key}")
        elif name in names:
            values[name] = array(name)
    return kind(**{name: value for name, value in values.items() if name in names})


def _describe_averager(
    averager: Averager, n_scores: int, arrays: dict[str, Array]
) -> dict[str, Any]:
    arrays |= {f"averager/{key}": getattr(averager, key)[:, :n_scores] for key in _AVERAGER_SUMS}
    arrays["averager/column_rates"] = averager.column_rates
    return {"visits": averager.visits, "generator": str(averager.generator[0])}


def _averager(state: dict[str, Any], array: Callable[[str], Array]) -> Averager:
    n_classes, rates = len(state["classes"]["values"]), array("averager/column_rates")
    averager = Averager.empty(n_classes, int(state["averager"]["generator"]))
    averager.add_columns(None, np.ones(len(array("feature_mean"))))
    averager.column_rates[:] = rates
    for key in _AVERAGER_SUMS:
        getattr(averager, key)[:, : count_scores(n_classes)] = array(f"averager/{key}")
    averager.visits, averager.updates = (
        int(state["averager"]["visits"]),
        state["fitted"]["n_updates"],
    )
    return averager
