import numpy as np
import onnx
import polars as pl
import pytest
from model_cases import ESTIMATORS, INPUTS, NUMBERS, fitted
from numpy.testing import assert_allclose
from oracles import D8_X, D8_Y

from linsep import Encoder, MaxEnt, to_onnx

onnxruntime = pytest.importorskip("onnxruntime", reason="it has no build for this Python")


def assert_agrees(model, X, values):
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    labels, numbers = onnxruntime.InferenceSession(exported.SerializeToString()).run(
        None, {"X": values}
    )
    expected = getattr(model, "predict_proba", model.decision_function)(X)
    assert labels.tolist() == model.predict(X).tolist()
    assert_allclose(numbers.reshape(expected.shape), expected, atol=1e-6)


@pytest.mark.parametrize("estimator", sorted(ESTIMATORS.keys() - {"multilabel"}))
@pytest.mark.parametrize("kind", ["numbers", "bits", "sparse", "indices", "pandas"])
def test_onnx_runtime_agrees(estimator, kind):
    assert_agrees(fitted(estimator, kind), INPUTS[kind][0], NUMBERS)


def test_timestamps():
    X = D8_X + 1.7e9
    model = MaxEnt().fit(X, D8_Y)
    assert len(set(model.predict(X))) == 2
    assert_agrees(model, X, X)


@pytest.mark.parametrize("binarize", [None, 2])
@pytest.mark.parametrize("has_gaps_in_training", [False, True])
def test_missing_numbers(binarize, has_gaps_in_training):
    gaps = np.where(np.eye(12, 3) * [1, 0, 1], np.nan, NUMBERS)
    model = MaxEnt(encoder=Encoder(binarize=binarize))
    y = [0, 1, 2] * 3 + [0, 0, 1]  # no two classes mirror each other, so no scores tie
    model.fit(pl.DataFrame(gaps if has_gaps_in_training else NUMBERS), y, classes=range(4))
    assert_agrees(model, pl.DataFrame(gaps), gaps)


@pytest.mark.parametrize(
    ("kind", "cause"), [("polars", "free text.*'text'"), ("dicts", "named features")]
)
def test_other_inputs_are_refused(kind, cause):
    with pytest.raises(ValueError, match=cause):
        to_onnx(fitted("maxent", kind))
