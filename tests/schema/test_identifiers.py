import uuid

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GroupKFold

from linsep import Encoder, MaxEnt, evaluate_held_out, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG, COUNT = np.random.default_rng(0), np.arange(300)
THINNED = np.sort(RNG.permutation(700)[:300])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("case", np.delete(np.arange(1, 303), [40, 41])),
        ("passenger", COUNT + 892),
        ("sample", COUNT[::-1]),
        ("sample", RNG.permutation(COUNT)),
        ("sample", THINNED),
        ("sample", np.tile(np.arange(1, 151), 2)),
        ("Unnamed: 0.1", RNG.permutation(9000)[:300]),
        ("id", [None, *range(1000, 1299)]),
        ("id", np.tile(np.arange(1, 26), 12)),
        ("patient_id", COUNT // 3 * 7),
        ("userid", COUNT * 7),
        ("order number", RNG.integers(10**9, size=300)),
        ("customer", [f"C{at // 10}" for at in COUNT]),
        ("who", [f"C{at // 10:04}" for at in COUNT]),
        ("who", [str(uuid.UUID(int=int(at) // 5)) for at in COUNT]),
        ("tweet_id", [str(10**18 + at // 2) for at in COUNT]),
        ("column_1", [f"Mazda RX{at}" for at in COUNT]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_identifiers(name, values):
    assert Encoder().fit(pl.DataFrame({"x": COUNT / 2, name: values})).roles_[name] == "identifier"


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("Reynolds number", RNG.permutation(5000)[:300] + 300, "number"),
        ("claim_num", RNG.integers(30, size=300), "number"),
        ("household_member_num", RNG.integers(1, 10, 300), "number"),
        ("Index", RNG.permutation(90000)[:300], "number"),
        ("price index", 100 + THINNED, "number"),
        ("X", RNG.permutation(9000)[:300], "number"),
        ("income", np.sort(RNG.permutation(10**5)[:300]), "number"),
        ("oilTemperature", 20 + COUNT, "number"),
        ("x1", np.tile(np.arange(100), 3), "number"),
        ("ID_mm", COUNT % 25 * 4 + 10, "number"),
        ("subject", [chr(97 + at % 25) * 4 for at in COUNT], "category"),
        ("year", 1700 + COUNT, "number"),
        ("column_1", COUNT * 7 % 60, "number"),
        ("row", np.tile(np.arange(30), 10), "number"),
        ("week_number", np.tile(np.arange(1, 51), 6), "number"),
        ("paid", COUNT * 7, "number"),
        ("shop_id", COUNT % 5, "number"),
        ("town", [f"town_{at % 60}" for at in COUNT], "category"),
        ("subject", [f"about the invoice of day {at}" for at in COUNT], "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_only_resembles_one(name, values, role):
    assert Encoder().fit(pl.DataFrame({name: values, "x": COUNT / 2})).roles_[name] == role


def test_measurements_are_never_taken_for_a_numbering():
    for n_rows in (20, 60, 300):
        X = pl.DataFrame(RNG.integers(0, np.geomspace(5, 10**4, 400).astype(int), (n_rows, 400)))
        X = X.rename(lambda name: name.replace("column_", "v"))
        for each in (X, X.select(pl.all().sort())):
            assert set(Encoder().fit(each).roles_.values()) == {"number"}


def test_a_counter_in_a_file_of_bare_numbers(write):
    rows = [f"{at % 7 / 2},{at // 20}" for at in range(60)]
    counted = read(write("".join(f"{at},{row}\n" for at, row in enumerate(rows, 1))))
    assert (
        MaxEnt().fit(*counted).objective_ == MaxEnt().fit(*read(write("\n".join(rows)))).objective_
    )


def customers():
    """Each has a habit that tells them apart, and a label that is pure chance."""
    rng, owners = (
        np.random.default_rng(0),
        np.random.default_rng(1).permutation(np.arange(600) // 6),
    )
    habits = rng.normal(size=(100, 80))[owners] + rng.normal(size=(600, 80)) / 100
    return pl.DataFrame(habits).with_columns(customer_id=owners + 500), rng.integers(2, size=100)[
        owners
    ]


@pytest.mark.parametrize("split", [{"cv": 5}, {"holdout": 0.4}])
@pytest.mark.parametrize("kind", ["frame", "ignored", "dicts", "parts"])
def test_splits_keep_an_identifiers_rows_together(kind, split, tmp_path):
    X, y = customers()
    assert evaluate_held_out(MaxEnt(), X.drop("customer_id"), y, **split).accuracy > 0.95
    if kind == "parts":
        X.with_columns(y=y).write_csv(tmp_path / "data.csv")
        X, y = read(tmp_path / "data.csv", memory=1)
    model = MaxEnt(encoder=Encoder(ignore="customer_id") if kind == "ignored" else None)
    with pytest.warns(UserWarning, match="each 'customer_id' together"):
        result = evaluate_held_out(model, X.to_dicts() if kind == "dicts" else X, y, **split)
    assert result.accuracy < 0.7


def test_an_identifier_in_several_spellings_and_one_that_crosses_it():
    X, y = customers()
    spelled = [
        ["C{}", "c{}", "C{} "][at % 3].format(each) for at, each in enumerate(X["customer_id"])
    ]
    X = X.with_columns(customer_id=pl.Series(spelled), item_id=np.arange(600) % 30)
    with pytest.warns(UserWarning, match="'customer_id' together, but cannot also .* 'item_id'"):
        assert evaluate_held_out(MaxEnt(), X, y, cv=3).accuracy < 0.7


def test_tuning_keeps_them_together_too():
    X, y = customers()
    by_group = list(GroupKFold().split(X, y, X["customer_id"]))
    with pytest.warns(UserWarning, match="together"):
        alphas = [
            MaxEnt(alpha="cv", alphas=[0.01, 1000], folds=each).fit(X, y).alpha_
            for each in (None, by_group)
        ]
    assert alphas == [1000, 1000]
    assert MaxEnt(alpha="cv", alphas=[0.01, 1000]).fit(X.drop("customer_id"), y).alpha_ == 0.01
