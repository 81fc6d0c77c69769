import pickle

import numpy as np
import public_data
import pytest
from chains import dense, loss_and_gradient, tiny_sentences, weights_of
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from linsep import CRF, Encoder, MaxEnt, evaluate, evaluate_held_out, load, to_onnx

X, Y = tiny_sentences(0)


@pytest.mark.parametrize("pairs", ["all", "observed"])
@pytest.mark.parametrize("l1_ratio", [0, 0.4, 1])
def test_the_minimum_by_enumeration(pairs, l1_ratio):
    X, y = tiny_sentences(1, count=8)
    model = CRF(alpha=0.3, l1_ratio=l1_ratio, pairs=pairs).fit(X, y)
    (loss, gradient), weights = loss_and_gradient(model, X, y), weights_of(model)
    l1, l2 = 0.3 * l1_ratio, 0.3 * (1 - l1_ratio)
    assert model.converged_
    assert model.objective_ == pytest.approx(
        loss + l1 * abs(weights).sum() + l2 * weights @ weights / 2
    )
    slopes = gradient + l2 * weights + l1 * np.sign(weights)
    assert_allclose(slopes[weights != 0], 0, atol=1e-5)
    assert pairs == "observed" or (abs(slopes[weights == 0]) <= l1 + 1e-5).all()


@pytest.mark.parametrize("max_iter", [1, 2, 4])
def test_the_gap_is_never_too_small(max_iter):
    early, best = CRF(max_iter=max_iter, tol=0).fit(X, Y), CRF().fit(X, Y)
    assert early.gap_ >= 1 - best.objective_ / early.objective_


def test_observed_pairs():
    X, y = [[{"a": 1, "b": False}, {"c": "x"}]], [["P", "Q"]]
    model = CRF().fit(X, y)
    assert (model.n_weights_, CRF(pairs="all").fit(X, y).n_weights_) == (4, 10)
    assert (model.transitions_ != 0).tolist() == [[False, True], [False, False]]
    assert (model.coef_.toarray() != 0).tolist() == [[True, False, False], [False, False, True]]


def test_one_token_sentences_are_maximum_entropy():
    tokens, labels = ([each for own in part for each in own] for part in (X, Y))
    chain = CRF(pairs="all").fit([[each] for each in tokens], [[each] for each in labels])
    rows = MaxEnt(fit_intercept=False).fit(tokens, labels)
    assert chain.objective_ == pytest.approx(rows.objective_, rel=1e-9)
    assert_allclose(chain.coef_[:, chain.feature_names_.argsort()], rows.coef_, atol=1e-6)


