"""`linsep trials`, `linsep separable` and `linsep plot`."""

from pathlib import Path

import pytest

XOR = "0 0 0\n0 1 1\n1 0 1\n1 1 0\n"


def test_the_homework_trials(linsep, in_data):
    result = linsep.json(
        "trials ntu/hw1_15_train.dat --model perceptron --shuffle once --runs 2000"
    )
    assert abs(result["updates"]["mean"] - 40.10) < 4 * result["updates"]["std_error"]
    pocket = (
        "trials ntu/hw1_18_train.dat --model pocket --max-updates 50 --test ntu/hw1_18_test.dat"
    )
    error = linsep.json(pocket)["test_error"]
    assert abs(error["mean"] - 0.1330) < 4 * error["std_error"]
    assert f"{error['mean']:.4f}" in linsep(pocket)


def test_generated_trials_report_capped_runs(linsep):
    report = linsep("trials random:20 --dims 3 --noise 0.05 --max-updates 99 --plot runs.svg")
    assert "hit the cap and are left out" in report
    assert "<svg" in Path("runs.svg").read_text(encoding="utf-8")


def test_a_capped_perceptron_gets_the_verdict(linsep):
    Path("xor").write_text(XOR)
    Path("close").write_text("10 0\n11 1\n")
    assert "are not separable" in linsep.run("train xor --model perceptron").stderr
    assert "are separable" in linsep.run("train close --model perceptron --max-updates 9").stderr


def test_separable(linsep):
    Path("xor").write_text(XOR)
    assert linsep("separable xor").count("0.5000000000") == 4
    assert linsep.json("separable xor")["separable"] is False
    assert linsep.json("separable sample:iris --positive setosa")["separable"] is True
    assert "3 pairs: 2 separable, 1 not separable" in linsep("separable sample:iris")


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("plot sample:wine -o out.pdf", b"%PDF"),
        ("train sample:iris --holdout 0.2 --plot out.png", b"\x89PNG"),
        ("train sample:iris --positive setosa --model perceptron --plot out.gif", b"GIF"),
    ],
)
def test_pictures(linsep, command, start):
    linsep(command)
    (written,) = Path().iterdir()
    assert written.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trials sample:iris", "--shuffle once"),
        ("trials random:many", "random:100"),
        ("trials random:5 --rows 3", "--rows does not apply"),
        ("trials sample:iris --noise 0.1", "only to generated"),
        ("plot sample:iris -o out.doc", "must end in"),
        ("train sample:iris --plot nowhere/out.png", "no folder"),
    ],
)
def test_bad_input(linsep, command, message):
    assert message in linsep.error(command)
