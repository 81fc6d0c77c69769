"""On array-api-strict's second device, where NumPy cannot read an array by accident."""

import array_api_strict as xp
import numpy as np
import pytest
import scaling_cases as cases
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

from linsep import Encoder, MaxEnt, evaluate
from linsep.matrix import device

DEVICE = xp.Device("device1")


def moved(array):
    return xp.asarray(array, device=DEVICE)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(device, "BLOCK_VALUES", 50_000)


@pytest.mark.parametrize("name", cases.SETTINGS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_model_is_that_of_numpy(name, n_classes):
    X, y = cases.numbers(n_classes)
    if "no intercept" in name:
        X[:, 3] %= 1000
    weights, settings = np.arange(len(y)) % 3, cases.SETTINGS[name]
    model = MaxEnt(**settings).fit(moved(X), moved(y), moved(weights))
    cases.assert_same_model(model, MaxEnt(**settings).fit(X, y, weights))


@pytest.mark.parametrize("dtype", ["u1", "f4", "i8"])
def test_float32_products_and_a_sampled_preconditioner(dtype, monkeypatch):
    def to_host(array):
        sizes.append(array.size)
        return np.from_dlpack(array).copy()

    X, y = (np.concatenate([each] * 3) for each in load_digits(return_X_y=True))
    sizes, X = [], X.astype(dtype)
    monkeypatch.setattr(device, "to_host", to_host)
    model = MaxEnt(alpha=30).fit(moved(X), y)
    cases.assert_same_model(model, MaxEnt(alpha=30).fit(X, y))
    assert 50**2 < max(sizes) <= 65**2  # a Gram matrix is the most that leaves the device


def test_predictions_stay_on_the_device():
    X, y = cases.numbers()
    model = MaxEnt(encoder=Encoder(binarize=0.5, ignore=[3])).fit(moved(X), y)
    assert len(model.feature_names_) == 11
    for method in (model.predict, model.predict_proba, model.decision_function):
        result = method(moved(X))
        assert result.device == DEVICE
        assert_allclose(np.from_dlpack(result), method(X))
    assert model.score(moved(X), moved(y)) == model.score(X, y)
    assert evaluate(model, moved(X), moved(y)).errors == evaluate(model, X, y).errors
    names = np.array(list("abcd"))[y]
    assert_array_equal(model.fit(moved(X), names).predict(moved(X)), model.predict(X))


def test_gis_and_tuning():
    X, y = cases.numbers()
    model = MaxEnt(solver="gis", tol=0, max_iter=5, pairs="observed")
    expected = model.fit(X % 7, y).objective_
    assert model.fit(moved(X % 7), y).objective_ == pytest.approx(expected)
    model = MaxEnt(alpha="cv", alphas=[1, 1000], folds=2)
    expected = model.fit(X, y).cv_curve_.log_loss
    assert_allclose(model.fit(moved(X), y).cv_curve_.log_loss, expected, rtol=1e-5)


def test_separation_is_recognised():
    with pytest.warns(ConvergenceWarning, match="No finite optimum.*x0"):
        MaxEnt(alpha=0).fit(moved([[0.0], [1], [2], [3]]), [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        ([[0.0, 1], [1, np.nan]], {}, "row 1: column 'x1' contains NaN"),
        ([0.0, 1], {}, "rows and columns"),
        ([[0.0], [-1]], {"solver": "gis"}, "row 1: .* has -1"),
        ([[0.0], [1]], {"solver": "iis"}, "does not run on a device"),
        ([[0.0], [1]], {"encoder": Encoder(categorical="all")}, "do not apply"),
    ],
)
def test_refusals(X, settings, message):
    with pytest.raises(ValueError, match=message):
        MaxEnt(**settings).fit(moved(X), [0, 1])
