import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import counts_problem

from linsep import AveragedPerceptron, Encoder, MaxEnt, Pocket


def test_features_are_ranked_whatever_their_units():
    X, y = counts_problem(0, 2)
    units = np.geomspace(1e-3, 1e3, 6)
    plain, scaled = (
        MaxEnt(scale="std").fit(each, y).explain(top=2) for each in (X, X * units + 1e4)
    )
    assert plain["feature"].to_list() == scaled["feature"].to_list()
    assert_allclose(plain["strength"], scaled["strength"], rtol=1e-6)
    assert ((plain["weight"] > 0) == (plain["class"] == 1)).all()


@pytest.mark.parametrize(
    "model",
    [
        MaxEnt(),
        Pocket(),
        AveragedPerceptron(),
        MaxEnt(encoder=Encoder(binarize=1, categorical="all")),
    ],
)
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_contributions_add_up_to_the_score(model, layout, n_classes):
    X, y = counts_problem(0, n_classes)
    features = scipy.sparse.csr_array(model.fit(layout(X), y).encoder_.transform(X)).toarray()
    assert_allclose(
        [model.feature_mean_, model.feature_std_], [features.mean(0), features.std(0)], atol=1e-12
    )
    table, scores = model.explain(layout(X[:9]), top=2), model.decision_function(X)
    for row in range(9):
        own = table.filter(table["row"] == row)
        label = own["class"][0] if n_classes > 2 else 0
        parts = model.coef_[label] * (features[row] - features.mean(axis=0))
        assert_allclose(own["contribution"].sum(), np.atleast_1d(scores[row])[label], atol=1e-9)
        assert_allclose(own["contribution"][:2].abs(), np.sort(abs(parts))[:-3:-1])
