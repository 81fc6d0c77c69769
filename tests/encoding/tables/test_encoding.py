import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from linsep import AveragedPerceptron, Encoder, MaxEnt
from linsep.schema.dates import days_from_text
from linsep.schema.words import words_of

frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])


@frames
def test_missing_numbers(frame):
    encoder = Encoder().fit(frame({"a": [1.0, None, float("nan"), 3.0], "b": [1, 2, 3, 6]}))
    assert encoder.get_feature_names_out().tolist() == ["a", "a is missing", "b"]
    later = frame({"a": [None, 5.0], "b": [7, None]})
    assert encoder.transform(later).toarray().tolist() == [[2, 1, 7], [5, 0, 3]]


@frames
def test_a_gap_that_training_never_had_gets_the_mean(frame):
    encoder = Encoder().fit(frame({"a": [1.0, 3.0], "b": [True, False]}))
    assert encoder.transform(frame({"a": [None, 5.0], "b": [True, True]})).tolist() == [
        [2, 1],
        [5, 1],
    ]


def test_the_types_of_pandas():
    X = pd.DataFrame(
        {
            "count": pd.array([1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "grade": pd.Categorical([3, 5]),
            "when": pd.to_datetime(["1970-01-03 01:00", None]).tz_localize("Europe/Oslo"),
            "wait": pd.to_timedelta([1, 2], "m"),
            "town": pd.array(["Oslo", None], "string"),
        }
    )
    expected = [[1, 0, 1, 0, 1, 0, 2, 0, 60, 0, 1], [1, 1, 1, 1, 0, 1, 2, 1, 120, 1, 0]]
    assert Encoder().fit_transform(X).toarray().tolist() == expected


def test_words_in_other_scripts():
    assert words_of("免费iPhone15です。हिंदी Cafe\u0301") == [
        "免",
        "费",
        "iphone15",
        "で",
        "す",
        "हिंदी",
        "café",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-02 13:30",
        "2024/3/2T14:30:00+01:00",
        "02.03.2024 1:30 PM",
        "2 March 2024, 13:30",
        "Mar 2nd, 2024 13:30",
        "Saturday, March 2, 2024 13:30",
        "Sat, 02 Mar 2024 13:30:00 GMT",
        "2024/03/02 2:30:00 PM GMT+1",
        "2. 3. 2024 13:30",
        "02/Mar/2024:19:00:00 +0530",
        "02MAR24 13:30",
        "2024年3月2日 13:30",
    ],
)
def test_spellings_of_a_date(text):
    assert_allclose(
        days_from_text(text, "dmy"),
        (datetime.date(2024, 3, 2) - datetime.date(1970, 1, 1)).days + 13.5 / 24,
        rtol=1e-14,
    )


def test_the_order_of_day_and_month_is_never_guessed():
    unsure = pl.DataFrame({"day": ["01/02/1970", "03/02/1970"]})
    with pytest.raises(
        ValueError, match=r"'01/02/1970' could have the day or the month first.*date_order"
    ):
        Encoder().fit(unsure)
    assert Encoder(date_order="dmy").fit_transform(unsure).toarray().tolist() == [[31], [33]]
    remembering = Encoder().fit(pl.DataFrame({"day": ["01/13/1970", "01/02/1970"]}))
    assert remembering.transform(unsure).toarray().tolist() == [[1], [60]]


def test_options_overrule_the_roles():
    X = pl.DataFrame({"id": [5, 6, 9], "n": [1, 2, 2], "w": ["a b", "a b", "c"], "z": [0, 0, 1]})
    encoder = Encoder(numeric="id", categorical=["n"], text=["w"], ignore=["z"]).fit(X)
    assert list(encoder.roles_.values()) == ["number", "category", "text", "ignored"]


def test_a_row_counter_cannot_give_away_sorted_labels():
    X = pl.DataFrame({"sample": np.arange(1, 41), "noise": np.arange(40) % 2})
    with pytest.warns(UserWarning, match="Left out 'sample'"):
        model = MaxEnt().fit(X, [0] * 20 + [1] * 20)
    assert model.feature_names_.tolist() == ["noise"]


def test_the_limits_on_classes_and_weights():
    with pytest.raises(ValueError, match="10,001 classes, and the limit"):
        MaxEnt().fit(np.zeros((10_001, 1)), np.arange(10_001))
    with pytest.raises(ValueError, match="weights, and the limit"):
        MaxEnt().fit([{f"{row} {at}" for at in range(3)} for row in range(9000)], np.arange(9000))


def test_gaps_are_filled_with_the_weighted_mean():
    X, y, weights = (
        pd.DataFrame({"a": [0, 1, None, None, 9, 1e3]}),
        np.array([0, 1, 1, 0, 0, 1]),
        [1, 2, 1, 1, 3, 0],
    )
    repeated = MaxEnt().fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    assert_allclose(MaxEnt().fit(X, y, sample_weight=weights).coef_, repeated.coef_, atol=1e-9)


@pytest.mark.parametrize("convert", [float, str])
def test_one_word_does_not_turn_numbers_into_categories(convert):
    with pytest.raises(ValueError, match="row 30: in column 'p', 'approx 5' is not a number"):
        Encoder().fit(pd.DataFrame({"p": [*(convert(at / 7) for at in range(30)), "approx 5"]}))


def test_times_of_day_and_intervals():
    X = pd.DataFrame(
        {"at": [datetime.time(0, 1), datetime.time(1)], "band": pd.cut([1, 9], [0, 5, 10])}
    )
    encoder = Encoder()
    assert encoder.fit_transform(X).toarray().tolist() == [[60, 1, 0], [3600, 0, 1]]
    assert encoder.encoding_.features()[1] == ("band", "(0, 5]")


@pytest.mark.parametrize(
    ("years", "expected"),
    [([45, 68, 69, 99, 4], [1945, 1968, 1969, 1999, 2004]), ([70, 24, 55], [1970, 2024, 2055])],
)
def test_two_digit_years(years, expected):
    X = pl.DataFrame({"day": [f"25/12/{year:02}" for year in years]})
    days = [(datetime.date(year, 12, 25) - datetime.date(1970, 1, 1)).days for year in expected]
    encoder = Encoder().fit(X)
    assert [encoder.transform(X[row]).toarray().item() for row in range(len(X))] == days


def test_min_count_does_not_depend_on_other_columns():
    X = pl.DataFrame({"rare": [1.0, 0, 0, 0], "common": [1.0, 2, 3, 4]})
    gappy = X.with_columns(common=pl.Series([1.0, 2, 3, None]))
    assert [
        Encoder(min_count=2).fit(each).get_feature_names_out().tolist() for each in (X, gappy)
    ] == [["common"]] * 2
    assert Encoder(min_count=9).fit_transform(gappy).shape == (4, 0)


@pytest.mark.parametrize("frame", [pl.DataFrame, lambda data: pd.DataFrame(data, dtype="Int64")])
def test_long_codes_with_gaps_stay_apart(frame):
    X = frame({"code": [2**60 + 1, 2**60 + 2, None]})
    assert_array_equal(Encoder(categorical="all").fit_transform(X).toarray(), np.eye(3))


@frames
def test_numbers_that_came_as_text(frame):
    encoder = Encoder().fit(frame({"a": ["?", "0,5", "1.000,5"]}))
    assert encoder.transform(frame({"A ": ["2.500", "?"]})).toarray().tolist() == [
        [2500, 0],
        [500.5, 1],
    ]


@frames
def test_spellings_of_a_category_are_merged_unless_it_is_declared(frame):
    X = frame({"town": ["Oslo", "oslo ", "Oslo", "Rome"]})
    with pytest.warns(UserWarning, match="'oslo' is taken to be 'Oslo'"):
        assert Encoder().fit_transform(X).sum(axis=0).tolist() == [3, 1]
    assert Encoder(categorical="town").fit_transform(X).sum(axis=0).tolist() == [2, 1, 1]


def test_the_types_of_polars_and_arrow():
    zoned = pl.Series([datetime.datetime(1970, 1, 2, 1)] * 2).dt.replace_time_zone("Europe/Oslo")
    X = pl.DataFrame(
        {"^a.*$": pl.Series([2**70, None], dtype=pl.Int128), "b": [np.nan, 3], "c": zoned}
    )
    assert Encoder().fit_transform(X).toarray().tolist() == [
        [2**70, 0, 3, 1, 1],
        [2**70, 1, 3, 0, 1],
    ]
    for each in (X[:, 1:].to_arrow(), X[:, 1:].to_arrow().to_batches()[0]):
        assert Encoder().fit_transform(each).toarray().tolist() == [[3, 1, 1], [3, 0, 1]]


@pytest.mark.parametrize(
    ("cells", "note"),
    [([None] * 6, "Column '{}' is empty"), (["x", "z"] * 3, "column '{}' holds nothing")],
)
@pytest.mark.parametrize("name", ["town", "text"])
def test_a_column_that_is_unlike_that_of_training(name, cells, note):
    X = pl.DataFrame({"town": ["Oslo", "Rome"] * 3, "text": ["a good day", "a bad day"] * 3})
    with pytest.warns(UserWarning, match=note.format(name)):
        MaxEnt().fit(X, [0, 1] * 3).predict(X.with_columns(pl.Series(name, cells, pl.String)))


def test_the_only_column_is_empty():
    with pytest.raises(ValueError, match="'review' is empty"):
        Encoder().fit(pd.DataFrame({"review": ["", None]}))


@pytest.mark.parametrize(
    "cells", [["a", "b"], [-1.0, 1], ["it was very good indeed", "it was quite bad indeed"]]
)
def test_a_column_that_is_empty_in_the_first_batch_is_learnt_later(cells):
    model, y = AveragedPerceptron(random_state=0), [0, 1] * 20
    model.partial_fit(pd.DataFrame({"a": np.nan, "text": ["the same text each time"] * 40}), y)
    X = pd.DataFrame({"a": cells * 20, "text": "the same text each time"})
    for _ in range(10):  # the average also holds the first batch's weights, which are noise
        model.partial_fit(X, y)
    assert model.score(X, y) == 1


def test_texts_may_be_missing():
    model = MaxEnt().fit([float("nan"), "good film", "bad film"], [0, 1, 0])
    assert model.decision_function([None]) == model.intercept_


def test_codes_that_training_saw_rounded_still_match():
    codes = [10**18 + 1, 10**18 + 1001]
    encoder = Encoder(categorical="all").fit(pl.DataFrame({"code": np.array(codes, float)}))
    assert_array_equal(encoder.transform(pl.DataFrame({"code": codes})).toarray(), np.eye(2))
