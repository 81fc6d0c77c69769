"""Threads, growth, memory, start-up, and how near a pass comes to the machine's limits."""

import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import maxent_jobs
import numpy as np
import peers
import public_data
from joblib import cpu_count
from sklearn.linear_model import LogisticRegression
from timing import best_time, seconds

from linsep import MaxEnt
from linsep.losses.targets import Targets
from linsep.matrix.layouts.converting import to_sparse
from linsep.matrix.layouts.dense import Dense
from linsep.optimize.instance import Instance
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.problem import Problem


def threads():
    X, y = maxent_jobs.mnist()
    one, two = (best_time(lambda n=n: MaxEnt(n_jobs=n).fit(X, y), budget=5)[0] for n in (1, 2))
    yield "MNIST on one thread and on two", f"{seconds(one)} and {seconds(two)}: {one / two:.2f}x"


def growth():
    few, many = (
        best_time(lambda data=data: MaxEnt().fit(*data))[0]
        for data in map(maxent_jobs.mnist, (6000, None))
    )
    yield "6,000 and 60,000 MNIST rows", f"{seconds(few)} and {seconds(many)}: {many / few:.1f}x"


def peak_megabytes(job, *args):
    tracemalloc.start()
    job(*args)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f} MB"


def memory():
    settings = json.loads(maxent_jobs.SETTINGS.read_text())
    images, digits = public_data.mnist()
    model = MaxEnt(scale="range").fit(images, digits)
    own = peak_megabytes(model.fit, images, digits)
    yield "Memory beyond the input: MNIST as uint8, scaled by range", own
    for name, (load, *_) in maxent_jobs.HEADLINE.items():
        X, y = load()
        own = peak_megabytes(MaxEnt().fit(X, y).fit, X, y)
        # Python can trace only scikit-learn's memory, which peaks within the first iterations.
        peer = settings[name]["peer"] if settings[name]["peer"] in peers.SOLVERS else "newton-cg"
        theirs = peak_megabytes(LogisticRegression(solver=peer, max_iter=3, tol=0).fit, X, y)
        yield f"Memory beyond the input: {name}", f"{own}; {peer} {theirs}"


def start_up():
    command = [sys.executable, "-m", "linsep", "train", "sample:digits", "--holdout", "0.2"]
    with tempfile.TemporaryDirectory() as cache:

        def run():
            subprocess.run(
                command,
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
                capture_output=True,
                check=True,
            )

        cold, warm = (best_time(run, is_warm=True, budget=0)[0] for _ in "12")
    yield (
        "The README's first job, with an empty cache and again",
        f"{seconds(cold)} and {seconds(warm)}",
    )


def hessian_product(problem):
    """A job that makes one, as the default solver does."""
    instance = Instance(problem, alpha=1.0, tol=1e-6)
    point = instance.first_point(None)
    hessian = Hessian(instance.objective, point.scores, np.float32)
    vector = point.gradient.astype(np.float32)
    return lambda: hessian.times(vector)


def passes():
    X, y = maxent_jobs.mnist()
    cores, square = cpu_count(), np.ones((3000, 3000), np.float32)
    with ThreadPoolExecutor(cores) as pool:
        bandwidth = (
            X.nbytes / best_time(lambda: list(pool.map(np.max, np.array_split(X, cores))))[0]
        )
    peak = 2 * len(square) ** 3 / best_time(lambda: square @ square)[0]
    yield (
        "The machine's limits: NumPy's `max`; float32 BLAS",
        f"{bandwidth / 1e9:.0f} GB/s; {peak / 1e9:.0f} GFLOP/s",
    )

    dense, sparse = Dense.of(X), to_sparse(Dense.of(X), cores, unit=1 / 255)
    for name, layout, n_scores in (
        ("dense", dense, 1),
        ("dense", dense, 10),
        ("sparse", sparse, 10),
    ):
        labels = (y % max(n_scores, 2)).astype(np.int32)
        targets = Targets(labels, np.ones(len(y)), max(n_scores, 2), n_scores)
        time = best_time(hessian_product(Problem(targets.likelihood(layout, cores))))[0]
        size = layout.values.nbytes + (layout.columns.nbytes if layout is sparse else 0)
        shares = size / time / bandwidth, 4 * layout.values.size * n_scores / time / peak
        yield (
            f"A Hessian product on MNIST, {name}, {max(n_scores, 2)} classes",
            f"{seconds(time)}: {shares[0]:.0%} of the bandwidth, {shares[1]:.0%} of the arithmetic",
        )


def resources(is_wanted):
    yield "What", "Measured"
    for job in (threads, growth, memory, start_up, passes):
        if is_wanted(job.__name__):
            yield from job()
