"""A layout that is one new file and one name in a list serves everything that takes data."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import counts_problem

from linsep import (
    AveragedPerceptron,
    Encoder,
    MaxEnt,
    MaxEntChoice,
    Pocket,
    plot,
    separability,
    trials,
)
from linsep.encoding.parts import Parts
from linsep.matrix import layouts
from linsep.matrix.blocks.disk import DiskBlocks
from linsep.matrix.jit import compiling
from linsep.matrix.layouts import converting

X, Y = counts_problem(0, 3)


@pytest.fixture
def add_layout(monkeypatch):
    def add():
        folder = str(Path(__file__).parent / "added_layout")
        monkeypatch.setattr(layouts, "__path__", [*layouts.__path__, folder])
        monkeypatch.setattr(converting, "SPECIAL_LAYOUTS", ("by_column",))
        # The cache watches only the package's own files.
        monkeypatch.setattr(compiling._CacheFiles, "save", lambda *_: None)
        return importlib.import_module("linsep.matrix.layouts.by_column")

    return add


def averaged_on_disk():
    halves = [Parts(DiskBlocks.of(np.split(each, [40])), [40, 50]) for each in (X, Y)]
    return AveragedPerceptron(random_state=0, scale="std").fit(*halves).coef_


JOBS = {
    "newton": lambda: MaxEnt(scale="std").fit(X + 1e6, Y).coef_,
    "l1 on complements": lambda: (
        MaxEnt(l1_ratio=0.5, encoder=Encoder(binarize=1, categorical="all")).fit(X, Y).coef_
    ),
    "iis": lambda: MaxEnt(solver="iis", tol=0, max_iter=5).fit(X, Y).coef_,
    "choice": lambda: MaxEntChoice().fit(X, Y, groups=np.arange(len(X)) // 3).coef_,
    "pocket": lambda: Pocket(random_state=0).fit(X, Y).coef_,
    "averaged on disk": averaged_on_disk,
    "trials": lambda: trials(Pocket(max_updates=9), X, Y, runs=3, random_state=0).coef,
    "separability": lambda: separability(X, X[:, 0] > X[:, 1]).coef,
    "picture": lambda: plot.data(X, Y).collections[0].get_offsets(),
}


@pytest.mark.parametrize("job", JOBS)
def test_an_added_layout_gives_the_same_result(job, add_layout):
    expected, module = JOBS[job](), add_layout()
    before = module.n_taken
    result = JOBS[job]()
    assert module.n_taken > before
    if job in ("pocket", "averaged on disk", "trials"):
        assert_array_equal(result, expected)
    assert_allclose(result, expected, atol=1e-6)


def test_an_error_names_the_right_row_in_an_added_layout(add_layout):
    add_layout()
    negative = X.astype(float)
    negative[7, 2] = -1
    with pytest.raises(ValueError, match=r"row 7: .*column 'x2' has -1"):
        MaxEnt(solver="gis").fit(negative, Y)
