import os

import dask
import dask.array as da
import dask.bag
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scaling_cases as cases
import scipy.sparse
from chains import tiny_sentences
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

from linsep import CRF, AveragedPerceptron, Encoder, MaxEnt, Pocket, evaluate, load, progress, read
from linsep.cli import app

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 3}  # enough shares for a tree of sums
    # Even without a dashboard the scheduler listens for HTTP, by default on every interface.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet, **settings
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def chunked(values):
    pieces = cases.pieces(values)
    if hasattr(values, "iloc"):
        return dd.from_delayed([dask.delayed(each) for each in pieces], values[:0])
    return da.from_array(values, (cases.SIZES, *values.shape[1:]), asarray=False)


@pytest.mark.parametrize("name", ["default", "scaled and balanced", "l1"])
def test_dense_blocks(client, name):
    X, y = cases.numbers()
    weights, settings = (
        np.arange(len(y)) % 3 * (np.arange(len(y)) < cases.STARTS[-2]),
        cases.SETTINGS[name],
    )
    model = MaxEnt(**settings).fit(chunked(X), chunked(y), da.from_array(weights, 500))
    cases.assert_same_model(model, MaxEnt(**settings).fit(X, y, weights))


@pytest.mark.parametrize("has_client", [False, True])
@pytest.mark.parametrize("as_arrays", [False, True], ids=["frames", "arrays"])
def test_rows_stay_in_step_through_a_shuffle(request, has_client, as_arrays):
    if has_client:
        request.getfixturevalue("client")
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=600), "key": rng.integers(0, 50, 600)})
    table = table.assign(y=(table.a + rng.normal(size=600) / 3 > 0) * 1, w=1.0 + (table.a > 0) * 3)
    lazy = dd.from_pandas(table, 4).shuffle("key")
    X, y, w = (each.values if as_arrays else each for each in (lazy[["a"]], lazy.y, lazy.w))
    own = table[["a"]].values if as_arrays else table[["a"]], table.y, table.w
    expected = MaxEnt().fit(*own)
    assert_allclose(MaxEnt().fit(X, y, w).coef_, expected.coef_, rtol=1e-3)
    assert expected.score(X, y, w) == pytest.approx(expected.score(*own))
    assert evaluate(expected, X, y).errors == evaluate(expected, *own[:2]).errors
    assert_allclose(*(expected.constraints(*each)["observed"] for each in ((X, y, w), own)))
    for fit in (
        AveragedPerceptron().fit,
        AveragedPerceptron().partial_fit,
        Pocket(max_updates=99).fit,
    ):
        assert fit(X, y).score(*own[:2]) > 0.85


def test_sparse_blocks_that_are_already_on_the_workers(client):
    X, y = cases.words()
    cases.assert_same_model(MaxEnt().fit(chunked(X).persist(), y), MaxEnt().fit(X, y))


def test_frames_and_lazy_predictions(client):
    X, y = cases.table()
    frame = chunked(X.assign(label=y))
    model, expected = MaxEnt().fit(frame.drop(columns="label"), frame["label"]), MaxEnt().fit(X, y)
    cases.assert_same_model(model, expected)
    assert model.encoder_.roles_ == expected.encoder_.roles_
    labels, shares = model.predict(frame), model.predict_proba(frame)
    assert isinstance(labels, dd.Series)
    assert_array_equal(labels.compute(), model.predict(X))
    assert_allclose(shares.compute(), model.predict_proba(X))
    assert model.score(frame, frame["label"]) == model.score(X, y)
    assert evaluate(model, frame, frame["label"]).errors == evaluate(model, X, y).errors


@pytest.mark.parametrize("step", ["merge", "shuffle", "parquet", "sample"])
@pytest.mark.parametrize("has_client", [False, True])
def test_rows_keep_their_labels(request, tmp_path, has_client, step):
    if has_client:
        request.getfixturevalue("client")
    X, y = cases.numbers(2)
    table = pd.DataFrame({"x": X[:, 0], "z": X[:, 1], "key": np.arange(len(y)) % 50})
    table["label"] = np.array(["no", "yes"])[y]
    frame = dd.from_pandas(table, 4)
    if step == "parquet":  # Dask fuses its partitions when columns are chosen
        frame.to_parquet(tmp_path)
    frame = {
        "merge": lambda: frame.merge(dd.from_pandas(pd.DataFrame({"key": range(50)}), 4)),
        "shuffle": lambda: frame.shuffle("key"),
        "parquet": lambda: dd.read_parquet(tmp_path),
        "sample": lambda: frame.map_partitions(pd.DataFrame.sample, frac=1),
    }[step]()
    model = MaxEnt().fit(frame[["x", "z"]], frame["label"])
    cases.assert_same_model(model, MaxEnt().fit(table[["x", "z"]], table["label"]))
    predicted = frame.assign(predicted=model.predict(frame[["x", "z"]])).compute()
    assert predicted["predicted"].tolist() == model.predict(predicted).tolist()


