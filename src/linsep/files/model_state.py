"""A fitted estimator as JSON values and named arrays, and back. docs/model-file.md describes it."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from linsep.arrays import Array
from linsep.encoding.encoder import Encoder
from linsep.estimators.averaged import AveragedPerceptron
from linsep.estimators.choice import MaxEntChoice
from linsep.estimators.maxent import MaxEnt
from linsep.estimators.perceptron import Perceptron, Pocket
from linsep.files import encoder_state
from linsep.files.template import Source
from linsep.limits import check_model_size
from linsep.online.averaging import Averager
from linsep.online.rule import count_scores

ESTIMATORS = {
    kind.__name__: kind for kind in (Perceptron, Pocket, AveragedPerceptron, MaxEnt, MaxEntChoice)
}
_VALUES = (
    "alpha",
    "converged",
    "n_updates",
    "train_errors",
    "n_iter",
    "n_weights",
    "objective",
    "source",
)
_ARRAYS = (
    *("coef", "intercept", "feature_mean", "feature_std", "class_counts"),
    *("last_coef", "last_intercept", "update_counts"),
)
_CURVES = ("history", "cv_curve")
_AVERAGER_SUMS = ("weights", "timed_updates")


def describe(model: Any, arrays: dict[str, Array]) -> dict[str, Any]:
    """The JSON part. The arrays are added to `arrays`."""
    estimator = next(kind.__name__ for kind in type(model).__mro__ if kind in ESTIMATORS.values())
    parameters = {
        key: getattr(model, key) for key in ESTIMATORS[estimator]().get_params(deep=False)
    }
    parameters["encoder"] = model.encoder and model.encoder.get_params()
    if not isinstance(parameters["random_state"], Integral):
        parameters["random_state"] = None
    if not isinstance(parameters.get("folds", 0), Integral):
        parameters["folds"] = None
    if hasattr(parameters.get("class_weight"), "items"):
        parameters["class_weight"] = list(parameters["class_weight"].items())

    own = {key: getattr(model, f"{key}_") for key in _ARRAYS if hasattr(model, f"{key}_")}
    # A perceptron's history is left out, as it holds the training data.
    for name in _CURVES:
        if isinstance(curve := getattr(model, f"{name}_", None), Bunch):
            own |= {f"{name}/{key}": values for key, values in curve.items()}
    arrays |= own
    state: dict[str, Any] = {
        "estimator": estimator,
        "parameters": parameters,
        "fitted": {key: getattr(model, f"{key}_") for key in _VALUES if hasattr(model, f"{key}_")},
        "arrays": list(own),
        "encoder": encoder_state.describe(model.encoder_, arrays),
    }
    if hasattr(model, "classes_"):
        state["classes"] = {
            "values": model.classes_.tolist(),
            "type": model.classes_.dtype.kind.replace("T", "O"),
        }
        state["classes"]["bytes"] = (
            model.classes_.dtype.itemsize if state["classes"]["type"] in "iuf" else None
        )
    if averager := getattr(model, "averager_", None):
        n_scores = len(model.coef_)
        arrays |= {
            f"averager/{key}": getattr(averager, key)[:, :n_scores] for key in _AVERAGER_SUMS
        }
        arrays["averager/column_rates"] = averager.column_rates
        state["averager"] = {"visits": averager.visits, "generator": str(averager.generator[0])}
    return state


def rebuild(state: dict[str, Any], array: Callable[[str], Array]) -> Any:
    parameters = state["parameters"]
    parameters["encoder"] = parameters["encoder"] and encoder_state.unfitted(parameters["encoder"])
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    model = ESTIMATORS[state["estimator"]](**parameters)
    model.encoder_ = encoder_state.rebuild(state["encoder"], array)
    if classes := state.get("classes"):
        kind = {"b": "?", "O": "O", "U": "U"}.get(
            classes["type"]
        ) or f"{classes['type']}{classes['bytes']}"
        model.classes_ = np.array(classes["values"], kind)
    for key in set(_VALUES) & set(state["fitted"]):
        setattr(model, f"{key}_", state["fitted"][key])
    for key in set(_ARRAYS) & set(state["arrays"]):
        setattr(model, f"{key}_", array(key))
    for name in _CURVES:
        if keys := [key for key in state["arrays"] if key.startswith(f"{name}/")]:
            setattr(model, f"{name}_", Bunch(**{key.partition("/")[2]: array(key) for key in keys}))
    _check(model, model.encoder_)
    if "averager" in state:
        model.averager_ = _averager(model, state["averager"], array)
    return model


def _check(model: Any, encoder: Encoder) -> None:
    n_features = len(encoder.encoding_.features())
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(
        ("coef_", "feature_mean_", "feature_std_"), (n_features,)
    )
    if not isinstance(model, MaxEntChoice):
        check_model_size(n_features, n_classes := len(model.classes_))
        shapes["coef_"], shapes["intercept_"] = (
            (count_scores(n_classes), n_features),
            (count_scores(n_classes),),
        )
        shapes["class_counts_"] = (n_classes,)
        Source(**model.source_ or {})
    for name, shape in shapes.items():
        if getattr(model, name).shape != shape or np.isnan(getattr(model, name)).any():
            raise ValueError(f"{name} does not fit the features and classes")


def _averager(model: Any, state: dict[str, Any], array: Callable[[str], Array]) -> Averager:
    averager = Averager.empty(len(model.classes_), int(state["generator"]))
    averager.add_columns(None, np.ones(model.coef_.shape[1]))
    averager.column_rates[:] = array("averager/column_rates")
    for key in _AVERAGER_SUMS:
        getattr(averager, key)[:, : len(model.coef_)] = array(f"averager/{key}")
    averager.visits, averager.updates = int(state["visits"]), model.n_updates_
    return averager
