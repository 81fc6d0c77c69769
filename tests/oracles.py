"""The textbook algorithms in plain NumPy, and small problems, to judge linsep by."""

import numpy as np
import scipy.sparse
from scipy.optimize import brentq
from scipy.special import log_softmax, softmax

D8_X = np.array([[0.0]] * 4 + [[1.0]] * 4)
D8_Y = np.array([0, 0, 0, 1, 0, 1, 1, 1])
XOR_X, XOR_Y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def counts_problem(seed, n_classes, n_rows=90, n_columns=6, most=3):
    """Small whole numbers, half of them 0, with noisy labels that depend on them."""
    rng = np.random.default_rng(seed)
    X = rng.integers(1, most + 1, (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.5)
    scores = (X - X.mean(axis=0)) @ rng.normal(size=(n_columns, n_classes)) / most
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[:n_classes] = np.arange(n_classes)
    return X.astype(float), y


def in_every_layout(X):
    """The same whole numbers, in each form that a user might hold them."""
    dicts = [{f"c{at:03}": value for at, value in enumerate(row)} for row in X.tolist()]
    dense = [X, X.astype(np.float32), X.astype(np.uint8), np.asfortranarray(X), X.tolist()]
    return [*dense, scipy.sparse.csr_array(X), scipy.sparse.csc_matrix(X), dicts]


def all_scores(model, X):
    scores = X @ model.coef_.T + model.intercept_
    return np.c_[np.zeros(len(scores)), scores] if scores.shape[1] == 1 else scores


def objective(model, X, y, weights=1.0, divisors=1.0):
    logs = log_softmax(all_scores(model, X), axis=1)
    loss = -(weights * logs[np.arange(len(y)), np.searchsorted(model.classes_, y)]).sum()
    return loss + model.alpha / 2 * ((model.coef_ * divisors) ** 2).sum()


def perceptron(X, y, n_classes, pick, tie, rate, bias, max_updates):
    """Returns the rows updated on, and the weights after each, with the bias weight first."""
    X = np.c_[np.full(len(X), bias), X]
    weights = np.zeros((1 if n_classes == 2 else n_classes, X.shape[1]))
    rows, path, start = [], [], 0
    while len(rows) < max_updates:
        wrong = [row % len(X) for row in range(start, start + len(X))]
        row = next((row for row in wrong if is_wrong(weights @ X[row], y[row], tie)), None)
        if row is None:
            break
        weights = weights + rate * np.outer(direction(weights @ X[row], y[row]), X[row])
        rows.append(row)
        path.append(weights)
        start = {"next": row + 1, "same": row, "first": 0}[pick]
    return rows, path


def is_wrong(scores, label, tie):
    if len(scores) == 1:
        return (scores[0] > 0) != label if scores[0] else tie != ("negative", "positive")[label]
    return (scores >= scores[label]).sum() > 1 if tie == "mistake" else scores.argmax() != label


def direction(scores, label):
    if len(scores) == 1:
        return np.array([2.0 * label - 1])
    classes = np.arange(len(scores))
    return 1.0 * (classes == label) - (
        classes == np.where(classes == label, -np.inf, scores).argmax()
    )


def iterative_scaling(X, y, n_classes, solver, observed_only, iterations):
    """Unpenalised GIS or IIS. Returns the probabilities of the training rows."""
    X = np.c_[X, np.ones(len(X))]
    observed = X.T @ np.eye(n_classes)[y]
    pairs = observed > 0 if observed_only else np.ones(observed.shape, bool)
    totals = X @ pairs
    totals = np.full(totals.shape, totals.max()) if solver == "gis" else totals
    weights = np.zeros(observed.shape)
    for _ in range(iterations):
        P = softmax(X @ weights, axis=1)
        for j, k in np.argwhere(pairs):
            terms = P[:, k] * X[:, j], totals[:, k], observed[j, k]
            weights[j, k] += brentq(lambda d, m, t, o: m @ np.exp(d * t) - o, -9, 9, terms, 1e-14)
    return softmax(X @ weights, axis=1)
