from pathlib import Path

import pytest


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
    assert "hit the cap" in report
    assert "<svg" in Path("runs.svg").read_text(encoding="utf-8")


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
