"""`to_onnx`. It uses standard operators in float64, as `LinearClassifier` rounds to float32."""

import json
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.encoding.expansion import ExpandedEncoding
from linsep.encoding.indices import IndexEncoding
from linsep.encoding.numbers import NumberEncoding
from linsep.encoding.table import TableEncoding
from linsep.messages import Message, listed
from linsep.model.linear import Classifier, HasModel, classifier_of

_OPSET, _IR_VERSION = 17, 8
_HUGE = 1e300  # stands for an infinite intercept, which Softmax would turn into NaN


class _Graph:
    def __init__(self, onnx: Any) -> None:
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """An input is the name of an earlier result, or a constant."""
        names = []
        for each in inputs:
            if not isinstance(each, str):
                name = f"constant_{len(self.constants)}"
                self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(each), name))
            names.append(each if isinstance(each, str) else name)
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def as_doubles(self, flags: str) -> str:
        return self.add("Cast", flags, to=self.onnx.TensorProto.DOUBLE)


def to_onnx(model: HasModel) -> Any:
    """An ONNX model of a model whose inputs are all numbers. It needs the `[onnx]` extra.

    The input `X` is float64, of shape (n_rows, n_columns), with the columns of training in their
    order. The outputs are `label`, and then `probabilities` or `scores`.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> exported = to_onnx(MaxEnt().fit([[0], [1]], ["no", "yes"]))
    >>> [output.name for output in exported.graph.output]
    ['label', 'probabilities']
    """
    try:
        import onnx
    except ImportError:
        raise ImportError(
            "ONNX export needs the onnx package: python -m pip install onnx"
        ) from None
    model = classifier_of(model)
    graph, helper = _Graph(onnx), onnx.helper
    features, n_columns, weights = _features(graph, model)
    scores = graph.add(
        "Add", graph.add("MatMul", features, weights[:-1]), weights[-1].clip(-_HUGE, _HUGE)
    )
    has_probabilities, is_binary = model.has_probabilities, weights.shape[1] == 1
    if has_probabilities:
        all_scores = graph.add("Mul", scores, [0.0, 1.0]) if is_binary else scores
        second = graph.add("Softmax", all_scores, axis=1, output="probabilities")
    else:
        second = graph.add("Identity", scores, output="scores")

    if is_binary:
        is_second = graph.add(
            "GreaterOrEqual" if model.wins_ties else "Greater",
            graph.add("Squeeze", scores, [1]),
            model.threshold_score,
        )
        places = graph.add("Cast", is_second, to=onnx.TensorProto.INT64)
    else:
        places = graph.add("ArgMax", scores, axis=1, keepdims=0)
    classes = np.array(
        model.classes.tolist(), object if model.classes.dtype.kind in "OUT" else None
    )
    graph.add("Gather", np.resize(classes, max(len(classes), 2)), places, output="label")

    double, width = onnx.TensorProto.DOUBLE, len(classes) if has_probabilities else weights.shape[1]
    outputs = [
        helper.make_tensor_value_info("label", graph.constants[-1].data_type, ["rows"]),
        helper.make_tensor_value_info(second, double, ["rows", width]),
    ]
    inputs = [helper.make_tensor_value_info("X", double, ["rows", n_columns])]
    exported = helper.make_model(
        helper.make_graph(graph.nodes, model.estimator, inputs, outputs, graph.constants),
        producer_name="linsep",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    if model.features.column_names is not None:
        helper.set_model_props(exported, {"columns": json.dumps(model.features.column_names)})
    return exported


def _features(graph: _Graph, model: Classifier) -> tuple[str, int, Floats]:
    """The encoder's part of the graph, the input's width, and weights for what it gives."""
    encoding, weights = model.features.encoding, np.vstack([model.coef.T, model.intercept])
    if isinstance(encoding, ExpandedEncoding):
        raise ValueError(Message("A model with `knots` or `degree` cannot be exported to ONNX."))
    means, flagged = None, []
    kept: Any
    if isinstance(encoding, IndexEncoding):
        kept = encoding.indices - encoding.first_index
        n_columns = int(kept.max(initial=0)) + 1
    elif isinstance(encoding, NumberEncoding):
        kept, n_columns, means = encoding.kept, encoding.columns.count, encoding.means
        if (columns := encoding.column_map()) is not None:
            weights = columns.stored_weights(weights)
    else:
        table = _table_of_numbers(model)
        parts: list[Any] = list(table.parts.values())
        kept, n_columns = list(table.parts), table.columns.count
        means = np.array([part.mean or 0.0 for part in parts])
        flagged = [place for place, part in enumerate(parts) if part.flags_missing]
        is_flag = np.array([len(feature) > 1 for feature in encoding.features()])
        weights = weights[np.append(np.argsort(is_flag, kind="stable"), -1)]

    raw = features = graph.add("Gather", "X", np.asarray(kept, np.int64), axis=1)
    binarize, fills_first = (
        model.features.parameters["binarize"],
        isinstance(encoding, NumberEncoding),
    )
    if means is not None and fills_first:
        features = graph.add("Where", graph.add("IsNaN", raw), means, features)
    if binarize is not None:
        features = graph.as_doubles(graph.add("Greater", features, float(binarize)))
    if means is not None and not fills_first:
        features = graph.add("Where", graph.add("IsNaN", raw), means, features)
    if flagged:
        flags = graph.as_doubles(graph.add("IsNaN", graph.add("Gather", raw, flagged, axis=1)))
        features = graph.add("Concat", features, flags, axis=1)
    return features, n_columns, weights


def _table_of_numbers(model: Classifier) -> TableEncoding:
    roles = model.features.roles
    others = [name for name, role in roles.items() if role in ("category", "text", "date")]
    if isinstance(encoding := model.features.encoding, TableEncoding) and not others:
        return encoding
    cause = (
        f"these are not: {listed(others)}"
        if isinstance(encoding, TableEncoding)
        else "it takes named features"
    )
    raise ValueError(f"Only a model of numeric columns can be exported to ONNX, but {cause}.")
