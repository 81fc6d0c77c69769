"""Tiny tagging problems, and a CRF by enumeration."""

import itertools

import numpy as np
from scipy.special import logsumexp


def tiny_sentences(seed, n_labels=3, count=12, longest=4):
    rng = np.random.default_rng(seed)
    y = [rng.integers(0, n_labels, rng.integers(0, longest + 1)).tolist() for _ in range(count)]
    y.append(list(range(n_labels))[:longest])
    X = [
        [
            {"word": "abcde"[(label + rng.integers(3)) % 5], "size": rng.normal() + label}
            for label in own
        ]
        for own in y
    ]
    return X, y


def rows_of(model, sentence):
    names = model.feature_names_.tolist()
    rows = np.zeros((len(sentence), len(names)))
    for row, token in zip(rows, sentence, strict=True):
        for key, value in token.items():
            name, value = (f"{key}={value}", 1) if isinstance(value, str) else (key, value)
            if name in names:
                row[names.index(name)] = value
    return rows


def dense(coef):
    return coef.toarray() if hasattr(coef, "toarray") else coef


def all_paths(model, sentence):
    """Each path, as places in `classes_`, with its score."""
    scores = rows_of(model, sentence) @ dense(model.coef_).T
    return {
        path: sum(scores[at, label] for at, label in enumerate(path))
        + sum(model.transitions_[pair] for pair in itertools.pairwise(path))
        for path in itertools.product(range(len(model.classes_)), repeat=len(sentence))
    }


def probabilities(paths):
    total = logsumexp(list(paths.values()))
    return {path: np.exp(score - total) for path, score in paths.items()}


def counts_of(model, rows, path):
    """Of the features and then the transitions, by label."""
    states, steps = np.zeros((len(model.classes_), rows.shape[1])), 0 * model.transitions_
    np.add.at(states, list(path), rows)
    for pair in itertools.pairwise(path):
        steps[pair] += 1
    return np.append(states, steps)


def loss_and_gradient(model, X, y):
    loss, gradient = 0, 0
    for sentence, labels in zip(X, y, strict=True):
        rows, shares = rows_of(model, sentence), probabilities(all_paths(model, sentence))
        true = tuple(model.classes_.tolist().index(label) for label in labels)
        loss -= np.log(shares[true])
        gradient += sum(share * counts_of(model, rows, path) for path, share in shares.items())
        gradient -= counts_of(model, rows, true)
    return loss, gradient


def weights_of(model):
    return np.append(dense(model.coef_), model.transitions_)
