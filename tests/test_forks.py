import os
import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, sys
import polars as pl
{}

def work(path):
    from linsep import MaxEnt, read
    try:
        X, y = read(path)
    except ValueError as error:
        return error.place.line
    return MaxEnt().fit(X, y).score(X, y) + MaxEnt().fit(X[:, :2], y).score(X[:, :2], y)

pl.read_csv(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(work, sys.argv[1:]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.parametrize("first", ["import linsep", ""])
def test_reading_and_fitting_in_a_forked_worker(write, first):
    text = "a,b,town,kind,y\n" + "".join(
        f"{at % 2},1.5,t{at % 9},k{at % 2},{at % 2}\n" for at in range(6000)
    )
    paths = write(text), write(text + "1,2\n", "ragged")
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT.format(first), *paths], timeout=200
    )
    assert output.strip() == b"[2.0, 6002]"
