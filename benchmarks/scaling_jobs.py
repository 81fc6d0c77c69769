"""Data on disk and on a cluster, beside the same data in memory."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import generated_data
import maxent_jobs
import numpy as np
import polars as pl
import psutil
from distributed import Client, LocalCluster, wait
from peer_search import objective
from resource_jobs import hessian_product
from timing import best_time, ratio, seconds

from linsep import MaxEnt, read
from linsep.estimators.data.likelihoods import training_data

N_FILES, ROWS_PER_FILE, N_COLUMNS, N_CLASSES = 22, 250_000, 100, 5
N_ROWS = N_FILES * ROWS_PER_FILE


def write_files(folder):
    rng = np.random.default_rng(0)
    mixing = np.eye(N_COLUMNS) + rng.normal(size=(N_COLUMNS, N_COLUMNS)) / 20
    truth = rng.normal(size=(N_COLUMNS, N_CLASSES)) / 5
    for number in range(N_FILES):
        X = rng.normal(size=(ROWS_PER_FILE, N_COLUMNS)) @ mixing
        y = (X @ truth + rng.gumbel(size=(len(X), N_CLASSES))).argmax(axis=1)
        frame = pl.DataFrame(X).with_columns(label=y)
        frame.write_parquet(
            folder / f"{number}.parquet", compression="uncompressed", row_group_size=20_000
        )


def run_watched(*words):
    """A command's JSON, its time, and the peak of its memory that is not a mapped file."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "linsep", *words, "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.01)
        return json.load(process.stdout), time.perf_counter() - started, peak


def product_job(X, y):
    model, training = MaxEnt(), training_data(X, y, None, None, None, None)
    return hessian_product(model._problem(training, model._class_weights(training)))


def on_disk():
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        pattern, size = str(Path(folder) / "*.parquet"), 8 * N_ROWS * N_COLUMNS
        data = f"{N_ROWS:,} x {N_COLUMNS}, {N_CLASSES} classes, {size / 1e9:.1f} GB of Parquet"
        for name, options in (
            ("MaxEnt", []),
            ("3 averaged epochs", ["--model=averaged", "--epochs=3"]),
        ):
            result, elapsed, peak = run_watched("train", pattern, "--memory=1GB", *options)
            yield (
                f"{name}, `--memory 1GB`: {data}",
                f"{seconds(elapsed)}, of which the fit {seconds(result['seconds'])}; "
                f"{peak / 1e9:.2f} GB of private memory",
            )
            data = "the same"
        measures = {}
        for place, memory in (("on disk", "1GB"), ("in memory", None)):
            X, y = read(pattern, memory=memory)
            X = X if memory else X.to_numpy(order="c")
            model = MaxEnt().fit(X, y)
            iteration = model.history_.seconds[-1] / model.n_iter_
            measures[place] = best_time(product_job(X, y))[0], iteration, model.objective_
    disk, memory = measures.values()
    for at, name in enumerate(("A Hessian product", "An iteration")):
        yield (
            f"{name} there, on disk and in memory",
            f"{seconds(disk[at])} and {seconds(memory[at])}: {disk[at] / memory[at]:.2f}x",
        )
    yield "The two objectives differ by", f"{abs(disk[2] / memory[2] - 1):.0e}"


@contextlib.contextmanager
def two_workers(threads=1):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    sizes = {"n_workers": 2, "threads_per_worker": threads}
    with (
        LocalCluster(
            host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet, **sizes
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def halved(client, *arrays):
    """Each array with one half on each worker."""
    lazy = [da.from_array(each, (-(-len(each) // 2), *each.shape[1:])) for each in arrays]
    workers = sorted(client.nthreads())
    halves = [
        client.persist([each.blocks[at] for each in lazy], workers=[workers[at]]) for at in (0, 1)
    ]
    wait(halves)
    return [da.concatenate(pair) for pair in zip(*halves, strict=True)]


def loopback_bytes(job):
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    job()
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before


def on_cluster():
    X, y = maxent_jobs.mnist()
    local, local_product = (
        best_time(lambda: MaxEnt(n_jobs=2).fit(X, y), budget=8)[0],
        best_time(product_job(X, y))[0],
    )
    with two_workers() as client:
        data = halved(client, X, y)
        remote, model = best_time(lambda: MaxEnt().fit(*data), budget=25)
        gap = objective(X, y, 1, model.coef_, model.intercept_) / 13927.06 - 1
        yield (
            "MNIST / 255 on two one-thread workers, and on two threads",
            f"{seconds(remote)} and {seconds(local)}: {remote / local:.2f}x; gap {gap:.0e}",
        )
        traffic, per_fit = loopback_bytes(lambda: MaxEnt().fit(*data)), model.history_.seconds[-1]
        yield (
            f"The mean of its {model.n_iter_} iterations",
            f"{seconds(per_fit / model.n_iter_)}, and {traffic / model.n_iter_ / 1e6:.1f} MB sent",
        )
        product = product_job(*data)
        yield (
            "A Hessian product there, and on two threads",
            f"{seconds(best_time(product)[0])} and {seconds(local_product)}; "
            f"{loopback_bytes(product) / 1e3:.0f} kB sent",
        )


def many_shares():
    """What Dask itself costs for a pass, with as many shares as 100 two-core workers have."""
    with two_workers(threads=100):
        X = da.random.default_rng(0).normal(size=(2000, N_COLUMNS), chunks=(10, -1))
        product = product_job(X, da.arange(2000, chunks=10) % N_CLASSES)
        yield (
            "A Hessian product of 200 shares of 10 rows",
            seconds(best_time(product, budget=10)[0]),
        )


def beside_dask_ml():
    from dask_ml.linear_model import LogisticRegression

    X, y = generated_data.tall_and_narrow()
    tight = MaxEnt(tol=1e-11).fit(X, y)

    def measured(model, data):
        elapsed, _ = best_time(lambda: model.fit(*data), budget=5)
        weights = np.reshape(model.coef_, (1, -1)), np.ravel(model.intercept_)
        return (
            elapsed,
            f"{seconds(elapsed)}, gap {objective(X, y, 1, *weights) / tight.objective_ - 1:.0e}",
        )

    with two_workers() as client:
        data = halved(client, X, y)
        own, shown = measured(MaxEnt(), data)
        yield f"{len(X):,} x {X.shape[1]}, 2 classes, on those workers", shown
        for solver in ("admm", "lbfgs", "newton"):
            theirs, shown = measured(LogisticRegression(solver=solver), data)
            yield f"The same with dask-ml's {solver}", f"{shown}: {ratio(theirs, own)} as long"


def scaling(is_wanted):
    yield "What", "Measured"
    for job in (on_disk, on_cluster, many_shares, beside_dask_ml):
        if is_wanted(job.__name__):
            yield from job()
