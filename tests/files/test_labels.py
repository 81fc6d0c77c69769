import polars as pl
import pytest

from linsep import MaxEnt, load, read


def table(labels):
    return "x,label\n" + "".join(f"{at % 7},{label}\n" for at, label in enumerate(labels))


@pytest.mark.parametrize(("positive", "near"), [("3.1", "3.10"), ("A", "a")])
def test_a_class_spelled_like_the_positive_one_stays_in_the_rest(write, tmp_path, positive, near):
    path = write(table([positive, near, "7.5"] * 4))
    MaxEnt().fit(*read(path, positive=positive, label_case="keep")).save(tmp_path / "model")
    _, y = read(path, like=load(tmp_path / "model"))
    assert y.tolist() == [positive, "(rest)", "(rest)"] * 4


def test_words_among_numbers_are_classes_on_request(write):
    path = write(table([*range(1, 23), "X", "Y"] * 3))
    with pytest.raises(ValueError, match=r"line 24: .*'X' is not a number.*--label-case keep"):
        read(path)
    assert set(read(path, label_case="keep")[1]) == {*map(str, range(1, 23)), "X", "Y"}


def test_a_class_of_one_row_is_pointed_out(write):
    with pytest.warns(UserWarning, match=r"line 2: the class 'Would you buy\?' has only this row"):
        read(write(table(["Would you buy?"] + ["yes", "no"] * 20)))


def test_parquet_labels(tmp_path):
    path = tmp_path / "data.parquet"
    pl.DataFrame({"x": [1, 2, 3], "kind": ["a", "", "b"], "vector": [[0.5]] * 3}).write_parquet(
        path
    )
    with pytest.raises(ValueError, match=r"'vector' holds List values.*--label"):
        read(path)
    with pytest.warns(UserWarning, match="1 without a label"):
        assert read(path, label="kind")[1].tolist() == ["a", "b"]
