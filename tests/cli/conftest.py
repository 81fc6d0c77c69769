from pathlib import Path

import pytest

LABELS = ["=1+1", "[red]", "$x$", "垃圾"]


@pytest.fixture
def trained(linsep):
    rows = [f"u{at:03},{at % 4 + at / 99:.3f},0{at % 4}234,{LABELS[at % 4]}\n" for at in range(40)]
    Path("data.csv").write_text("id,size,zip,kind\n" + "".join(rows), encoding="utf-8")
    return linsep.run("train data.csv --cv 4 -o model")
