"""Among scikit-learn's pipelines, selectors and settings."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.feature_selection import SelectFromModel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from linsep import Encoder, MaxEnt, evaluate, plot

pytestmark = pytest.mark.filterwarnings("ignore:Left out")
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "id": range(60),
        "signal": RNG.normal(size=60),
        "town": RNG.choice(["a", "b"], 60),
        "noise": RNG.normal(size=60),
    }
)
Y = (X["signal"] > 0).to_numpy()
NUMBERS = X[["noise", "signal"]]


def test_pandas_as_the_output_of_transformers():
    expected = (model := MaxEnt(alpha="cv", alphas=[1, 10])).fit(X, Y).predict_proba(X)
    with sklearn.config_context(transform_output="pandas"):
        assert (model.fit(X, Y).predict_proba(X) == expected).all()
        assert len(model.constraints(X, Y)) == 10


def test_a_selector_never_takes_features_for_columns():
    selector = SelectFromModel(MaxEnt(), max_features=1)
    assert selector.fit(NUMBERS, Y).get_feature_names_out().tolist() == ["signal"]
    with pytest.raises(ValueError, match="Encoder before the selector"):
        selector.fit(X, Y).get_support()
    assert make_pipeline(Encoder(), selector).fit(X, Y).get_feature_names_out().tolist() == [
        "signal"
    ]


def test_a_pipeline_that_ends_in_a_model():
    pipeline = make_pipeline(StandardScaler(), MaxEnt()).fit(shifted := NUMBERS + 50, Y)
    result = evaluate(pipeline, shifted, Y, training=shifted)
    assert (result.accuracy, result.duplicates) == (pytest.approx(pipeline.score(shifted, Y)), 60)
    assert (
        plot.boundary(pipeline, shifted, Y).get_title()
        == f"MaxEnt: {result.errors} of 60 rows wrong"
    )
