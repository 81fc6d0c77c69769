import json

import pytest
from typer.testing import CliRunner

from linsep.cli import app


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
