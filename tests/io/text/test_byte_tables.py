import numpy as np
import pytest
from numpy.testing import assert_array_equal

from linsep.io.text import byte_tables
from linsep.io.text.quoting import Text


@pytest.fixture(autouse=True)
def for_small_tables_too(monkeypatch):
    monkeypatch.setattr(byte_tables, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(byte_tables, "_BYTES_AT_ONCE", 50)


def parse(lines, width, ending="\n"):
    return byte_tables.parse_bytes(Text(ending.join(lines).encode(), ","), 0, width)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_against_numpy(ending):
    table = np.random.default_rng(0).integers(0, 256, (50, 9))
    texts = [",".join(map(str, row)) for row in table]
    assert_array_equal(parse(texts, 9, ending), table)


@pytest.mark.parametrize("row", [0, 20])
@pytest.mark.parametrize(
    "text",
    ["1,256", "1,01", "1,-1", "1,1.5", "1,", ",1", "1", "1,2,3", "1, 2", "1,é", "1," + "9" * 30],
)
def test_anything_else_is_left_to_the_general_reader(row, text):
    texts = ["10,20"] * 21
    texts[row] = text
    assert parse(texts, 2) is None
