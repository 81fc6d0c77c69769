import numpy as np
import pandas as pd
import pytest

from linsep import MaxEnt, load, read

AMOUNTS = np.random.default_rng(0).integers(200, 3000, 60)


def table(cells, separator="\t"):
    return f"a{separator}label\n" + "".join(
        f"{each}{separator}{at % 2}\n" for at, each in enumerate(cells)
    )


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("unit", ["", " €"])
def test_points_between_thousands_are_in_doubt(write, separator, unit):
    path = write(table((f"{each:,}{unit}".replace(",", ".") for each in AMOUNTS), separator))
    with pytest.raises(ValueError, match="thousands separator"):
        read(path)
    assert read(path, decimal=",")[0]["a"].to_list() == AMOUNTS.tolist()


def test_decimals_beside_hundreds_are_not(write):
    cells = [955, 2.581, 1.125, 300, 7.5, 120, 3.333]
    assert read(write(table(cells * 3)))[0]["a"].to_list() == cells * 3


def test_a_missing_per_cent_sign(write):
    assert read(write(table(["12.5%", "0.25", "0"] * 3)))[0]["a"][:3].to_list() == [0.125, 0.25, 0]
    with pytest.raises(ValueError, match=r"line 3.*lacks the %"):
        read(write(table(["12.5%", "17.5"] * 3)))
    model = MaxEnt().fit(*read(write(table(f"{each / 100}%" for each in AMOUNTS))))
    with pytest.warns(UserWarning, match="'a' lies far outside"):
        model.predict(pd.DataFrame({"a": AMOUNTS / 100}))


@pytest.mark.parametrize(("trained", "later"), [("NA", None), ("?", ""), (None, "n/a")])
def test_a_gap_among_categories_is_found_in_any_spelling(tmp_path, trained, later):
    X = pd.DataFrame({"pool": [trained, "good", trained, "none", "fair"] * 4})
    MaxEnt().fit(X, [1, 0, 1, 0, 0] * 4).save(tmp_path / "m")
    scores = load(tmp_path / "m").decision_function(
        pd.DataFrame({"pool": [trained, later, "none"]})
    )
    assert scores[0] == scores[1] > scores[2]


def test_quotes_that_swallow_rows_are_named(write):
    with pytest.warns(UserWarning, match="line 3: a quoted cell takes in lines"):
        read(write(table(["x", '"so it goes', "y", 'a screen of 15"', "z", "x"], ",")))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", ["1 Elm St\nLeeds, UK", "1 Elm St, Flat 2\nLeeds"])
def test_a_cell_of_several_lines_is_no_cause_for_a_warning(write, first):
    X, _ = read(write(f'address,label\n"{first}",a\n"2 Oak St\nYork, UK",b\n'))
    assert X["address"].to_list() == [first, "2 Oak St\nYork, UK"]
