import runpy
import sys
from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture
def run_example(data, tmp_path, monkeypatch, capsys):
    def run(name, folder):
        monkeypatch.setattr(sys, "argv", [name, str(data.DATA / folder), str(tmp_path)])
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))
        return " ".join(capsys.readouterr().out.split())

    return run


def test_homework(run_example, tmp_path):
    printed = run_example("homework.py", "ntu")
    assert "next 45 41 45 same 39 35 39 first 60 60 60" in printed
    assert "after 50 updates: pocket 0.13" in printed
    with Image.open(tmp_path / "updates.gif") as film:
        assert film.n_frames == 16


def test_mnist_scaling(run_example, tmp_path):
    printed = run_example("mnist_scaling.py", "mnist")
    assert "10000: 307 test errors" in printed
    assert "own total: 105 test errors" in printed
    assert (tmp_path / "scaling.png").exists()
