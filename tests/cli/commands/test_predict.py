import csv
import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from linsep import load, read
from linsep.cli.options import files as options
from linsep.io.text import streams

LABELS = ["=1+1", "[red]", "$x$", "垃圾"]


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_predict(linsep, trained, monkeypatch):
    whole = linsep("predict model data.csv --proba --keep id")
    header, *rows = rows_of(whole)
    assert header == ["id", "prediction", "p_$x$", "p_=1+1", "p_[red]", "p_垃圾"]
    assert [row[:2] for row in rows[:2]] == [["u000", "'=1+1"], ["u001", "[red]"]]
    model = load("model")
    assert_allclose(
        np.array(rows)[:, 2:].astype(float), model.predict_proba(read("data.csv", like=model)[0])
    )

    monkeypatch.setattr(options, "_BATCH_BYTES", 1)
    monkeypatch.setattr(streams, "_CHUNK_BYTES", 200)
    linsep("predict model data.csv --proba --keep id -o out.csv")
    assert Path("out.csv").read_text(encoding="utf-8") == whole


def test_predict_without_labels_and_with_a_new_category(linsep, trained):
    Path("new.csv").write_text("ZIP,Size\n01234,1\n77777,\n")
    result = linsep.run("predict model new.csv")
    assert rows_of(result.stdout)[:2] == [["prediction"], ["[red]"]]
    assert "1 feature that the model lacks" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "train data.csv -o data.csv",
        "predict model data.csv -o ./data.csv",
        "predict model data.csv -o model",
        "export model -o model",
    ],
)
def test_output_never_overwrites_an_input(linsep, trained, command):
    before = [Path(name).read_bytes() for name in ("data.csv", "model")]
    assert "also an input" in linsep.error(command)
    assert [Path(name).read_bytes() for name in ("data.csv", "model")] == before


def test_a_failed_prediction_leaves_the_old_output(linsep, trained):
    Path("out.csv").write_text("old")
    Path("bad.csv").write_text("size,zip\n1,01234\nbig,01234\n")
    assert "line 3: in column 'size'" in linsep.error("predict model bad.csv -o out.csv")
    assert Path("out.csv").read_text() == "old"


def test_the_apostrophe_can_be_left_off(linsep, trained):
    assert rows_of(linsep("predict model data.csv --as-is"))[1:5] == [[each] for each in LABELS]
