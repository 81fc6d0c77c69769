"""linsep among a program's own threads."""

import csv
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracles import counts_problem

from linsep import MaxEnt, Perceptron, RandomTarget, read, trials

AFTER_THE_MAIN_THREAD = """
import threading
import numpy as np
from linsep import MaxEnt

def fit():
    threading.main_thread().join()
    X = np.random.default_rng(0).normal(size=(40_000, 60))
    print(MaxEnt(n_jobs=2).fit(X, X[:, 0] > 0).converged_)

threading.Thread(target=fit).start()
"""


def test_a_fit_in_a_thread_that_outlives_the_main_one():
    assert subprocess.check_output([sys.executable, "-c", AFTER_THE_MAIN_THREAD]).strip() == b"True"


@pytest.mark.parametrize(
    "job",
    [
        lambda X, y: MaxEnt(alpha="cv").fit(X, y),
        lambda X, y: trials(Perceptron(max_updates=3, shuffle="once"), X, y, runs=3),
        lambda X, y: trials(MaxEnt(max_iter=1), RandomTarget(50), runs=3),
    ],
    ids=["tuning", "perceptron trials", "maxent trials"],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_jobs_at_once_leave_the_warning_filters_alone(job):
    X, y = counts_problem(0, 2)
    job(X, y)  # some libraries add filters as they are imported
    before = list(warnings.filters)
    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(job, X, y) for _ in range(6)]
        while not futures[-1].done():
            assert warnings.filters == before
    assert all(future.result() is not None for future in futures)
    assert warnings.filters == before


def test_fits_at_once_give_what_each_gives_alone():
    problems = [counts_problem(seed, 3, n_rows=3000, n_columns=30) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda problem: MaxEnt().fit(*problem), problems))
    for model, problem in zip(models, problems, strict=True):
        assert np.array_equal(model.coef_, MaxEnt().fit(*problem).coef_)


def test_a_long_cell_leaves_the_csv_limit_alone(write):
    csv.field_size_limit(limit := 2**17)  # the default, which importing SciPy's ARFF reader raises
    X, _ = read(write(f'text,label\n"{"a, " * limit}b",yes\nc d,no\ne f,no\ng,yes\n', "long.csv"))
    assert len(X["text"][0]) > limit == csv.field_size_limit()
