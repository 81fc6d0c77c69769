"""`to_onnx`. It uses standard operators in float64, as `LinearClassifier` rounds to float32."""

import itertools
import json
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.model.linear import HasModel, classifier_of
from linsep.persist.export.formula import Formula, Lookup, formula_of

_OPSET, _IR_VERSION = 17, 8
_ML_OPSET = 2


class _Graph:
    def __init__(self, onnx: Any) -> None:
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []

    def add(self, operator: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """An input is the name of an earlier result, or a constant."""
        names = []
        for each in inputs:
            if not isinstance(each, str):
                name = f"linsep/constant_{len(self.constants)}"
                self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(each), name))
            names.append(each if isinstance(each, str) else name)
        output = output or f"linsep/{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def take(self, name: str, is_text: bool, *shape: int) -> str:
        """A new input, with the rows on its first axis."""
        kind = self.onnx.TensorProto.STRING if is_text else self.onnx.TensorProto.DOUBLE
        self.inputs.append(self.onnx.helper.make_tensor_value_info(name, kind, ["rows", *shape]))
        return name

    def as_doubles(self, flags: str) -> str:
        return self.add("Cast", flags, to=self.onnx.TensorProto.DOUBLE)


def to_onnx(model: HasModel) -> Any:
    """An ONNX model of a model of numbers, dates and categories. It needs the `[onnx]` extra.

    If all the columns are numbers, its input `X` is float64, of shape (n_rows, n_columns), in the
    order of training. Otherwise each column in use is an input of shape (n_rows,), by its name.
    Numbers are float64 with NaN for a gap, dates are that in days since 1970, and categories are
    strings with "" for a gap, or float64 if they are all numbers. The outputs are `label`, and then
    `probabilities` or `scores`.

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
    scores, n_scores = _scores(graph, formula_of(model)), len(model.intercept)
    has_probabilities, is_binary = model.has_probabilities, n_scores == 1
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

    double, width = onnx.TensorProto.DOUBLE, len(classes) if has_probabilities else n_scores
    outputs = [
        helper.make_tensor_value_info("label", graph.constants[-1].data_type, ["rows"]),
        helper.make_tensor_value_info(second, double, ["rows", width]),
    ]
    if clashes := {each.name for each in graph.inputs} & {"label", second}:
        raise ValueError(f"The column {clashes.pop()!r} has the name of an output. Rename it.")
    opsets = {"": _OPSET} | {each.domain: _ML_OPSET for each in graph.nodes if each.domain}
    exported = helper.make_model(
        helper.make_graph(graph.nodes, model.estimator, graph.inputs, outputs, graph.constants),
        producer_name="linsep",
        opset_imports=list(itertools.starmap(helper.make_opsetid, opsets.items())),
        ir_version=_IR_VERSION,
    )
    if model.features.column_names is not None:
        helper.set_model_props(exported, {"columns": json.dumps(model.features.column_names)})
    return exported


def _scores(graph: _Graph, formula: Formula) -> str:
    numbers, terms = formula.numbers, []
    if not formula.lookups and not any(each.is_date for each in numbers):
        positions = np.array([each.position for each in numbers], np.int64)
        raw = graph.add("Gather", graph.take("X", False, len(formula.names)), positions, axis=1)
    else:
        columns = [graph.take(formula.names[each.position], False) for each in numbers]
        columns = [graph.add("Unsqueeze", each, [1]) for each in columns]
        raw = graph.add("Concat", *columns, axis=1) if columns else ""
    if raw:
        terms += _number_terms(graph, formula, raw)
    terms += [_looked_up(graph, each, formula.names[each.position]) for each in formula.lookups]
    total: Any = formula.intercept
    for term in terms:
        total = graph.add("Add", term, total)
    return total


def _number_terms(graph: _Graph, formula: Formula, raw: str) -> list[str]:
    numbers, zeros = formula.numbers, np.zeros_like(formula.intercept)

    def stacked(rows: list[Floats]) -> Floats:
        return np.reshape(rows, (-1, len(zeros)))

    thresholds = np.array([each.threshold for each in numbers], np.float64)
    values, is_gap = raw, graph.add("IsNaN", raw)
    if not np.isnan(thresholds).all():
        are_above = graph.as_doubles(graph.add("Greater", raw, thresholds))
        values = graph.add("Where", np.isnan(thresholds), raw, are_above)
    values = graph.add(
        "Where", is_gap, np.array([each.fill for each in numbers], np.float64), values
    )
    terms = [graph.add("MatMul", values, stacked([each.weights for each in numbers]))]
    if any(each.gap_weights is not None for each in numbers):
        weights = stacked(
            [zeros if each.gap_weights is None else each.gap_weights for each in numbers]
        )
        terms.append(graph.add("MatMul", graph.as_doubles(is_gap), weights))
    for _, same_degree in itertools.groupby(formula.products, lambda each: len(each.factors)):
        own, product = list(same_degree), None
        for factors in zip(*(each.factors for each in own), strict=True):
            places, origins = zip(*factors, strict=True)
            factor = graph.add(
                "Sub",
                graph.add("Gather", values, list(places), axis=1),
                np.array(origins, np.float64),
            )
            product = factor if product is None else graph.add("Mul", product, factor)
        terms.append(graph.add("MatMul", product, stacked([each.weights for each in own])))
    for place, points, heights in formula.curves:
        passed = graph.add("Sub", graph.add("Gather", values, [place], axis=1), points[:-1])
        ramps = graph.add("Clip", graph.add("Div", passed, np.diff(points)), 0.0, 1.0)
        terms.append(
            graph.add("Add", graph.add("MatMul", ramps, np.diff(heights, axis=0)), heights[0])
        )
    return terms


def _looked_up(graph: _Graph, lookup: Lookup, name: str) -> str:
    column, value = lookup.column, graph.take(name, not lookup.is_numeric)
    if lookup.is_numeric:
        is_gap = graph.add("IsNaN", value := graph.add("Unsqueeze", value, [1]))
        if column.binarize is not None:
            value = graph.as_doubles(graph.add("Greater", value, float(column.binarize)))
        codes = np.array(column.categories, np.float64)
        is_equal = graph.as_doubles(graph.add("Equal", value, codes))
        return graph.add(
            "MatMul", graph.add("Where", is_gap, 1.0 * np.isnan(codes), is_equal), lookup.weights
        )
    # ONNX cannot trim a string, so the usual other spellings are keys too.
    spaced = itertools.product(("", " "), lookup.spellings(), ("", " ", "."))
    places = {each: place for each in map("".join, spaced) if (place := column.place(each)) >= 0}
    keys: dict[str, Any] = {"keys_strings": list(places), "values_int64s": list(places.values())}
    found = graph.add(
        "LabelEncoder", value, domain="ai.onnx.ml", default_int64=len(lookup.weights), **keys
    )
    return graph.add("Gather", np.vstack([lookup.weights, 0 * lookup.weights[0]]), found)
