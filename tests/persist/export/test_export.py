"""ONNX Runtime, DuckDB and SQLite must give the model's own probabilities."""

import datetime
import sqlite3

import duckdb
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from linsep import Encoder, MaxEnt, Pocket, read, to_onnx, to_sql

NAME = 'it\'s "odd"; --'


def table(seed, towns):
    rng = np.random.default_rng(seed)

    def gappy(values):
        return [None if rng.random() < 0.1 else each for each in values]

    start = datetime.datetime(2024, 1, 1)
    return pl.DataFrame(
        {
            "size": gappy(rng.normal(size=120).tolist()),
            "year": rng.integers(2000, 2020, 120),
            NAME: gappy(rng.choice(towns, 120).tolist()),
            "plan": gappy(rng.integers(1, 4, 120).tolist()),
            "paid": rng.random(120) < 0.5,
            "seen": gappy(
                [
                    start + datetime.timedelta(hours=hours)
                    for hours in rng.integers(0, 9999, 120).tolist()
                ]
            ),
        }
    )


X = table(0, ["O'Hare", 'say "hi"', "back\\slash", "Zürich", "Oslo"])
LATER = table(1, ["O'Hare", 'say "hi"', "back\\slash", "Zürich", " oslo", "new", ""])


def by_duckdb(model, rows):
    with duckdb.connect() as database:
        database.register("my rows", rows.to_pandas())
        return database.sql(to_sql(model, "my rows")).fetchall()


def by_sqlite(model, rows):
    rows = rows.with_columns(pl.col(pl.Datetime).cast(pl.String))
    database = sqlite3.connect(":memory:")
    names = ", ".join('"{}"'.format(name.replace('"', '""')) for name in rows.columns)
    database.execute(f"CREATE TABLE data({names})")
    database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * rows.width)})", rows.rows())
    found = database.execute(to_sql(model, "main.data", "sqlite")).fetchall()
    database.close()
    return found


def by_onnx(model, rows):
    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())

    def values(column):
        if column.dtype == pl.String:
            return column.fill_null("").to_numpy()
        if column.dtype == pl.Datetime:
            column = column.dt.epoch("s") / 86400
        return column.cast(pl.Float64).to_numpy()

    feed = {
        each.name: rows.to_numpy().astype(float) if each.name == "X" else values(rows[each.name])
        for each in session.get_inputs()
    }
    return [(label, *numbers) for label, numbers in zip(*session.run(None, feed), strict=True)]


RUNNERS = pytest.mark.parametrize("run", [by_duckdb, by_sqlite, by_onnx])


def assert_agrees(run, model, rows):
    labels, *numbers = zip(*run(model, rows), strict=True)
    expected = getattr(model, "predict_proba", model.decision_function)(rows)
    assert list(labels) == model.predict(rows).tolist()
    assert_allclose(np.transpose(numbers).reshape(expected.shape), expected, atol=1e-9, rtol=1e-12)


@RUNNERS
@pytest.mark.parametrize("options", [{}, {"knots": 5, "degree": 3}, {"binarize": 1.5}])
@pytest.mark.parametrize("labels", [["a'b", 'c"d', "e"], [3, 7]])
def test_every_kind_of_column(run, options, labels):
    encoder = Encoder(categorical=["plan"], **options)
    y = np.random.default_rng(0).choice(labels, len(X))
    assert_agrees(run, MaxEnt(scale="std", encoder=encoder).fit(X, y), LATER)


@RUNNERS
def test_only_numbers_and_no_probabilities(run):
    numbers = X.select(a="year", b=pl.col("size").fill_null(0))
    model = Pocket(encoder=Encoder(degree=2), random_state=0).fit(numbers, X["paid"])
    assert_agrees(run, model, numbers)


@RUNNERS
def test_adult(run, data):
    model = MaxEnt(scale="std", encoder=Encoder(knots=16)).fit(
        *read(data.DATA / "adult/adult.data")
    )
    assert_agrees(run, model, read(data.DATA / "adult/adult.test", like=model, rows=2000)[0])


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "bigquery", "snowflake"])
def test_other_dialects_parse(dialect):
    import sqlglot

    query = sqlglot.parse_one(
        to_sql(MaxEnt().fit(X, X["year"] > 2010), "t", dialect, ["id"]), dialect
    )
    assert query.named_selects == ["id", "prediction", "p_False", "p_True"]


def test_refusals():
    with pytest.raises(ValueError, match="free text"):
        to_sql(MaxEnt().fit(["a fine day", "a bad day"], [0, 1]), "t")
    with pytest.raises(ValueError, match="dialect must be one of"):
        to_sql(MaxEnt().fit([[0], [1]], [0, 1]), "t", "excel")


@pytest.mark.filterwarnings("ignore:In column")
@pytest.mark.parametrize("run", [by_duckdb, by_sqlite])
def test_other_spellings(run):
    rows = pl.DataFrame({"a": ["true", "False"] * 10, "b": ["2.0", "low", "É", "é", "é"] * 4})
    assert_agrees(run, model := MaxEnt().fit(rows, np.arange(20) % 3), rows)
    assert_agrees(by_onnx, model.fit(rows.drop("a"), np.arange(20) % 3), rows.drop("a"))


def test_sql_gives_no_answer_for_what_it_cannot_read():
    X = pl.DataFrame({"rate": [0.1, 0.3] * 4, "day": ["2024-03-02", "2024-05-01"] * 4})
    model = MaxEnt().fit(X, [0, 1] * 4)
    rows = "('12%', '2024-03-02'), ('0.1', '02.03.2024'), ('n/a', ''), ('0.1', '2024-03-02')"
    for dialect, database in (
        ("duckdb", duckdb.connect()),
        ("sqlite", sqlite3.connect(":memory:")),
    ):
        found = database.execute(
            f"WITH t(rate, day) AS (VALUES {rows}) {to_sql(model, 't', dialect)}"
        )
        assert [set(row) == {None} for row in found.fetchall()] == [True, True, False, False]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(f"WITH t(rate, other) AS (VALUES (1, 1)) {to_sql(model, 't', 'sqlite')}")


def test_sql_knows_booleans_gaps_and_long_codes():
    codes = [2**53 + 1, 2**53 + 2] * 4
    X = pl.DataFrame({"paid": ["Yes", "No", "NA", "Yes"] * 2, "code": codes})
    model = MaxEnt(encoder=Encoder(categorical=["code"])).fit(X, [0, 1, 1, 0, 0, 0, 1, 1])
    typed = X.with_columns(paid=pl.Series([True, False, None, True] * 2))  # noqa: F841
    found = duckdb.sql(to_sql(model, "typed")).fetchnumpy()["p_1"]
    assert found == pytest.approx(model.predict_proba(X)[:, 1])
