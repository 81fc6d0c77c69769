"""The same table gives the same model, however it arrives."""

import numpy as np
import polars as pl
import pytest
import random_tables
from numpy.testing import assert_allclose

from linsep import MaxEnt

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROLES = {"town": "category", "post code": "category", "seen": "date", "remark": "text"}
ROLES |= dict.fromkeys(["customer_id", "Obs"], "identifier")


def weights(X, y):
    model = MaxEnt(scale="std", tol=1e-10).fit(X, y)
    return model, dict(
        zip(model.feature_names_, model.coef_.T * model.feature_std_[:, None], strict=True)
    )


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert_allclose([found[name] for name in expected], list(expected.values()), atol=1e-4)


@pytest.mark.parametrize("way", random_tables.WAYS)
def test_every_way_to_save_or_hold_a_table(way, tmp_path):
    for seed in range(25 if way == "delimited" else 5):
        table = random_tables.draw(rng := random_tables.generator(way, seed))
        reference, expected = weights(pl.DataFrame(table.columns), table.labels)
        roles = {name: ROLES.get(name, "number") for name in table.columns}
        assert reference.encoder_.roles_ == roles
        (folder := tmp_path / str(seed)).mkdir()
        model, found = weights(*random_tables.WAYS[way](table, rng, folder))
        assert model.classes_.tolist() == reference.classes_.tolist()
        assert_same(found, expected)


def test_dicts_and_rows_of_strings():
    for seed in range(12):
        table = random_tables.draw(random_tables.generator(seed))
        model, expected = weights(pl.DataFrame(table.columns), table.labels)
        if not table.has_gaps:  # under a key, a gap is 0
            assert_same(weights(pl.DataFrame(table.columns).to_dicts(), table.labels)[1], expected)
        rows = [["" if cell is None else str(cell) for cell in row[:-1]] for row in table.rows]
        if "Obs" not in table.columns:  # with gaps, only its name gives it away
            found = weights(rows, table.labels)[0]
            assert list(found.encoder_.roles_.values()) == list(model.encoder_.roles_.values())
            assert_allclose(
                found.decision_function(np.array(rows)),
                model.decision_function(pl.DataFrame(table.columns)),
                atol=1e-3,
            )
