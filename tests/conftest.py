import json
import os
import sys

import public_data
import pytest
from typer.testing import CliRunner

from linsep.cli import app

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


class Command:
    """Runs `linsep` in this process. Arguments are split at spaces, except for paths."""

    def run(self, *parts, status=0):
        words = [
            word
            for part in parts
            for word in (part.split() if isinstance(part, str) else [str(part)])
        ]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def __call__(self, *parts):
        return self.run(*parts).stdout

    def json(self, *parts):
        return json.loads(self(*parts, "--json"))

    def error(self, *parts):
        result = self.run(*parts, status=2)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def linsep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def in_data(data, linsep, monkeypatch):
    monkeypatch.chdir(data.DATA)
