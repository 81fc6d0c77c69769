import datetime
import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import model_cases
import numpy as np
import pandas as pd
import pytest
from model_cases import ESTIMATORS, FIXTURES, INPUTS, fitted, outputs
from numpy.testing import assert_array_equal

from linsep import Encoder, MaxEnt, load, read
from linsep.persist import model_file

IN_ANOTHER_PROCESS = """
import json, pathlib, sys, linsep, model_cases
paths = pathlib.Path(sys.argv[1]).iterdir()
found = {p.name: model_cases.outputs(linsep.load(p), p.name.split("-")[1]) for p in paths}
print(json.dumps(found))
"""


@pytest.fixture
def saved(tmp_path):
    fitted("maxent", "numbers").save(tmp_path / "model")
    return tmp_path / "model"


def repack(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_another_process_gets_identical_results(tmp_path):
    expected = {}
    for estimator in ESTIMATORS:
        for kind in INPUTS:
            (model := fitted(estimator, kind)).save(tmp_path / f"{estimator}-{kind}")
            expected[f"{estimator}-{kind}"] = outputs(model, kind)
    command = [sys.executable, "-c", IN_ANOTHER_PROCESS, str(tmp_path)]
    env = os.environ | {"PYTHONPATH": str(Path(model_cases.__file__).parent)}
    assert json.loads(subprocess.check_output(command, env=env)) == expected


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("v*/*.linsep")), ids=lambda path: path.parent.name + path.stem
)
def test_files_of_every_version_open(path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    assert outputs(load(path), path.stem.split("-")[1]) == expected


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_model_opens_whole(estimator, tmp_path):
    (model := fitted(estimator, "polars")).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert repr(loaded) == repr(model)
    assert loaded.classes_.dtype == model.classes_.dtype
    assert loaded.encoder_.roles_ == model.encoder_.roles_
    assert loaded.explain().equals(model.explain())
    names = [name for name in dir(model) if name.endswith("_") and hasattr(model, name)]
    lost = [name for name in names if not hasattr(loaded, name)]
    assert lost == (["history_"] if estimator == "perceptron" else [])
    if estimator == "averaged":
        X, y = INPUTS["polars"][0], ["new", "no"] * 6
        assert_array_equal(loaded.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


def test_the_gap_is_saved_even_if_it_is_infinite(tmp_path):
    for alpha in (1, 0):
        model = MaxEnt(alpha=alpha, tol=0, max_iter=2).fit([[0], [1]], [0, 1])
        model.save(tmp_path / "model")
        assert load(tmp_path / "model").gap_ == model.gap_
        assert np.isinf(model.gap_) == (alpha == 0)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_model_that_was_saved_without_a_gap_claims_none(version, tmp_path):
    load(FIXTURES / version / "maxent-numbers.linsep").save(tmp_path / "again")
    assert np.isnan(load(tmp_path / "again").gap_)


def test_every_changed_byte_and_every_cut_is_refused(saved):
    whole = saved.read_bytes()
    for at in range(len(whole)):
        for damaged in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :],
        ):
            saved.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"damaged|not a linsep model|unpacks to"):
                load(saved)


def test_a_newer_version_is_refused(saved):
    repack(saved, lambda manifest, _: manifest.update(version=99))
    with pytest.raises(ValueError, match="version 99, from a newer linsep"):
        load(saved)


def test_parts_that_do_not_fit_together_are_refused(saved):
    repack(saved, lambda manifest, _: manifest["encoder"].update(n_columns=500))
    with pytest.raises(ValueError, match="does not fit"):
        load(saved)


class Payload:
    def __reduce__(self):
        return print, ("code ran",)


def test_a_pickle_never_runs(saved, tmp_path, capsys):
    np.save(tmp_path / "objects.npy", np.array([Payload()]))
    repack(
        saved,
        lambda _, members: members.update({"coef.npy": (tmp_path / "objects.npy").read_bytes()}),
    )
    with pytest.raises(ValueError, match="damaged"):
        load(saved)
    saved.write_bytes(pickle.dumps(Payload()))
    with pytest.raises(ValueError, match="pickle"):
        load(saved)
    assert capsys.readouterr().out == ""


def test_the_limit_on_unpacked_size(saved, monkeypatch):
    monkeypatch.setattr(model_file, "LARGEST_MODEL", 100)
    with pytest.raises(ValueError, match="the limit is 100"):
        load(saved)


def test_an_interrupted_save_leaves_the_old_file(saved, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        MaxEnt().fit([[0], [1]], [0, 1]).save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_older_model_still_reads_files_as_in_training(version, write):
    X, y = read(write("x;kind\n1.500;a\n2;b\n"), like=load(FIXTURES / version / "from-file.model"))
    assert (X["x"].to_list(), y.tolist()) == ([1500, 2], ["(rest)", "b"])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_codes_that_an_older_model_saw_rounded_still_match(version):
    model = load(FIXTURES / version / "long-codes.model")
    assert model.predict(pd.DataFrame({"code": [10**18 + 1, 10**18 + 1001]})).tolist() == [0, 1]


def test_dates_as_categories_can_be_saved(tmp_path):
    X = pd.DataFrame({"day": [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)]})
    MaxEnt(encoder=Encoder(categorical="day")).fit(X, [0, 1]).save(tmp_path / "model")
    assert load(tmp_path / "model").predict(X).tolist() == [0, 1]
