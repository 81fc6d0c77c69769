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


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
