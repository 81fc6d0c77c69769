"""Default MaxEnt beside the fastest peer, each to a relative gap of 1e-6."""

import json
from pathlib import Path

import generated_data
import peers
import public_data
from peer_search import fastest_peer, objective
from sklearn.datasets import load_digits, load_iris
from timing import best_time, ratio, seconds

from linsep import MaxEnt

SETTINGS = Path(__file__).with_name("peer_settings.json")


def mnist(n_rows=None):
    images, digits = public_data.mnist()
    return images[:n_rows] / 255, digits[:n_rows]


# Each job's data, alpha, and minimum where that is known beforehand.
HEADLINE = {
    "MNIST / 255": (mnist, 1, 13927.06),
    "20 Newsgroups": (public_data.newsgroups, 1, 14444.8043),
    "Banking77": (public_data.banking77, 1, 3632.31074),
    "CoNLL-2000": (public_data.conll, 1, 19051.2631),
    "a9a": (public_data.a9a, 1, 10528.5724),
    "Adult, raw": (public_data.adult, 1, 10309.6586),
}
OTHER_DATA = {
    "Dense images": (generated_data.dense_images, 1, None),
    "Images, 40 classes": (generated_data.forty_classes, 1, None),
    "Large sparse": (generated_data.large_sparse, 1, None),
    "Wide and short": (generated_data.wide_and_short, 1, None),
    "Tall and narrow": (generated_data.tall_and_narrow, 1, None),
    "Correlated columns": (generated_data.correlated, 1, None),
    "Badly scaled columns": (generated_data.badly_scaled, 1, None),
    "Rare classes": (generated_data.rare_classes, 1, None),
    "10,000 digits, alpha 1e-3": (lambda: mnist(10_000), 1e-3, None),
    "10,000 digits, alpha 1e3": (lambda: mnist(10_000), 1e3, None),
    "a9a, alpha 1e-3": (public_data.a9a, 1e-3, None),
    "Banking77, alpha 1e3": (public_data.banking77, 1e3, None),
    "8 x 8 digits, raw": (lambda: load_digits(return_X_y=True), 1, None),
    "Iris": (lambda: load_iris(return_X_y=True), 1, None),
    "Embeddings, alpha 0.01": (public_data.embeddings, 0.01, 999.2829),
    "1,000 classes, alpha 0.1": (generated_data.thousand_classes, 0.1, None),
    "L1, a9a": (public_data.a9a, 1, None, True),
    "L1, 20 Newsgroups, alpha 0.1": (public_data.computer_posts, 0.1, 935.1499, True),
}


def _load(load, alpha, minimum, is_l1=False):
    X, y = load()
    if minimum is None:  # a peer that got lower would show a negative gap
        tight = MaxEnt(alpha=alpha, l1_ratio=int(is_l1), tol=1e-9).fit(X, y)
        minimum = objective(X, y, alpha, tight.coef_, tight.intercept_, is_l1)
    return X, y, alpha, minimum, is_l1


def search(table, word):
    for name, job in {"maxent": HEADLINE, "other-data": OTHER_DATA}.get(table, {}).items():
        if word.lower() in name.lower():
            found = {name: fastest_peer(*_load(*job))}
            SETTINGS.write_text(
                json.dumps(json.loads(SETTINGS.read_text()) | found, indent=1) + "\n"
            )


def headline(is_wanted):
    yield (
        "Job",
        "linsep",
        "Its gap",
        "Fastest peer",
        "Its time",
        "Its gap",
        "Ratio",
        "Peers' defaults",
    )
    for name, job in HEADLINE.items():
        if is_wanted(name):
            problem = _load(*job)
            yield name, *_race(name, *problem), _defaults(*problem)


def other_data(is_wanted):
    yield "Job", "Shape", "linsep", "Its gap", "Fastest peer", "Its time", "Its gap", "Ratio"
    for name, job in OTHER_DATA.items():
        if is_wanted(name):
            X, y, *rest = _load(*job)
            yield (
                name,
                f"{X.shape[0]:,} x {X.shape[1]:,}, {len(set(y))} classes",
                *_race(name, X, y, *rest),
            )


def _race(name, X, y, alpha, minimum, is_l1):
    own, model = best_time(lambda: MaxEnt(alpha=alpha, l1_ratio=int(is_l1)).fit(X, y))
    own_gap = objective(X, y, alpha, model.coef_, model.intercept_, is_l1) / minimum - 1
    setting = json.loads(SETTINGS.read_text())[name]
    fit = peers.PEERS[setting["peer"]]
    # A peer that takes many seconds gains nothing from a warming run.
    theirs, weights = best_time(lambda: fit(X, y, alpha, setting["tol"], is_l1), is_warm=own > 0.1)
    gap = objective(X, y, alpha, *weights, is_l1) / minimum - 1
    peer = f"{setting['peer']}, tol {setting['tol']:g}"
    return seconds(own), f"{own_gap:.0e}", peer, seconds(theirs), f"{gap:.0e}", ratio(theirs, own)


def _defaults(X, y, alpha, minimum, _):
    reached = []
    for name in ("lbfgs", "LIBLINEAR", "glum"):
        if name in peers.suitable(X, y):
            time, weights = best_time(
                lambda name=name: peers.PEERS[name](X, y, alpha, None), True, 1
            )
            gap = objective(X, y, alpha, *weights) / minimum - 1
            reached.append(f"{name.replace('lbfgs', 'scikit-learn')} {gap:.0e} in {seconds(time)}")
    return "; ".join(reached)
