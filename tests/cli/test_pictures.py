from pathlib import Path

import pytest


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
