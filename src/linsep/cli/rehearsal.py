"""Small jobs of the usual kinds, which between them use the kernels that real ones need."""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from linsep import alerts
from linsep.estimators.averaged import AveragedPerceptron
from linsep.estimators.crf import CRF
from linsep.estimators.maxent import MaxEnt
from linsep.estimators.perceptron import Perceptron, Pocket
from linsep.estimators.sequence_perceptron import SequencePerceptron
from linsep.experiments.target import RandomTarget
from linsep.experiments.trials import trials
from linsep.io.reading import read

# Kernels have a form for each width of their vectors. These counts give the narrower ones.
_CLASS_COUNTS = (2, 3, 7, 10, 15, 20)


def rehearsals() -> list[tuple[str, Callable[[], object]]]:
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(3000, 200))
    words = rng.integers(0, 2000, (3000, 12)).astype(str)
    inputs = {
        "a small table": _table(numbers[:60, :3], words[:60]),
        "a few numbers": numbers[:60, :3],
        "numbers": numbers,
        "images": ((numbers > 1) * rng.integers(0, 256, numbers.shape)).astype(np.uint8),
        "texts": [" ".join(row) for row in words],
        "tokens": [set(row) for row in words.tolist()],
    }
    jobs: list[tuple[str, Callable[[], object]]] = []
    for name, X in inputs.items():
        fits: list[tuple[Any, int]] = [(MaxEnt(scale="std"), count) for count in _CLASS_COUNTS]
        for model in MaxEnt(l1_ratio=1), AveragedPerceptron(epochs=1), Pocket(max_updates=5):
            fits += [(model, 2), (model, 10)]
        jobs += [(name, functools.partial(_fit, model, X, count)) for model, count in fits]
    for kind in (Perceptron, Pocket):
        learner = kind(pick="random", max_updates=20)
        jobs.append(("trials", functools.partial(_try, learner, numbers[:20, :3])))
    for count in (7, 10, 20, 22, 44):
        for tagger in CRF(max_iter=25), SequencePerceptron(epochs=1):
            jobs.append(("sentences", functools.partial(_tag, tagger, words[:400].tolist(), count)))
    return jobs


def _table(numbers: Any, words: Any) -> Any:
    rows = (
        f"{a:.3f},{at % 7},town {word[0]},{at % 2}\n"
        for at, (a, word) in enumerate(zip(numbers[:, 0], words[:, 0], strict=True))
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "table.csv").write_text("".join(["size,count,town,label\n", *rows]))
        return read(path, format="table")[0]


def _fit(model: Any, X: Any, n_classes: int) -> None:
    with alerts.collecting():
        model.fit(X, np.arange(len(X)) % n_classes).predict(X)


def _tag(model: Any, X: Any, n_labels: int) -> None:
    with alerts.collecting():
        model.fit(X, [[int(word) % n_labels for word in own] for own in X]).predict(X)


def _try(model: Any, X: Any) -> None:
    with alerts.collecting():
        model.fit(X, y := X[:, 0] > 0)
        trials(model, X, y, runs=2, test=(X, y))
        trials(model, RandomTarget(5), runs=2)
