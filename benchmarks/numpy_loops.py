"""The textbook algorithms as a careful user would write them in NumPy: no loop over rows."""

import numpy as np
from scipy.special import expit


def perceptron_trials(X, signs, runs):
    rng, X, counts = np.random.default_rng(0), np.c_[np.ones(len(X)), X], []
    for _ in range(runs):
        order = rng.permutation(len(X))
        rows, is_positive = X[order], signs[order] > 0
        weights, position, updates = np.zeros(X.shape[1]), 0, 0
        while len(wrong := np.flatnonzero((rows @ weights > 0) != is_positive)):
            position = wrong[wrong.searchsorted(position) % len(wrong)]
            weights += rows[position] if is_positive[position] else -rows[position]
            position, updates = position + 1, updates + 1
        counts.append(updates)
    return np.mean(counts)


def pocket(X, signs, updates, rng):
    """X has its column of ones."""
    weights, is_positive = np.zeros(X.shape[1]), signs > 0
    wrong = np.flatnonzero(is_positive)
    best, fewest = weights, len(wrong)
    for _ in range(updates):
        row = wrong[rng.integers(len(wrong))]
        weights = weights + signs[row] * X[row]
        wrong = np.flatnonzero((X @ weights > 0) != is_positive)
        if len(wrong) < fewest:
            best, fewest = weights, len(wrong)
    return best, fewest


def pocket_trials(X, signs, X_test, test_signs, updates, runs):
    rng = np.random.default_rng(0)
    X, X_test = (np.c_[np.ones(len(each)), each] for each in (X, X_test))
    bests = (pocket(X, signs, updates, rng)[0] for _ in range(runs))
    return np.mean([np.mean((X_test @ best > 0) != (test_signs > 0)) for best in bests])


def textbook_iis(images, is_zero, step_bound, iterations):
    """Returns the objective. Only "pixel is 1" is stored; "pixel is 0" follows by subtraction."""
    bits, labels = (images > 128).astype(np.float64), is_zero.astype(np.float64)

    def counts(shares):
        ones = shares @ bits
        return np.array([shares.sum() - ones, ones])

    def scores():
        lean = weights[1] - weights[0]
        return bits @ (lean[1] - lean[0]) + lean[0].sum()

    totals, observed = counts(np.ones(len(bits))), counts(labels)
    observed = np.array([totals - observed, observed])  # by label, value and pixel
    seen, weights = observed > 0, np.zeros(observed.shape)
    for _ in range(iterations):
        expected = counts(expit(scores()))
        expected = np.array([totals - expected, expected])
        weights[seen] += np.log(observed[seen] / expected[seen]) / step_bound
    return np.logaddexp(0, (1 - 2 * labels) * scores()).sum()
