import os
from pathlib import Path

import pytest

from linsep.output import check_output


def test_a_link_to_an_input_is_refused(write, tmp_path):
    os.link(data := write("a"), tmp_path / "link")
    with pytest.raises(ValueError, match="also an input"):
        check_output(tmp_path / "link", [data])


def test_a_drive_that_gives_all_files_one_number(write, monkeypatch):
    data, other, real = write("a"), write("b", "other"), Path.stat
    monkeypatch.setattr(
        Path, "stat", lambda path, **_: os.stat_result((real(path).st_mode, *[0] * 9))
    )
    check_output(other, [data])
    with pytest.raises(ValueError, match="also an input"):
        check_output(data, [data])
