import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from linsep import Encoder, MaxEnt, plot
from linsep.model.effects import effects_of
from linsep.model.linear import model_of

TEXTS = [
    "the meal was delightful",
    "a dreadful meal it was",
    "delightful staff",
    "dreadful staff",
] * 9


@pytest.mark.parametrize("as_input", [list, lambda texts: [{"t": each} for each in texts]])
def test_runs_are_shown_as_words(as_input):
    encoder = Encoder(text="t" if as_input is not list else None)
    model, prefix = (
        MaxEnt(encoder=encoder).fit(as_input(TEXTS), [1, 0] * 18),
        "t: " * bool(encoder.text),
    )
    assert model.explain(top=1)["feature"].to_list() == [prefix + "dreadful", prefix + "delightful"]
    assert not any("*" in name for name in model.explain(top=1000)["feature"])
    table = model.explain(later := as_input(["so delightfull", ""]), top=100)
    assert table.row(0)[3:5] == (prefix + "delightfull", None)
    assert not any("*" in name for name in table["feature"])
    sums = table.group_by("row", maintain_order=True).agg(pl.col("contribution").sum())
    assert_allclose(sums["contribution"], model.decision_function(later))


def test_a_words_weight_is_all_that_it_brings():
    model = MaxEnt().fit(TEXTS, [1, 0] * 18)
    weight = model.explain(top=1)["weight"][1]
    value = model.encoder_.transform(["delightful"]).toarray()[
        0, model.feature_names_ == "delightful"
    ]
    assert_allclose(weight * value + model.intercept_, model.decision_function(["delightful"]))


@pytest.mark.parametrize("n_knots", [1, 9])
def test_a_curve_is_one_thing(n_knots):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"age": rng.lognormal(size=500), "flag": rng.random(500) < 0.5})
    y = rng.random(500) < np.exp(-((X["age"].to_numpy() - 1) ** 2))
    model = MaxEnt(encoder=Encoder(knots=n_knots)).fit(X, y)
    added = model.decision_function(X.with_columns(flag=False))
    table = model.explain()
    assert sorted(table["feature"]) == ["age", "flag"]
    age = table.row(by_predicate=pl.col("feature") == "age", named=True)
    assert abs(age["strength"]) == pytest.approx(added.std())
    assert age["weight"] == pytest.approx(np.polyfit(X["age"], added, 1)[0])
    assert "█" in age["curve"]
    rows = model.explain(X).filter(feature="age")
    assert_allclose(rows["contribution"], added - added.mean(), atol=1e-9)

    bars, panel = plot.weights(model).figure.axes
    assert [each.get_text() for each in bars.get_yticklabels()] == ["age", "flag"]
    ages, heights = panel.lines[-1].get_data()
    expected = model.decision_function(pl.DataFrame({"age": ages, "flag": False})) - added.mean()
    assert_allclose(heights, expected, atol=1e-9)


def test_the_boundary_is_curved_in_the_two_columns():
    X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    model = MaxEnt(alpha=0.01, encoder=Encoder(degree=2)).fit(X, y := (X**2).sum(axis=1) < 0.5)
    ax = plot.boundary(model, X, y)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x0", "x1")
    line = ax.collections[-1].get_paths()[0].vertices
    assert len(line) > 100
    assert_allclose(model.decision_function(line), 0, atol=1e-2)


def test_a_curve_has_its_columns_powers():
    x = np.random.default_rng(0).uniform(-2, 2, (500, 1))
    model = MaxEnt(encoder=Encoder(knots=4, degree=3)).fit(x, x[:, 0] ** 2 > 1)
    values, heights = effects_of(model_of(model)).shapes["x0"]
    expected = model.decision_function(values[:, None]) - model.decision_function(x).mean()
    assert heights[0] == pytest.approx(expected)
