"""Finds each peer's loosest tolerance that reaches the gap, and stops those that fall behind."""

import multiprocessing
import time
import warnings

import numpy as np
import peers
from scipy.special import log_softmax

GAP = 1e-6
_LONGEST_FIT = 600


def objective(X, y, alpha, coef, intercept, is_l1=False):
    coef = coef.astype(np.float64)
    scores = X @ coef.T + intercept
    scores = np.c_[np.zeros(len(scores)), scores] if len(coef) == 1 else scores
    labels = np.unique(y, return_inverse=True)[1]
    penalty = abs(coef).sum() if is_l1 else (coef**2).sum() / 2
    return alpha * penalty - log_softmax(scores, axis=1)[np.arange(len(y)), labels].sum()


def _serve(pipe, name, X, y, alpha, is_l1):
    warnings.simplefilter("ignore")
    rows = np.concatenate([np.flatnonzero(y == label)[:3] for label in np.unique(y)])
    peers.PEERS[name](X[rows][:, :50], y[rows], alpha, 0.1, is_l1)
    pipe.send("ready")
    while True:
        tol = pipe.recv()
        started = time.perf_counter()
        weights = peers.PEERS[name](X, y, alpha, tol, is_l1)
        pipe.send(time.perf_counter() - started)
        pipe.send(objective(X, y, alpha, *weights, is_l1))


def loosest_tolerance(name, X, y, alpha, minimum, is_l1, limit):
    """The tolerance, in half decades, and its time; or None if the peer needs over `limit`."""
    pipe, other_end = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=_serve, args=(other_end, name, X, y, alpha, is_l1)
    )
    process.start()
    other_end.close()
    try:
        pipe.recv()
        best, failed, level = None, 1, 6  # the tolerance is 10 ** (-level / 2)
        while level <= 30 and level > failed:
            pipe.send(tol := float(f"{10 ** (-level / 2):.1e}"))
            if not pipe.poll(limit):
                break
            elapsed, gap = pipe.recv(), pipe.recv() / minimum - 1
            if gap <= GAP:
                best, level = (tol, elapsed), level - 1
            elif best is not None:
                break
            elif elapsed * np.log(GAP) / np.log(min(gap, 0.1)) > 2 * limit:
                break  # at this rate it cannot catch up
            else:  # the gap falls roughly as the tolerance squared
                failed, level = level, level + int(np.clip(np.log10(gap / GAP) - 0.5, 1, 4))
        return best
    except EOFError:  # the peer could not fit this problem
        return None
    finally:
        process.kill()
        process.join()


def fastest_peer(X, y, alpha, minimum, is_l1=False):
    best, limit = None, _LONGEST_FIT
    for name in peers.suitable(X, y, is_l1):
        found = loosest_tolerance(name, X, y, alpha, minimum, is_l1, 1.1 * limit + 0.05)
        if found is not None and found[1] < limit:
            best, limit = {"peer": name, "tol": found[0]}, found[1]
    return best
