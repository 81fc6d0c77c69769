from types import SimpleNamespace

import numpy as np
import public_data
import pytest
from chains import all_paths, counts_of, rows_of, tiny_sentences, weights_of
from numpy.testing import assert_allclose

from linsep import SequencePerceptron, evaluate, load


@pytest.mark.parametrize("pairs", ["all", "observed"])
def test_against_a_plain_loop(pairs):
    X, y = tiny_sentences(5)
    model = SequencePerceptron(epochs=3, shuffle="never", pairs=pairs).fit(X, y)
    weights, history, size = 0 * weights_of(model), [], np.prod(model.coef_.shape)
    plain = SimpleNamespace(classes_=model.classes_, feature_names_=model.feature_names_)
    plain.coef_, plain.transitions_ = weights[:size].reshape(3, -1), weights[size:].reshape(3, 3)
    pairs_of = [(rows_of(model, own), own, path) for own, path in zip(X, y, strict=True) if own]
    is_free = (
        sum(counts_of(model, abs(rows), path) for rows, _, path in pairs_of) + (pairs == "all") > 0
    )
    for rows, sentence, true in pairs_of * 3:
        paths = all_paths(plain, sentence)
        best = min(paths, key=lambda path, paths=paths: (-round(paths[path], 9), path[::-1]))
        weights += is_free * (counts_of(model, rows, true) - counts_of(model, rows, best))
        history.append(weights.copy())
    assert_allclose(weights_of(model), np.mean(history, axis=0), atol=1e-12)


def test_a_seed_fixes_the_model_and_it_saves(tmp_path):
    X, y = tiny_sentences(0)
    one, same, other = (SequencePerceptron(random_state=seed).fit(X, y) for seed in (0, 0, 1))
    assert weights_of(one).tolist() == weights_of(same).tolist() != weights_of(other).tolist()
    one.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.predict_best(X, 2), loaded.n_updates_) == (
        one.predict_best(X, 2),
        one.n_updates_,
    )


@pytest.mark.usefixtures("in_data")
def test_conll_2000():
    model = SequencePerceptron(random_state=0).fit(*public_data.conll_templates("train.txt"))
    assert evaluate(model, *public_data.conll_templates("test.txt")).f1 > 0.933
