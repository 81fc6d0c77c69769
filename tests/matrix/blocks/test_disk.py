import gc
import mmap
import tempfile

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from linsep.matrix.blocks.disk import DiskBlocks
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.layouts.dense import Dense


def mapping_of(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return array


def test_items_come_back_whole_and_large_arrays_are_mapped():
    values, frame = np.arange(9000.0).reshape(-1, 3), pl.DataFrame({"a": ["x", "y"] * 5000})
    items = [Dense.of(values), frame, np.asfortranarray(values), np.array(["a"], object), None]
    layout, same_frame, fortran, objects, nothing = DiskBlocks.of(items).items
    assert isinstance(mapping_of(layout.values), mmap.mmap)
    assert not layout.values.flags.writeable
    assert_array_equal([layout.values, fortran], [values, values])
    assert (same_frame.equals(frame), objects.tolist(), nothing) == (True, ["a"], None)


def test_results_go_to_disk_but_nothing_is_written_twice():
    blocks = DiskBlocks.of([np.full(2000, 1.0), np.full(3000, 2.0)], threads=2)
    pairs = blocks.map(lambda array, step: (array[1:], array + step), Blocks([10, 20]))
    (view, new), _ = pairs.items
    assert mapping_of(view) is mapping_of(blocks.items[0])
    assert isinstance(mapping_of(new), mmap.mmap)
    assert pairs.total(lambda pair: pair[1].sum()) == 2000 * 11 + 3000 * 22


def test_no_file_can_be_left_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    blocks = DiskBlocks.of([np.ones(2000)])
    with pytest.raises(ZeroDivisionError):
        blocks.map(lambda _: 1 / 0)
    del blocks
    gc.collect()
    assert not list(tmp_path.iterdir())
