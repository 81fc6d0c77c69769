"""An independent solver for MaxEnt's objective: dense Newton, with sums in extended precision.

Weights have a row for each column of A, which includes any column of ones, and a column for each
score. `l2`, `l1` and `free` have that shape too.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

WIDE = np.longdouble


class Task(NamedTuple):
    A: np.ndarray
    y: np.ndarray
    row_weights: np.ndarray
    l2: np.ndarray
    l1: np.ndarray
    free: np.ndarray

    def scores(self, W):
        return self.A.astype(WIDE) @ W

    def loss(self, scores):
        """Also the probabilities of the labels that have a score, and 1 minus those."""
        n_scores, rows = scores.shape[1], np.arange(len(scores))
        scores = np.c_[np.zeros(len(rows)), scores] if n_scores == 1 else scores
        best = scores.argmax(axis=1)
        gains = scores - scores[rows, best, None]
        odds = np.exp(np.maximum(gains, -700))
        odds[rows, best] = 0
        rest = odds.sum(axis=1)
        P = odds / (1 + rest[:, None])
        others = 1 - P
        P[rows, best], others[rows, best] = 1 / (1 + rest), rest / (1 + rest)
        loss = self.row_weights @ (np.log1p(rest) - gains[rows, self.y])
        return loss, P[:, -n_scores:], others[:, -n_scores:]

    def objective(self, W):
        W = W.astype(WIDE)
        return self.loss(self.scores(W))[0] + (self.l2 * W**2 / 2 + self.l1 * abs(W)).sum()


def minimise(task, start):
    """The best weights found, and whether the steps came to rest, as they do only at a minimum."""
    W, is_at_rest = start.astype(WIDE), False
    # With L1, a logarithmic barrier of this weight stands in for the kink at 0.
    for share in np.geomspace(1e-4, 1e-13, 7) if task.l1.any() else [0]:
        barrier = share * task.objective(W) / W.size
        for _ in range(150):
            W, gain, movement = _step(task, W, barrier)
            if is_at_rest := (gain < share / 10 if share else movement < 1e-3 and gain < 1e-13):
                break
            if not gain > 1e-17:
                break
    return min(W, start, key=task.objective), is_at_rest


def _penalty(task, W, barrier):
    """Its value, slopes and curvatures."""
    l1 = np.where(task.l1 > 0, task.l1, 1)
    width = barrier / l1 + 1e-300
    root, has_l1 = np.hypot(width, W), task.l1 > 0
    value = has_l1 * (l1 * root - barrier * np.log(width + root))
    slopes, curvatures = task.l1 * W / (width + root), has_l1 * barrier / (root * (width + root))
    return (value + task.l2 * W**2 / 2).sum(), slopes + task.l2 * W, curvatures + task.l2


def _step(task, W, barrier):
    scores, n_scores, weights = task.scores(W), W.shape[1], task.row_weights[:, None]
    loss, P, others = task.loss(scores)
    is_true = task.y[:, None] == (np.arange(n_scores) + (n_scores == 1))
    penalty, slopes, curvatures = _penalty(task, W, barrier)
    gradient = task.A.T.astype(WIDE) @ (weights * np.where(is_true, -others, P)) + slopes

    # In each class's own orthonormal basis, the Hessian's diagonal blocks are the identity.
    bases, factors = [], []
    for k in range(n_scores):
        free = task.free[:, k]
        roots = np.sqrt(weights[:, 0] * P[:, k] * others[:, k] + 1e-200).astype(float)
        ridge = np.diag(np.sqrt(curvatures[free, k].astype(float)))
        triangle = np.linalg.qr(np.r_[task.A[:, free] * roots[:, None], ridge], mode="r")
        bases.append(np.eye(len(W))[:, free] @ scipy.linalg.lapack.dtrtri(triangle)[0])
        factors.append(task.A @ bases[k] * (np.sqrt(weights) * P[:, [k]]).astype(float))
    basis, Z = scipy.linalg.block_diag(*bases), np.hstack(factors)
    is_own = scipy.linalg.block_diag(*(np.ones((each.shape[1],) * 2) for each in bases)) > 0
    hessian = np.where(is_own, np.eye(len(is_own)), -Z.T @ Z)
    pulls = (basis.T @ gradient.T.ravel()).astype(float)
    inverse, rank = scipy.linalg.pinvh(hessian, atol=1e-13, return_rank=True)
    step = -(basis.astype(WIDE) @ (inverse @ pulls)).reshape(n_scores, -1).T

    change, value = task.scores(step), loss + penalty
    movement = abs(change - change[:, :1] * (n_scores > 1))[P * others > 1e-250].max(initial=0)
    if rank < len(hessian) - task.free.all(axis=1).sum() * (n_scores > 1):
        movement = np.inf  # more directions are flat than those that move all classes alike
    for length in 0.5 ** np.arange(40):
        moved = W + length * step
        reached = task.loss(scores + length * change)[0] + _penalty(task, moved, barrier)[0]
        if reached <= value + 1e-17 * abs(value):
            return moved, -length * (gradient * step).sum() / task.objective(W), movement
    return W, 0, movement
