"""`train -o`, and then `predict`, `evaluate`, `explain`, `export` and `plot`."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from linsep import load, read
from linsep.cli import options
from linsep.files import streams

LABELS = ["=1+1", "[red]", "$x$", "垃圾"]


@pytest.fixture
def trained(linsep):
    rows = [f"u{at:03},{at % 4 + at / 99:.3f},0{at % 4}234,{LABELS[at % 4]}\n" for at in range(40)]
    Path("data.csv").write_text("id,size,zip,kind\n" + "".join(rows), encoding="utf-8")
    return linsep.run("train data.csv --cv 4 -o model")


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_the_report(trained):
    assert all(
        part in trained.stdout
        for part in ("identifier (left out): id", "category: zip", "4 folds", *LABELS)
    )
    assert load("model").class_counts_.sum() == 40


def test_predict(linsep, trained, monkeypatch):
    whole = linsep("predict model data.csv --proba --keep id")
    header, *rows = rows_of(whole)
    assert header == ["id", "prediction", "p_$x$", "p_=1+1", "p_[red]", "p_垃圾"]
    assert [row[:2] for row in rows[:2]] == [["u000", "'=1+1"], ["u001", "[red]"]]
    model = load("model")
    assert_allclose(
        np.array(rows)[:, 2:].astype(float), model.predict_proba(read("data.csv", like=model)[0])
    )

    monkeypatch.setattr(options, "_BATCH_CHARACTERS", 1)
    monkeypatch.setattr(streams, "_CHUNK_BYTES", 200)
    linsep("predict model data.csv --proba --keep id -o out.csv")
    assert Path("out.csv").read_text(encoding="utf-8") == whole


def test_predict_without_labels_and_with_a_new_category(linsep, trained):
    Path("new.csv").write_text("ZIP,Size\n01234,1\n77777,\n")
    result = linsep.run("predict model new.csv")
    assert rows_of(result.stdout)[:2] == [["prediction"], ["[red]"]]
    assert "1 feature never seen" in result.stderr


def test_evaluate(linsep, trained):
    Path("new.csv").write_text("size,zip,kind\n1.010,01234,[RED]\n2,02234,other\n")
    result = linsep.json("evaluate model new.csv --train data.csv")
    assert [result[key] for key in ("rows", "test_errors", "unknown_labels", "duplicates")] == [
        2,
        1,
        1,
        1,
    ]
    assert "1 row wrong, as training lacks the label" in linsep("evaluate model new.csv")


def test_thresholds(linsep):
    linsep("train sample:cancer --threshold 0.99 -o model")
    saved, plain = (
        linsep.json("evaluate model sample:cancer", extra) for extra in ("", "--threshold 0.5")
    )
    assert saved["test_errors"] > 3 * plain["test_errors"]
    assert "ROC AUC" in linsep("evaluate model sample:cancer")
    linsep("export model -o model.onnx")
    linsep("plot sample:cancer model -o both.png")
    assert Path("model.onnx").exists()
    assert Path("both.png").exists()


def test_explain(linsep, trained):
    assert "zip=01234" in linsep("explain model --top 1").partition("For [red]")[2]
    assert "Row 3 (line 5) is predicted as 垃圾" in linsep("explain model data.csv --row 3")


def test_chinese_text(linsep):
    spam = [
        "恭喜您中奖请点击链接",
        "免费领取大奖请回复",
        "点击链接免费领取红包",
        "您已中奖请联系客服",
    ]
    ham = ["明天下午一起开会吧", "晚上回家吃饭吗", "明天记得带上文件", "我们下午在公司见面"]
    rows = [f"{text},垃圾\n" for text in spam] + [f"{text},正常\n" for text in ham]
    Path("zh.csv").write_text("内容,类别\n" + "".join(rows), encoding="utf-8")
    linsep("train zh.csv -o model")
    assert "奖" in linsep("explain model --top 4").partition("For 正常")[0]
    Path("new.txt").write_text("免费中奖\n下午开会\n", encoding="utf-8")
    assert linsep("predict model new.txt").split() == ["prediction", "垃圾", "正常"]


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


def test_adult(linsep, in_data):
    result = linsep.run("train adult/adult.data --test adult/adult.test --json")
    assert '"test_accuracy": 0.853' in result.stdout
    assert "'>50K.' is taken to be '>50K'" in result.stderr


def test_banking77(linsep, in_data):
    assert (
        linsep.json("train banking77/train.csv --test banking77/test.csv")["test_accuracy"] >= 0.885
    )


def test_a9a(linsep, in_data):
    assert linsep.json("train libsvm/a9a --test libsvm/a9a.t")["test_errors"] == 2446


def test_sms_spam(linsep, in_data, tmp_path):
    result = linsep.json(
        "train sms_spam/SMSSpamCollection --label first --holdout 0.2 -o", tmp_path / "m"
    )
    assert (result["rows"], result["test_rows"]) == (5574, 1115)
    assert result["duplicates"] > 100
    assert {"call", "txt", "free"} < set(
        linsep("explain", tmp_path / "m").partition("For spam")[2].split()
    )


def test_standard_errors_tuning_and_l1(linsep):
    rows = (f"{at % 5},{'abc'[at % 3]},{at * at % 7 % 2}\n" for at in range(70))
    Path("data.csv").write_text("n,kind,y\n" + "".join(rows))
    linsep("train data.csv --alpha 0 -o model")
    report = linsep("explain model data.csv --stats")
    assert "1 against 0" in report
    assert "kind=a (reference category)" in report
    assert "by cross-validation" in linsep("train data.csv --alpha cv --l1-ratio 1 -o model")
    assert "--alpha 0" in linsep.error("explain model data.csv --stats")
