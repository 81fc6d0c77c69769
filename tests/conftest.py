import os
import sys

import public_data
import pytest

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def data():
    """The loaders of the public data sets."""
    if not public_data.DATA.is_dir():
        reason = f"the public data sets are not in {public_data.DATA} (see CONTRIBUTING.md)"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return public_data


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def write(content, name="data"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
