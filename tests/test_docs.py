"""Runs the docstrings' examples, and the code and `linsep` commands in the manual."""

import doctest
import importlib
import pkgutil
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from distributed import LocalCluster
from typer.testing import CliRunner

import linsep
from linsep.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_commands(texts):
    for line in "".join(texts).replace("\\\n", " ").splitlines():
        if command := re.search(r"(?:^|-m )linsep (.*)", line):
            result = CliRunner().invoke(app, shlex.split(command[1]), catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("".join(blocks(page, "python")), page.name, "exec"), {})
    run_commands(blocks(page, "sh"))
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_commands_on_public_data(data, tmp_path, monkeypatch):
    for folder in filter(Path.is_dir, data.DATA.iterdir()):
        (tmp_path / folder.name).symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    run_commands(text for page in PAGES for text in blocks(page, "sh data"))


def test_commands_on_a_cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = linsep.read("sample:iris")
    Path("data").mkdir()
    X.with_columns(label=pl.Series(y.tolist())).write_parquet("data/all.parquet")
    texts = [text for page in PAGES for text in blocks(page, "sh cluster")]
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        run_commands(re.sub(r"tcp://\S+", cluster.scheduler_address, text) for text in texts)
    assert linsep.load("model.linsep").score(X, y) > 0.9


def test_the_reference_has_every_public_name():
    listed = re.findall(
        r"^\.\. auto\w+:: (?:linsep\.)?(\w+)", (ROOT / "docs/api.rst").read_text(), re.M
    )
    assert sorted(listed) == sorted(linsep.__all__)


@pytest.mark.filterwarnings("ignore:.* runs stopped without converging")
def test_docstrings():
    names = (each.name for each in pkgutil.walk_packages(linsep.__path__, "linsep."))
    results = [
        doctest.testmod(importlib.import_module(name)) for name in names if "__main__" not in name
    ]
    assert sum(each.attempted for each in results) > 50
    assert sum(each.failed for each in results) == 0


def test_every_public_name_has_an_example():
    names = [getattr(linsep, name) for name in linsep.__all__ if name != "plot"]
    names += [getattr(linsep.plot, name) for name in linsep.plot.__all__]
    assert [each.__name__ for each in names if ">>>" not in (each.__doc__ or "")] == []
