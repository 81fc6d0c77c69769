import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from linsep import load

MNIST = "mnist/train-images-idx3-ubyte.gz --test mnist/t10k-images-idx3-ubyte.gz"
IIS_JOB = (
    "--rows 20000 --positive 0 --binarize 128 --categorical all --solver iis --alpha 0 "
    "--pairs observed --no-intercept --step-bound 10000 --max-iter 500 --tol 0"
)


def test_the_perceptron_homework(linsep, in_data):
    report = linsep("train ntu/hw1_15_train.dat --model perceptron")
    assert "45 updates" in report
    assert all(weight in report for weight in ("3.0841436", "-1.583081", "2.391305", "4.5287635"))
    result = linsep.json("train ntu/hw1_15_train.dat --model perceptron")
    assert (result["updates"], result["intercept"], result["classes"]) == (45, [-3], [-1, 1])


def test_the_pocket_homework(linsep, in_data):
    command = (
        "train ntu/hw1_18_train.dat --model pocket --max-updates 50 --test ntu/hw1_18_test.dat"
    )
    result, report = linsep.json(command), linsep(command)
    assert result["test_errors"] < 125
    assert f"{result['test_errors']} errors in 500 rows (majority" in report
    assert f"{result['last_test_errors']} errors" in report.partition("Last weights")[2]


def test_the_textbook_iis_job(linsep, in_data, data, tmp_path):
    result = linsep.json("train", MNIST, IIS_JOB)
    assert (result["test_errors"], result["weights"], result["rows"]) == (307, 2697, 20_000)
    for part in ("train", "t10k"):
        images, digits = data.mnist(part)
        table = pl.from_numpy(np.c_[digits, images][:20_100])
        table.write_csv(tmp_path / part, include_header=False)
    as_csv = linsep.json(
        "train", tmp_path / "train", "--test", tmp_path / "t10k", "--label first", IIS_JOB
    )
    assert (as_csv["test_errors"], as_csv["objective"]) == (307, result["objective"])


def test_mnist_with_no_options(linsep, in_data):
    result = linsep.json("train", MNIST)
    assert result["converged"]
    assert 0 < result["gap"] <= 1e-6
    assert result["test_accuracy"] >= 0.924


def test_the_gap_is_shown(linsep):
    command = "train sample:iris --max-iter 4 -o iris.linsep"
    gap = linsep.json(command)["gap"]
    assert gap == load("iris.linsep").gap_ > 1e-6
    assert f"{gap:.1e}" in linsep(command).partition("Gap")[2]
    assert linsep.json("train sample:iris --alpha 0")["gap"] is None


@pytest.mark.parametrize("model", ["maxent", "pocket", "averaged"])
def test_a_holdout_is_stratified_and_seeded(linsep, model):
    first, second = (linsep.json("train sample:iris --holdout 0.2 --model", model) for _ in "12")
    assert (first["rows"], first["test_rows"]) == (150, 30)
    assert_allclose(first["test_baseline"], 1 / 3)
    assert first | {"seconds": 0} == second | {"seconds": 0}


def test_scaling_is_the_default_and_can_be_undone(linsep):
    assert "--scale none" in linsep("train sample:digits")
    assert_allclose(
        linsep.json("train sample:digits --scale none")["objective"], 17.032352, rtol=1e-7
    )


def test_verbose_keeps_standard_output_clean(linsep):
    assert linsep.json("train sample:iris --verbose")["converged"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1 2 0\n3 nan 1\n", "", "line 2: column 'x1' contains NaN"),
        ("1 2 0\n3 inf 1\n", "", "line 2: in column 'x1', 'inf' is infinite"),
        ("", "", "no rows"),
        ("a,b,label\n", "", "no rows"),
        ("1 2 1\n3 4 1\n", "", "only one class"),
        ("1 2 0\n\n3 -4 1\n", "--solver iis", "line 3: Negative values"),
        ("1,2,0\n3,1\n5,6,1\n", "", "line 2: found 2 fields, where the other rows have 3"),
        ("1,2\n3,4,1\n5,6,0\n", "", "line 1: found 2 fields"),
        ("1,2,0\n3,4,5,1\n5,6,1\n", "", "line 2: found 4 fields"),
        (
            "1,2,0\n3,4,1\n5,",
            "",
            "line 3: found 2 fields, where the other rows have 3. The file may be cut",
        ),
        ("1 0\n2 1\n", "--step-bound 5", "--step-bound belongs to iterative scaling"),
        ("1 0\n2 1\n", "--model perceptron --alpha 2", "--alpha does not apply"),
        ("1 0\n2 1\n", "--test data --holdout 0.5", "contradict"),
        ("1 0\n2 1\n", "--positive 7", "not one of the labels: 0, 1"),
        ("1 0\n2 1\n", "--test nowhere", "nowhere: No such file"),
    ],
)
def test_bad_input(linsep, content, options, message):
    Path("data").write_text(content)
    assert message in linsep.error("train data", options)


def test_gzip_whole_and_cut_off(linsep):
    content = gzip.compress(
        "".join(f"{row} {row * row} {row % 2}\n" for row in range(999)).encode()
    )
    Path("whole.gz").write_bytes(content)
    Path("cut.gz").write_bytes(content[:-40])
    assert linsep.json("train whole.gz")["rows"] == 999
    assert "cut off" in linsep.error("train cut.gz")


def test_the_report(trained):
    assert all(
        part in trained.stdout
        for part in ("identifier (left out): id", "category: zip", "4 folds", "=1+1, [red], 垃圾")
    )
    assert load("model").class_counts_.sum() == 40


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
    assert {"call", "text", "free"} < set(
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


def test_a_test_file_cannot_slip_into_training(linsep):
    for name in "abc":
        Path(f"{name}.csv").write_text("x,y\n1,0\n2,1\n")
    assert "c.csv follows it" in linsep.error("train a.csv --test b.csv c.csv")
    assert "also among the training files" in linsep.error("train *.csv --test c.csv")
    assert linsep.json("train --test [bc].csv a.csv")["test_rows"] == 4
