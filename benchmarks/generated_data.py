"""Problems of other shapes than the headline ones, to show that the gains carry over."""

import numpy as np
import public_data
import scipy.ndimage
import scipy.sparse


def _labels(scores, rng, sharpness=2.0, priors=0.0):
    scores = (scores - scores.mean(axis=0)) / scores.std() * sharpness + priors
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def dense_images(n_rows=20_000):
    """Digits blurred onto a cloudy background, so that no pixel is 0."""
    rng = np.random.default_rng(0)
    images, digits = (part[:n_rows] for part in public_data.mnist())
    blurred = scipy.ndimage.gaussian_filter(images.reshape(-1, 28, 28) / 255, (0, 1, 1))
    clouds = scipy.ndimage.gaussian_filter(rng.random(blurred.shape), (0, 0.7, 0.7))
    return (0.6 * blurred + 0.4 * clouds).reshape(n_rows, -1), digits


def forty_classes(n_rows=20_000):
    """Each digit in four rotations, as 40 classes."""
    images, digits = (part[:n_rows] for part in public_data.mnist())
    turns = np.arange(n_rows) % 4
    turned = [
        np.rot90(image.reshape(28, 28), turn) for image, turn in zip(images, turns, strict=True)
    ]
    return np.reshape(turned, (n_rows, -1)) / 255, digits * 4 + turns


def wide_and_short():
    """300 rows of 20,000 columns that share a few factors, as gene expression does."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(300, 12))
    X = factors @ rng.normal(size=(12, 20_000)) / 4 + rng.normal(size=(300, 20_000))
    return X, _labels(factors[:, :4], rng)


def tall_and_narrow(n_rows=1_000_000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20))
    return X, _labels(X @ rng.normal(size=(20, 2)), rng)


def correlated():
    """Neighbouring columns correlate at 0.999."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 200)) * (1 - 0.999**2) ** 0.5
    X[:, 0] = rng.normal(size=len(X))
    for column in range(1, X.shape[1]):
        X[:, column] += 0.999 * X[:, column - 1]
    return X, _labels(X @ rng.normal(size=(200, 5)), rng)


def badly_scaled():
    """Units from 1e-3 to 1e3, with means of up to ten deviations."""
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(30_000, 100))
    X = (plain + rng.uniform(0, 10, 100)) * np.geomspace(1e-3, 1e3, 100)
    return X, _labels(plain @ rng.normal(size=(100, 4)), rng)


def rare_classes():
    """20 classes, whose sizes fall from many thousands of rows to a few."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 60))
    return X, _labels(X @ rng.normal(size=(60, 20)), rng, priors=-0.6 * np.arange(20))


def large_sparse(n_classes=2):
    """100,000 rows of 40 words, drawn from 200,000 by Zipf's law."""
    rng = np.random.default_rng(0)
    words = (200_000 ** rng.random((100_000, 40))).astype(int) - 1
    parts = np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 40)
    X = scipy.sparse.csr_matrix(parts, (100_000, 200_000))
    X.sum_duplicates()
    X = public_data.with_32_bit_indices(X)
    return X, _labels(X @ rng.normal(size=(200_000, n_classes)), rng, sharpness=3)


def thousand_classes(n_rows=50_000):
    """Unit vectors around a centre for each class, as embeddings are."""
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(1000, 512)).astype(np.float32), rng.integers(0, 1000, n_rows)
    X = 0.2 * centres[y] + rng.normal(size=(n_rows, 512)).astype(np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True), y