@pytest.mark.parametrize(
    ("n_labels", "count", "l1_ratio"), [(3, 4000, 0), (3, 4000, 1), (130, 100, 0)]
)
def test_larger_problems_on_threads(n_labels, count, l1_ratio):
    X, y = tiny_sentences(2, n_labels, count, longest=9)
    X = [[token | {"own": str(hash(token["size"]) % 99)} for token in own] for own in X]
    one, two = (CRF(l1_ratio=l1_ratio, n_jobs=count).fit(X, y) for count in (1, 2))
    assert one.converged_
    assert one.objective_ == pytest.approx(two.objective_, rel=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_values_in_any_unit(unit):
    X, y = tiny_sentences(3, count=60)
    X = [[token | {"size": unit * (token["size"] + 5)} for token in own] for own in X]
    assert CRF().fit(X, y).converged_


def test_one_long_sentence():
    y = np.random.default_rng(0).integers(0, 3, 50_000).repeat(2).tolist()
    X = [["abc"[label]] if at % 2 else [] for at, label in enumerate(y)]
    model = CRF().fit([X], [y])
    assert model.converged_
    assert_allclose(model.predict_proba([X])[0].sum(axis=1), 1)
    assert model.predict_best([X], 2)[0][0][0] == model.predict([X])[0]


def test_nested_features_are_flattened():
    nested = [{"w": {"low": "a", "n": 2.5}, "tags": ["x", "y"], "up": True}, {"tags": {"y"}}]
    flat = [{"w:low": "a", "w:n": 2.5, "tags": "x", "also": "y", "up": 1}, {"also": "y"}]
    one, other = (CRF().fit([each], [[0, 1]]) for each in (nested, flat))
    assert sorted(one.feature_names_) == ["tags=x", "tags=y", "up", "w:low=a", "w:n"]
    assert one.objective_ == pytest.approx(other.objective_)


def test_words_get_standard_features_but_keep_no_lone_pair():
    X, y = [["my", "PIN", "is", "1987"], ["my", "PIN"]], [["O", "A", "O", "B"], ["O", "A"]]
    names = set(CRF().fit(X, y).feature_names_)
    assert {"word[0]=1987", "shape[0]=X", "suffix2[0]=87", "word[-1,0]=my pin"} < names
    assert "word[-1,0]=is 1987" not in names
    pairs = [[(word, "t") for word in own] for own in X]
    assert "column2[-1,0,1]= t t" in CRF().fit(pairs, y).feature_names_
    assert set(CRF(encoder=Encoder(ignore=["column2"])).fit(pairs, y).feature_names_) == names
    many = CRF().fit(X * 50, y * 50)  # so many are encoded in another way
    assert_allclose(many.predict_proba(X * 50)[0], many.predict_proba(X)[0])


def test_tuning_and_warm_starts():
    X, y = tiny_sentences(4, count=60)
    search = GridSearchCV(CRF(), {"alpha": [1, 1e4], "encoder__min_count": [1, 2]}, cv=2).fit(X, y)
    assert search.best_params_["alpha"] == 1
    assert 0.03 < CRF(alpha="cv", folds=2).fit(X, y).alpha_ < 30
    assert evaluate_held_out(CRF(), X, y, cv=3).rows == sum(map(len, y))
    model = CRF(warm_start=True).fit(X, y)
    assert model.n_iter_ > 2 * model.fit(X, y).n_iter_


@pytest.mark.parametrize("pairs", ["all", "observed"])
def test_saving(pairs, tmp_path):
    (model := CRF(pairs=pairs).fit(X, Y)).save(tmp_path / "model")
    for other in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert (dense(other.coef_) == dense(model.coef_)).all()
        assert other.predict_best(X, 2) == model.predict_best(X, 2)
        assert (other.gap_, other.get_params()) == (model.gap_, model.get_params())


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([["a"], ["b", "c"]], [[0], [1]], "sentence 1: it has 2 tokens, but 1 labels"),
        ([["a"]], [[0], [1]], "1 sentences, but y has 2"),
        (["a b", "c"], [[0, 1], [0]], "sentence 0: a sentence must be a list of tokens"),
        ([["a"], ["b"]], ["O", "B"], "y, sentence 0: a sentence must be a list of labels"),
        ([[{"a": 1}], [{"a": np.nan}]], [[0], [1]], "sentence 1: the value under 'a'"),
        ([[{"a": [1]}, {}]], [[0, 1]], "sentence 0: the value under 'a'"),
        ([[{"a": 1e200}, {}]], [[0, 1]], "'a' are too large"),
        ([["a", "b"], [{"a": 1}]], [[0, 1], [1]], "sentence 1: the model's tokens are words"),
        ([[], []], [[], []], "no tokens"),
        ([["a"]], [["O"]], "only one label"),
    ],
)
def test_bad_input(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        CRF().fit(X, y)


def test_refusals():
    with pytest.raises(ValueError, match="alpha above 0"):
        CRF(alpha=0).fit(X, Y)
    with pytest.raises(ValueError, match="knots does not apply to sentences"):
        CRF(encoder=Encoder(knots=3)).fit(X, Y)
    with pytest.raises(ValueError, match="a CRF has a label for each token"):
        to_onnx(CRF().fit(X, Y))
    with pytest.warns(ConvergenceWarning, match="CRF reached max_iter=1"):
        CRF(max_iter=1).fit(X, Y)


@pytest.mark.usefixtures("in_data")
def test_conll_2000_has_crfsuites_minimum():
    model = CRF(alpha=2).fit(*public_data.conll_templates("train.txt"))
    assert (model.n_weights_, model.converged_) == (452_738, True)
    assert model.objective_ == pytest.approx(13262.909, rel=1e-6)
    assert evaluate(model, *public_data.conll_templates("test.txt")).f1 == pytest.approx(
        0.9364, abs=3e-4
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("seed", "pairs"), [(61, "all"), (166, "observed")])
def test_next_to_no_penalty_ends_with_a_finite_objective(seed, pairs):
    rng = np.random.default_rng(seed)
    n_labels, count = rng.choice([3, 5, 9]), rng.choice([5, 20, 60])
    y = rng.integers(n_labels, size=(count, 6))
    for at in range(1, 6):
        y[:, at] = np.where(rng.random(count) < 0.8, (y[:, at - 1] + 1) % n_labels, y[:, at])
    values = rng.normal(size=(count, 6, 4)) + rng.normal(size=(n_labels, 4))[y] * rng.choice([1, 3])
    values *= 10 ** rng.uniform(-1, 4, 4)
    X = [[dict(zip("abcd", each, strict=True)) for each in own] for own in values.tolist()]
    assert (
        0
        < CRF(alpha=1e-8, pairs=pairs, max_iter=200, n_jobs=1).fit(X, y.tolist()).objective_
        < np.inf
    )


def test_huge_values_and_foreign_features_are_named():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=(40, 6)).tolist()
    X = [[{f"w{each}": 1, "stamp": 1e12 * (1 + rng.random() / 100)} for each in own] for own in y]
    with pytest.warns(UserWarning, match="'stamp' are too large"):
        model = CRF().fit(X, y)
    with pytest.warns(UserWarning, match="few of these tokens' features"):
        model.predict([[{"word": "a"}] * 200])
