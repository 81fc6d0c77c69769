import numpy as np
import pytest
from chains import all_paths, probabilities, tiny_sentences
from numpy.testing import assert_allclose

from linsep import CRF, SequencePerceptron, plot
from linsep.model import tagger

X, Y = tiny_sentences(0)


def allowed_paths(model, sentence, allowed):
    return {
        path: score
        for path, score in all_paths(model, sentence).items()
        if all(own is None or label in own for label, own in zip(path, allowed, strict=True))
    }


@pytest.mark.parametrize("size", [1, 50, 1e4])
@pytest.mark.parametrize("is_limited", [False, True])
def test_decoding_against_enumeration(size, is_limited, monkeypatch):
    monkeypatch.setattr(tagger, "_SCORES_AT_ONCE", 20)
    model = CRF().fit(X, Y)
    model.coef_, model.transitions_ = model.coef_ * size, model.transitions_ * size
    others = [[token | {"new": "feature"} for token in own] for own in X]
    limits = [
        [None, {0, 2}, {1}, None][: len(own)] if is_limited else [None] * len(own) for own in X
    ]
    found = (
        model.predict(others, limits),
        model.predict_best(others, 7, limits),
        model.predict_proba(others, limits),
    )
    for sentence, own, best, ranked, marginals in zip(X, limits, *found, strict=True):
        shares = probabilities(paths := allowed_paths(model, sentence, own))
        order = sorted(paths, key=paths.get, reverse=True)[:7]
        assert [tuple(path) for path, _ in ranked] == order
        assert tuple(best) == order[0]
        assert_allclose([share for _, share in ranked], [shares[path] for path in order], atol=1e-9)
        expected = sum(share * np.eye(3)[list(path)] for path, share in shares.items())
        assert_allclose(marginals, expected, atol=1e-9)


def test_the_perceptron_ranks_by_score():
    model = SequencePerceptron(random_state=0).fit(X, Y)
    expected = sorted(all_paths(model, X[-1]).values(), reverse=True)
    assert_allclose([score for _, score in model.predict_best(X[-1:], 100)[0]], expected)


def test_nothing_to_tag():
    model = CRF().fit(X, Y)
    assert (model.predict([]), model.predict([[], []])) == ([], [[], []])
    assert (model.predict_best([[]], 3), model.predict_proba([[]])[0].shape) == (
        [[([], 1)]],
        (0, 3),
    )


@pytest.mark.parametrize(
    ("allowed", "cause"),
    [
        ([[None, set()]], "sentence 0: token 1 allows no label"),
        ([[None, {7}]], "token 1 allows 7"),
        ([[None]], "each of the 2 tokens"),
        ([], "allowed has 0"),
    ],
)
def test_bad_limits(allowed, cause):
    with pytest.raises(ValueError, match=cause):
        CRF().fit(X, Y).predict([[{}, {}]], allowed)


@pytest.mark.parametrize("pairs", ["all", "observed"])
def test_explanations(pairs):
    model = CRF(pairs=pairs).fit(X, Y)
    table = model.explain(X[-1:], top=1)
    assert table["contribution"].sum() == pytest.approx(max(all_paths(model, X[-1]).values()))
    assert table.filter(feature="(remainder)")["prediction"].to_list() == model.predict(X[-1:])[0]
    after, label = divmod(model.transitions_.argmax(), 3)
    own = model.explain().filter(feature=f"(after {after})", **{"class": label})
    assert own["weight"].item() == model.transitions_.max()
    assert (plot.transitions(model).images[0].get_array() == model.transitions_).all()
