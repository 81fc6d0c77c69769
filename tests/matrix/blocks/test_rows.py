import numpy as np
import pytest

from linsep.matrix.blocks.rows import cut_rows
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import all_rows


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_blocks_cover_each_row_once(threads):
    layout = Dense.of(np.ones((40_000, 40)))
    blocks = cut_rows(layout, all_rows(layout), 1, threads)
    assert blocks.threads == threads
    total, _ = blocks.sum(lambda rows, total: np.add.at(total, rows, 1), (40_000, 1), int)
    assert (total == 1).all()
