import dataclasses
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import XOR_X, XOR_Y
from scipy.optimize import linprog
from sklearn.svm import SVC

from linsep import Perceptron, pairwise_separability, separability
from linsep.separable import active_set, hinge, verdict


def by_linear_programming(X, y):
    signed = np.c_[X, np.ones(len(X))] * np.where(y, 1, -1)[:, None]
    return (
        linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(X)), bounds=(None, None)).status
        == 0
    )


def small_problem(seed):
    """Points on a coarse grid, so that many coincide, touch a boundary or are collinear."""
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.integers(2, 25), rng.integers(1, 7)
    X = (
        rng.integers(-2, 3, (n_rows, n_columns))
        if seed % 3
        else rng.normal(size=(n_rows, n_columns))
    )
    if seed % 4 == 0:
        X = np.c_[X, X[:, 0], np.full(n_rows, 3), X.sum(axis=1).round()]
    y = X @ rng.integers(-2, 3, X.shape[1]) + rng.normal(size=n_rows) * 0.4 > 0
    y[0] = not y[1]
    return X.astype(float), y


def assert_proof(result, X, y):
    """Check the proof without linsep: a separator in exact arithmetic."""
    assert result.verify(X, y)
    if result.separable:
        for row, label in zip(X.tolist(), y, strict=True):
            terms = (Fraction(x) * Fraction(w) for x, w in zip(row, result.coef, strict=True))
            score = sum(terms) + Fraction(result.intercept)
            assert (score if label else -score) >= result.margin > 0
    else:
        weights, shifted = result.witness, X - X[0]
        assert (weights >= 0).all()
        assert_allclose([weights[y].sum(), weights[~y].sum()], 1)
        assert (abs((weights * np.where(y, 1, -1)) @ shifted) <= 1e-12 * np.ptp(X, axis=0)).all()


@pytest.mark.parametrize("method", ["exact", "hinge"])
def test_against_linear_programming(monkeypatch, method):
    if method == "hinge":
        monkeypatch.setattr(verdict, "_NARROW", 0)
    verdicts = []
    for seed in range(300 if method == "exact" else 80):
        X, y = small_problem(seed)
        result = separability(scipy.sparse.csr_array(X) if seed % 2 else X, y)
        assert result.separable == by_linear_programming(X, y), seed
        assert_proof(result, X, y)
        verdicts.append(result.separable)
    assert 0.2 < np.mean(verdicts) < 0.8


def test_units_do_not_change_the_verdict():
    for seed in range(1, 200, 3):
        X, y = small_problem(seed)
        rng = np.random.default_rng(seed)
        moved = (X + rng.choice([0, 1e4, 1.7e9], X.shape[1])) * 2.0 ** rng.integers(
            -30, 30, X.shape[1]
        )
        result = separability(moved, y)
        assert result.separable == separability(X, y).separable, seed
        assert_proof(result, moved, y)


@pytest.mark.parametrize("gap", [1e-6, 1e-10, 1e-13])
def test_a_thin_margin_is_not_taken_for_rounding(gap):
    assert separability([[-5], [1], [1 + gap], [9]], [0, 0, 1, 1]).separable is True
    # A witness of the thinnest overlap needs a weight near 1e-14, so "undecided" is allowed there.
    allowed = (False,) if gap > 1e-12 else (False, None)
    assert separability([[-5], [1], [1 - gap], [9]], [0, 0, 1, 1]).separable in allowed


def test_the_margin_is_the_widest_and_the_bound_holds():
    X = np.random.default_rng(0).normal(size=(300, 3)) * [1, 5, 0.3]
    X = X[abs(X.sum(axis=1) - 1) > 0.3]
    y = X.sum(axis=1) > 1
    result, peer = separability(X, y), SVC(kernel="linear", C=1e8, tol=1e-9).fit(X, y)
    assert_allclose(result.margin, 1 / np.linalg.norm(peer.coef_), rtol=1e-3)
    assert Perceptron().fit(X, y).n_updates_ <= result.mistake_bound


def test_verify_refuses_a_false_proof():
    assert not separability(XOR_X, [0, 0, 0, 1]).verify(XOR_X, XOR_Y)
    witness = separability(XOR_X, XOR_Y)
    assert not witness.verify(XOR_X, [0, 0, 1, 1])
    assert not dataclasses.replace(witness, witness=np.zeros(4)).verify(XOR_X, XOR_Y)


def test_no_proof_is_said_plainly(monkeypatch):
    monkeypatch.setattr(active_set, "solve", lambda *args, **kwargs: None)
    monkeypatch.setattr(hinge, "solve", lambda *args: (None, None))
    result = separability(XOR_X, XOR_Y)
    assert (result.separable, result.verify(XOR_X, XOR_Y)) == (None, False)


def test_wide_sparse_data():
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((800, 20_000), density=0.001, rng=rng, format="csr")
    y = np.arange(800) % 2
    assert separability(X, y).separable
    X, y = scipy.sparse.vstack([X, (X[[0]] + X[[2]]) / 2]), np.append(y, 1)
    assert np.flatnonzero(separability(X, y).witness).tolist() == [0, 2, 800]


def test_more_than_two_classes():
    with pytest.raises(ValueError, match="pairwise_separability"):
        separability([[0], [1], [2]], [0, 1, 2])


def test_the_known_verdicts(data):
    assert separability(*data.homework("hw1_15_train")).separable is True
    assert separability(*data.sonar()).separable is True
    assert separability(*data.homework("hw1_18_train")).separable is False
    assert separability(XOR_X, XOR_Y).separable is False


def test_mnist_pairs(data):
    results = pairwise_separability(*data.mnist())
    apart = [pair for pair, result in results.items() if not result]
    assert len(results) == 45
    assert apart == [(2, 3), (2, 8), (3, 5), (3, 8), (4, 9), (5, 8), (7, 9)]
    assert results[3, 5].verify(*data.mnist())
    assert results[0, 1].verify(*data.mnist())
