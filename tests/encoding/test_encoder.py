import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from oracles import counts_problem, in_every_layout
from sklearn.feature_extraction import DictVectorizer

from linsep import Encoder, progress


def encoded(X, later=None, **settings):
    """Each feature's name, with its values."""
    encoder = Encoder(**settings)
    matrix = encoder.fit_transform(X)
    assert_array_equal(dense(matrix), dense(encoder.transform(X)))
    matrix = dense(matrix if later is None else encoder.transform(later))
    return dict(zip(encoder.get_feature_names_out(), matrix.T.tolist(), strict=True))


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def test_the_kinds_of_value_in_a_dict():
    X = [{"n": 2.5, "s": "a", "t": (1, "b"), "flag": True}, {"n": None, "s": "b", "flag": False}]
    assert encoded(X) == {
        "flag": [1, 0],
        "n": [2.5, 0],
        "s=a": [1, 0],
        "s=b": [0, 1],
        "t=(1, 'b')": [1, 0],
    }


def test_against_dict_vectorizer():
    rng = np.random.default_rng(0)
    X = [
        {
            f"k{key}": rng.normal() if key % 2 else f"v{rng.integers(3)}"
            for key in rng.permutation(12)[:5]
        }
        for _ in range(50)
    ]
    peer = DictVectorizer(sparse=False)
    expected = peer.fit_transform(X).T.tolist()
    assert list(encoded(X).items()) == list(zip(peer.feature_names_, expected, strict=True))


def test_names_that_would_collide_are_two_features():
    assert sorted(encoded([{"a": "b=c"}, {"a=b": "c"}]).values()) == [[0, 1], [1, 0]]


def test_a_repeated_token_counts_once():
    assert encoded([[], ["b", "a", "b"], {"a"}]) == {"a": [0, 1, 1], "b": [0, 1, 0]}


def test_unseen_features_are_ignored():
    assert encoded([{"a": "x"}], later=[{"a": "y", "b": 1}, {"a": "x"}, {}]) == {"a=x": [0, 1, 0]}


def test_categorical_values_as_in_nltk():
    X = [{"a": 0, "b": False}, {"a": None, "b": True}]
    assert set(encoded(X, categorical="all")) == {"a=0", "a=None", "b=False", "b=True"}
    assert set(encoded(X, categorical=["a"])) == {"a=0", "a=None", "b"}


@pytest.mark.parametrize(
    "settings",
    [
        {"binarize": 1},
        {"binarize": -1},
        {"categorical": "all"},
        {"binarize": 2, "categorical": "all"},
        {"binarize": 2, "categorical": "all", "min_count": 4},
    ],
    ids=str,
)
def test_every_layout_gives_the_same_features(settings):
    X, _ = counts_problem(0, 2, n_rows=20)
    X[:, 1] = 0
    values = settings["binarize"] < X if "binarize" in settings else X
    if "categorical" in settings:
        expected = [column == value for column in values.T for value in np.unique(column)]
        values = np.transpose(
            [each for each in expected if each.sum() >= settings.get("min_count", 1)]
        )
    for layout in in_every_layout(X):
        assert_array_equal(list(encoded(layout, **settings).values()), values.T)


def test_a_value_that_binarized_training_data_lacks_is_no_feature():
    features = encoded([[0, 9], [0, 0]], later=[[9, 9]], binarize=5, categorical="all")
    assert features == {"x0=0": [0], "x1=0": [0], "x1=1": [1]}


def test_rows_that_mix_strings_and_numbers():
    assert encoded([["a", 1.5], ["b", 2]]) == {"x0=a": [1, 0], "x0=b": [0, 1], "x1": [1.5, 2]}


