import numpy as np
import pytest
from numpy.testing import assert_array_equal

from linsep.files import byte_tables


@pytest.fixture(autouse=True)
def for_small_tables_too(monkeypatch):
    monkeypatch.setattr(byte_tables, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(byte_tables, "_ROWS_AT_ONCE", 7)


def test_against_numpy():
    table = np.random.default_rng(0).integers(0, 256, (50, 9))
    texts = [",".join(map(str, row)) for row in table]
    assert_array_equal(byte_tables.parse_bytes(texts, ",", 9), table)


@pytest.mark.parametrize("row", [0, 20])
@pytest.mark.parametrize(
    "text",
    ["1,256", "1,01", "1,-1", "1,1.5", "1,", ",1", "1", "1,2,3", "1, 2", "1,é", "1," + "9" * 30],
)
def test_anything_else_is_left_to_the_general_reader(row, text):
    texts = ["10,20"] * 21
    texts[row] = text
    assert byte_tables.parse_bytes(texts, ",", 2) is None