def test_rows_stay_on_the_workers(client, monkeypatch):
    def largest_array(value):
        if isinstance(value, list | tuple):
            return max(map(largest_array, value), default=0)
        return value.size if isinstance(value, np.ndarray) else 0

    def gather(futures):
        results = Client.gather(client, futures)
        sizes.append(largest_array(results))
        return results

    sizes, X = [], da.random.default_rng(0).normal(size=(300_000, 20), chunks=(150_000, 20))
    monkeypatch.setattr(client, "gather", gather)
    assert MaxEnt().fit(X, X[:, 0] + X[:, 1] ** 2 > X[:, 2] ** 2).converged_
    assert 21 <= max(sizes) < X.size / 40


def test_an_error_names_the_row_among_all(client):
    X, y = cases.numbers()
    X[2500, 2] = np.nan
    with pytest.raises(ValueError, match="row 2500: column 'x2' contains NaN"):
        MaxEnt().fit(chunked(X), chunked(y))
    with pytest.raises(ValueError, match="X has 3,000 rows, but y has 2,999"):
        MaxEnt().fit(chunked(X), da.from_array(y[1:], 1000))


def test_the_command_line(cluster, tmp_path):
    X, y = cases.table()
    for number, piece in enumerate(cases.pieces(X.assign(label=y))):
        piece.to_csv(tmp_path / f"{number}.csv", index=False)
    X.assign(label=y).to_csv(tmp_path / "test", index=False)
    pattern, output = str(tmp_path / "*.csv"), str(tmp_path / "model.linsep")
    words = ["train", pattern, "--scheduler", cluster.scheduler_address, "-o", output]
    result = CliRunner().invoke(
        app, [*words, "--test", str(tmp_path / "test")], catch_exceptions=False
    )
    assert "3,000 rows" in result.stdout
    assert "5 parts on the cluster" in result.stdout
    cases.assert_same_model(load(output), MaxEnt(scale="std").fit(*read(pattern)))


def test_losing_a_worker_changes_nothing(client):
    class Saboteur:
        def compiling(self):
            pass

        def advanced(self, task, fraction, detail):
            if detail.startswith("iteration 2,"):
                with pytest.raises(OSError):  # noqa: PT011 (it cannot answer)
                    client.run(os._exit, 1, workers=[victim])

    X, y = map(chunked, cases.numbers())
    expected, victim = MaxEnt().fit(X, y), min(client.nthreads())
    with progress.listening(Saboteur()):
        model = MaxEnt().fit(X, y)
    assert victim not in client.nthreads()
    assert_array_equal(model.coef_, expected.coef_)


@pytest.mark.parametrize("name", cases.SETTINGS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_without_a_client_the_parts_go_to_disk(name, n_classes):
    X, y = cases.numbers(n_classes)
    X[:, 3] %= 1000
    model = MaxEnt(**cases.SETTINGS[name])
    expected = MaxEnt(**cases.SETTINGS[name]).fit(X, y)
    cases.assert_same_model(model.fit(chunked(X).rechunk({1: 5}), pd.Series(y)), expected)
    assert_array_equal(model.predict(chunked(X)).compute(), model.predict(X))


@pytest.mark.parametrize("solver", ["gis", "iis"])
def test_iterative_scaling_takes_the_same_steps(solver):
    X, y = cases.numbers()
    settings = {"solver": solver, "tol": 0, "max_iter": 20, "pairs": "observed"}
    model = MaxEnt(encoder=Encoder(binarize=0.5, categorical="all"), **settings)
    expected = model.fit(X, y).history_.objective
    assert_allclose(model.fit(chunked(X), y).history_.objective, expected)


def test_tuning_draws_the_same_folds():
    X, y = cases.numbers(2)
    model = MaxEnt(alpha="cv", alphas=[1, 100, 10_000], folds=3)
    expected = model.fit(X, y).cv_curve_.log_loss
    assert_allclose(model.fit(chunked(X), chunked(y)).cv_curve_.log_loss, expected, rtol=1e-5)


def test_a_sparse_block_among_dense_ones():
    X, y = cases.numbers()
    pieces = [X[:1500], scipy.sparse.csr_array(X[1500:1501]), X[1501:]]
    blocks = [da.from_delayed(dask.delayed(each), each.shape, float) for each in pieces]
    cases.assert_same_model(MaxEnt().fit(da.concatenate(blocks), y), MaxEnt().fit(X, y))


def test_sentences(client, write):
    X, y = tiny_sentences(0, count=30)
    bags, model = [dask.bag.from_sequence(each, npartitions=3) for each in (X, y)], CRF().fit(X, y)
    assert CRF().fit(*bags).objective_ == pytest.approx(model.objective_)
    assert model.predict(bags[0]) == model.predict(X)
    paths = [write("a X\nb Y\n\nb X\n\n", name) for name in ("a.conll", "b.conll")]
    expected = CRF().fit(*read(paths)).objective_
    assert CRF().fit(*read(paths, scheduler=client)).objective_ == pytest.approx(expected)


def test_a_bag_of_rows():
    X, y = [{"a": at % 3} for at in range(9)], [0, 1, 1] * 3
    bags = [dask.bag.from_sequence(each, npartitions=2) for each in (X, y)]
    with dask.config.set(scheduler="synchronous"):
        assert (
            MaxEnt().fit(*bags).predict(bags[0]).compute() == MaxEnt().fit(X, y).predict(X).tolist()
        )
