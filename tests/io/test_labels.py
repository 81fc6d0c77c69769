import pickle

import numpy as np
import pandas as pd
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
    with pytest.raises(ValueError, match=r"line 24: .*'X' is not a number.*label_case='keep'"):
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
    with pytest.raises(ValueError, match=r"'vector' holds List values.*label="):
        read(path)
    with pytest.warns(UserWarning, match="1 without a label"):
        assert read(path, label="kind")[1].tolist() == ["a", "b"]


def test_two_unicode_forms_are_one_label(write):
    labels = ["cafe\u0301", "caf\u00e9", "tea"] * 2
    assert set(read(write(table(labels)))[1]) == {"caf\u00e9", "tea"}
    model = MaxEnt().fit(X := [[0], [0], [9]] * 2, labels)
    assert (model.classes_.tolist(), model.score(X, labels)) == (["caf\u00e9", "tea"], 1)


def test_labels_are_a_plain_array_to_other_code(write):
    y = read(write(table([1, 0, 1])))[1]
    assert (type(y == 1), type(y.sum()), y.dtype.metadata) == (np.ndarray, np.int64, None)
    assert pl.Series(y).to_list() == pd.Series(y).to_list() == [1, 0, 1]
    assert MaxEnt().fit([[0], [1]], pickle.loads(pickle.dumps(y))[1:]).source_.label == "label"
