import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from linsep import MaxEnt, MaxEntChoice, evaluate, evaluate_held_out

rng = np.random.default_rng(0)
X, GROUPS = rng.normal([0, 50], size=(400, 2)), rng.integers(0, 40, 400)
Y = (X[:, 0] + rng.normal(size=40)[GROUPS] + rng.logistic(size=400) > 0) * 1
DESIGN = sm.add_constant(X)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ({}, {}),
        ({"errors": "robust"}, {"cov_type": "HC0"}),
        ({"groups": GROUPS}, {"cov_type": "cluster", "cov_kwds": {"groups": GROUPS}}),
    ],
)
def test_against_statsmodels(own, theirs, n_classes, monkeypatch):
    monkeypatch.setattr("linsep.matrix.blocks.rows._BLOCK_BYTES", 100)
    monkeypatch.setattr("linsep.matrix.blocks.rows._FEWEST_BLOCK_ROWS", 90)
    y = Y if n_classes == 2 else Y + (X[:, 1] + X[::-1, 0] > 51)
    model = MaxEnt(alpha=0).fit(X, y)
    peer = (sm.Logit if n_classes == 2 else sm.MNLogit)(y, DESIGN).fit(disp=0, **theirs)
    table, facts = model.summary(X, y, level=0.9, **own), model.statistics(X, y)
    assert_allclose(table["std_error"], peer.bse.T.ravel(), rtol=1e-6)
    assert_allclose(table["lower", "upper"], peer.conf_int(0.1).reshape(-1, 2), rtol=1e-6)
    assert_allclose(table["odds_ratio"], np.exp(peer.params.T.ravel()), rtol=1e-6)
    found = [facts[name] for name in ("log_likelihood", "aic", "bic", "mcfadden_r2")]
    assert_allclose(found, [peer.llf, peer.aic, peer.bic, peer.prsquared], rtol=1e-6)


def test_whole_weights_count_rows():
    counts = GROUPS % 3
    table = MaxEnt(alpha=0).fit(X, Y, counts).summary(X, Y, counts)
    rows = X.repeat(counts, axis=0), Y.repeat(counts)
    expected = MaxEnt(alpha=0).fit(*rows).summary(*rows)
    assert_allclose(table["std_error", "rows"], expected["std_error", "rows"])


def test_robust_errors_take_whole_weights_as_a_surveys():
    large, small = (
        MaxEnt(alpha=0).fit(X, Y, weights).summary(X, Y, weights, errors="robust")
        for weights in (1000 * (1 + GROUPS % 3), (1 + GROUPS % 3) / 7)
    )
    assert_allclose(large["std_error", "rows"], small["std_error", "rows"], rtol=1e-6)


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3}])
def test_other_weights_get_the_sandwich(class_weight):
    weights = None if class_weight else 0.1 + GROUPS / 7
    table = MaxEnt(alpha=0, class_weight=class_weight).fit(X, Y, weights).summary(X, Y, weights)
    if class_weight:
        weights = 1 / np.bincount(Y)[Y] if class_weight == "balanced" else 1 + 2 * Y
    peer = sm.GLM(Y, DESIGN, sm.families.Binomial(), var_weights=weights).fit(cov_type="HC0")
    assert_allclose(table["std_error"], peer.bse, rtol=1e-5)
    assert table["errors", "rows"].row(0) == ("robust", 400)


def test_a_choice_of_two_is_logistic():
    pairs, chosen = np.stack([DESIGN, 0 * DESIGN], axis=1).reshape(-1, 3), np.c_[Y, 1 - Y].ravel()
    sets, model = np.arange(400).repeat(2), MaxEntChoice(alpha=0)
    table = model.fit(pairs, chosen, sets).summary(pairs, chosen, sets, clusters=GROUPS.repeat(2))
    plain = MaxEnt(alpha=0).fit(X, Y)
    assert_allclose(table["std_error"], plain.summary(X, Y, groups=GROUPS)["std_error"], rtol=1e-6)
    result, expected = evaluate(model, pairs, chosen, groups=sets), evaluate(plain, X, Y)
    assert (result.rows, result.errors, result.baseline) == (400, expected.errors, 0.5)
    assert result.log_loss == pytest.approx(expected.log_loss)
    assert evaluate_held_out(model, pairs, chosen, groups=sets, cv=3).rows == 400


def test_swissmetro(data, linsep):
    trips = pl.read_csv(next((data.DATA / "swissmetro").glob("swissmetro*")), separator="\t")
    trips = trips.filter(pl.col("PURPOSE").is_in([1, 3]), pl.col("CHOICE") != 0).with_row_index(
        "trip"
    )
    modes = (
        trips.filter(pl.col(f"{mode}_AV") == 1).select(
            "trip",
            train=pl.lit(int(mode == "TRAIN")),
            car=pl.lit(int(mode == "CAR")),
            time=f"{mode}_TT",
            cost=pl.col(f"{mode}_CO") * ((pl.col("GA") == 0) | (mode == "CAR")),
            chosen=pl.col("CHOICE") == number,
        )
        for number, mode in enumerate(["TRAIN", "SM", "CAR"], 1)
    )
    pl.concat(modes).write_csv("long.csv")
    result = linsep.json("train long.csv --model choice --group trip --alpha 0 -o model")
    assert (result["rows"], result["objective"]) == (6768, pytest.approx(5331.252007))
    for errors, expected in (("auto", 0.000518), ("robust", 0.000682)):
        found = linsep.json("explain model long.csv --stats --errors", errors)
        assert found["explanation"][-1]["std_error"] == pytest.approx(expected, abs=5e-7)
    coefs = [each["coef"] for each in found["explanation"]]
    assert_allclose(coefs, [-0.70119, -0.15463, -0.0127786, -0.0108379], rtol=1e-4)
    assert found["null_log_likelihood"] == pytest.approx(-6964.663)
    rows = pl.read_csv(linsep("predict model long.csv --proba").encode())
    assert_allclose(rows.sum().row(0), 6768)
    assert linsep.json("evaluate model long.csv")["test_accuracy"] == result["train_accuracy"]
    assert "cost" in linsep("explain model long.csv --row 0")