def test_ignore_and_min_count():
    assert list(encoded([[1, 2, 0], [3, 4, 5]], ignore=[0], min_count=2)) == ["x1"]
    assert list(encoded([{"a": 1, "b": 1}, {"a": 1, "b": 1, "c": 1}], ignore="a", min_count=2)) == [
        "b"
    ]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_matched_by_name(frame):
    X = frame({"a": [1.5, 2], "b": [3.5, 4]})
    assert encoded(X, later=frame({"z": ["?"], "b": [6], "a": [5]})) == {"a": [5], "b": [6]}
    with pytest.raises(ValueError, match=r"lacks columns .*'b'"):
        encoded(X, later=frame({"a": [5]}))


@pytest.mark.parametrize(
    ("X", "settings", "error", "message"),
    [
        ({"a": 1}, {}, TypeError, r"pass \[X\]"),
        ([{"a": [1]}], {}, TypeError, "Row 0 of X has a list under 'a'"),
        ([["a"], "bc"], {}, TypeError, "Row 1 of X is neither"),
        ([[1]], {"categorical": ["b"]}, ValueError, "categorical names 'b'"),
        ([{"a": 1}], {"categorical": ["b"]}, ValueError, "categorical names .*'b'"),
        ([[1, 2]], {"categorical": [0], "ignore": [0]}, ValueError, "both name 0"),
    ],
)
def test_bad_input(X, settings, error, message):
    with pytest.raises(error, match=message):
        Encoder(**settings).fit(X)


def test_a_quoted_number_under_a_key_of_quantities():
    encoder = Encoder().fit([{"age": 30}, {"age": 50}])
    assert encoder.transform([{"age": "70"}, {"age": "n/a"}]).toarray().tolist() == [[70], [0]]
    with pytest.raises(ValueError, match="row 1: in column 'age', 'old' is not a number"):
        encoder.transform([{"age": "70"}, {"age": "old"}])


def test_keys_match_as_the_names_of_columns_do():
    later = [{"Age ": 5, "TOWN": "Oslo"}, {"Age": 5, "age": 6}]
    assert encoded([{"age": 1, "town": "Oslo"}], later) == {"age": [5, 6], "town=Oslo": [1, 0]}
    assert encoded([["age"]], [["Age"]]) == {"age": [0]}


def test_a_missing_date_under_a_key_is_its_mean():
    assert encoded([{"day": "1970-01-02"}, {}, {"day": datetime.date(1970, 1, 6)}]) == {
        "day": [1, 3, 5]
    }


def test_many_rows_of_strings_of_equal_length_are_a_table():
    rows = [["yes", "no"], ["no", "no"]] * 10
    assert list(encoded(rows)) == ["x0=no", "x0=yes", "x1=no"]
    assert list(encoded(rows[1:])) == list(encoded(list(map(set, rows)))) == ["no", "yes"]


def test_roles_of_keys():
    X = [
        {
            "body": f"this is message {at}",
            "pair": f"a rather long{at}",
            "row_id": at,
            "index": at % 7,
        }
        for at in range(30)
    ]
    with pytest.warns(UserWarning, match="Left out 'row_id'"):
        roles = Encoder().fit(X).roles_
    assert roles == {"body": "text", "pair": "category", "row_id": "identifier", "index": "number"}
    asked = Encoder(categorical="body", text="pair", numeric="row_id").fit(X).roles_
    assert asked == {"body": "category", "pair": "text", "row_id": "number", "index": "number"}


def test_a_role_needs_all_rows_and_many_texts():
    X = [{"level": at / 7, "band": f"it is {'<>'[at % 2]} 50 a year"} for at in range(300)]
    for at, row in enumerate(X[200:]):
        row["body"] = f"this is message {at}"
    names = Encoder().fit(X).get_feature_names_out().tolist()
    assert {"level", "band=it is < 50 a year", "body: message"} <= set(names)


def test_many_dicts_show_progress(monkeypatch):
    reports = []
    monkeypatch.setattr(progress, "report", lambda *report: reports.append(report))
    Encoder().fit([{"a": 1}] * 8192)
    assert reports == [("Encoding", 0.5, "4,096 rows"), ("Encoding", 1, "8,192 rows")]
