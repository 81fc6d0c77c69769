import html
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from linsep import Encoder, MaxEnt, Perceptron, plot, report
from linsep.evaluation.shifts import shifts

HOSTILE = "<script>document.title='run'</script>"


def churn(seed, shift=0):
    rng = np.random.default_rng(seed)
    customers = np.arange(100).repeat(4)
    spend = rng.normal(size=100)[customers] + rng.normal(size=400) / 3
    return pl.DataFrame(
        {
            "who": customers,
            "day": [f"2024-{month:02}-01" for month in rng.integers(1, 13, 400)],
            "spend": spend + shift,
            HOSTILE: rng.choice(["a", "b", HOSTILE], 400),
            "w": rng.random(400).round(2),
            "churn": np.where(spend + rng.logistic(size=100)[customers] > 0, HOSTILE, "no"),
        }
    )


def test_the_analysts_job(linsep):
    churn(0).write_csv("a.csv")
    churn(1, shift=1).write_csv("b.csv")
    plain = linsep.json("train a.csv --cv 4 --ignore who,w")
    result = linsep.json("train a.csv --cv 4 --group who --weight w --alpha 0 -o m --report a.html")
    assert (result["roles"]["who"], result["roles"]["w"]) == ("ignored", "ignored")
    assert np.ptp(result["intervals"]["accuracy"]) > 1.3 * np.ptp(plain["intervals"]["accuracy"])
    stats = linsep("explain m a.csv --stats")
    assert re.search(r"Odds ratio.*clustered by 'who'.*McFadden", stats, re.S)
    assert linsep.json("evaluate m a.csv")["test_accuracy"] == result["train_accuracy"]
    assert linsep.json("evaluate m b.csv --report b.html")["f1"] > 0
    own, later = (Path(name).read_text(encoding="utf-8") for name in ("a.html", "b.html"))
    assert "<script" not in own + later
    assert html.escape(HOSTILE).replace("&#x27;", "&#39;") in own
    assert ("have shifted" in own, "1 of 3 columns" in later) == (False, True)
    assert linsep.json("train a.csv --holdout 0.25 --time day --alpha cv")["test_rows"] in range(
        80, 120
    )
    best = pl.read_csv(linsep("predict m b.csv --top 2").encode())
    assert (best["prediction"] == best["label_1"]).all()
    assert (best["probability_1"] >= best["probability_2"]).all()
    linsep("export m -o m.sql --dialect sqlite --table rows --keep who")
    assert '"rows"' in Path("m.sql").read_text(encoding="utf-8")
    assert "line 2: in column 'day'" in linsep.error("train a.csv --weight day")
    assert "--group 'nobody' is not a column" in linsep.error("train a.csv --group nobody")


def test_the_students_job(linsep):
    result = linsep.json(
        "train sample:digits --classes 3,5 --model perceptron --test sample:digits"
    )
    assert (result["classes"], result["rows"], result["test_rows"]) == ([3, 5], 365, 365)
    assert "no row has" in linsep.error("train sample:digits --classes 3,11")
    Path("a.txt").write_text("3 3 1\n4 3 1\n1 1 -1\n")
    assert linsep.json("train a.txt --model perceptron --start=-3,1,1")["updates"] == 0
    assert "needs 2 numbers" in linsep.error("train a.txt --model perceptron --start 1")


def rendered(path, width, script):
    """What a script writes into the title, after the page has loaded in a frame of this width."""
    if (browser := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("this needs Chromium")
    outer = path.with_name("outer.html")
    outer.write_text(
        f'<iframe src="{path.name}" width={width} height=900 style="border: 0" '
        f'onload="const page = this.contentDocument; top.document.title = {script}"></iframe>'
    )
    flags = (
        "headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking "
        "disable-component-update disable-sync allow-file-access-from-files dump-dom"
    )
    command = [browser, *(f"--{each}" for each in flags.split()), f"--user-data-dir={path}.profile"]
    page = subprocess.run([*command, outer.as_uri()], capture_output=True, text=True, timeout=60)
    return html.unescape(re.search("<title>(.*?)</title>", page.stdout)[1])


@pytest.mark.parametrize(("n_classes", "width"), [(2, 1200), (77, 360)])
def test_the_report_in_a_browser(n_classes, width, tmp_path):
    X = churn(0).drop("who", "churn")
    y = [f"{HOSTILE} a_long_name_of_a_class_{at % n_classes}" for at in range(400)]
    report(MaxEnt().fit(X, y), X, y, path := tmp_path / "report.html")
    assert not re.search(r"(src|href)=\"(?!data:|#)", path.read_text(encoding="utf-8"))
    overflow = "page.documentElement.scrollWidth > page.documentElement.clientWidth"
    pictures = "[...page.images].filter(each => each.naturalWidth).length"
    found = rendered(path, width, f"[page.title, {overflow}, {pictures}]")
    assert found == "MaxEnt on the given rows,false,4"


def test_the_player_in_a_browser(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = np.where((X**2).sum(axis=1) > 1.2, "out", f"</script>{HOSTILE}")
    model = Perceptron(encoder=Encoder(degree=2), record=True).fit(X, y)
    plot.animate(model, X, y, path := tmp_path / "player.html")
    script = "(page.getElementById('next').click(), page.getElementById('caption').textContent)"
    row = model.history_.row[1]
    assert rendered(path, 800, script).startswith(
        f"Update 2 of {model.n_updates_}. Row {row}, of class {y[row]},"
    )


def test_new_gaps_and_categories_are_shifts():
    X, y = churn(0).select("spend", "w", HOSTILE, "day"), churn(0)["churn"]
    later = X.with_columns(
        pl.lit("new").alias(HOSTILE), spend=pl.when(pl.col("w") > 0.5).then("spend")
    )
    found = {
        each.column: each.what for each in shifts(MaxEnt().fit(X, y)._model, later) if each.size > 1
    }
    assert found == {"spend": "share missing", HOSTILE: "share of other values"}
