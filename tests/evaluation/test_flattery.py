"""Labels are noise here, so a score above chance must not occur, or must be explained."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    RepeatedStratifiedKFold,
    StratifiedKFold,
)

from linsep import CRF, MaxEnt, MaxEntChoice, evaluate, evaluate_held_out, load, read

RNG = np.random.default_rng(0)
SORTED = pd.DataFrame({"f": RNG.normal(size=400), "label": np.arange(400) // 200})
RISING = np.sort(RNG.choice(10**6, 400, replace=False))


def patients(count, visits):
    owners = np.arange(count).repeat(visits)
    X = pd.DataFrame(RNG.normal(size=(count, 30))[owners] + RNG.normal(0, 0.1, (len(owners), 30)))
    return X.rename(columns=str), RNG.permutation(np.arange(count) % 2)[owners], owners


@pytest.mark.parametrize("place", [0, 3])
def test_candidates_that_tie_share_the_credit(place):
    X, y, groups = np.ones((40, 1)), np.arange(40) % 4 == place, np.arange(40) // 4
    model = MaxEntChoice().fit(X, y, groups=groups)
    assert model.score(X, y, groups) == evaluate(model, X, y, groups=groups).accuracy == 0.25


@pytest.mark.parametrize(
    ("name", "form", "count"), [("patient_id", "{}", 16), ("subject", "Subject {}", 40)]
)
def test_people_stay_together(name, form, count):
    X, y, owners = patients(count, 10)
    with pytest.warns(UserWarning, match="together"):
        result = evaluate_held_out(
            MaxEnt(), X.assign(**{name: list(map(form.format, owners))}), y, cv=4
        )
    assert result.accuracy < 0.75
    assert not result.shared


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "asked",
    [
        {"cv": StratifiedKFold(3, shuffle=True, random_state=0)},
        {"cv": 3, "times": np.arange(240) % 8},
        {"cv": 3, "groups": np.arange(240) % 8},
    ],
)
def test_other_splits_count_the_people_that_they_share(asked):
    X, y, owners = patients(30, 8)
    result = evaluate_held_out(MaxEnt(), X.assign(patient_id=owners), y, **asked)
    assert result.shared == {"patient_id": result.rows}


def test_a_test_file_counts_shared_groups(linsep):
    X, y, owners = patients(30, 4)
    X.assign(ward=owners, label=y)[:100:2].to_csv("a.csv", index=False)
    X.assign(ward=owners, label=y)[1::2].to_csv("b.csv", index=False)
    assert "50 have a 'ward' that training has" in linsep("train a.csv --group ward --test b.csv")


@pytest.mark.parametrize(
    "frame",
    [
        SORTED.assign(index=RNG.permutation(RISING))
        .sort_values("index")
        .assign(label=SORTED.label.array)
        .sample(frac=1, random_state=0),
        SORTED.sample(frac=1, replace=True, random_state=0).reset_index(names="__index_level_0__"),
        SORTED.assign(customer_id_x=RISING),
        SORTED.assign(file=[f"data/{label}/img {at}.jpg" for at, label in enumerate(SORTED.label)]),
    ],
)
@pytest.mark.filterwarnings("ignore:Splits keep")
def test_numberings_are_left_out(frame):
    assert (
        evaluate_held_out(
            MaxEnt(scale="std"), frame.drop(columns="label"), frame.label, cv=5
        ).accuracy
        < 0.65
    )


@pytest.mark.parametrize("column", [RISING, np.arange(4000, 0, -10)])
def test_any_other_column_that_follows_sorted_labels_is_named(column, recwarn):
    X = np.c_[SORTED.f, column]
    MaxEnt().fit(X, RNG.permutation(SORTED.label))
    assert not recwarn
    with pytest.warns(UserWarning, match="sorted by label and also by 'x1'"):
        MaxEnt().fit(X, SORTED.label)


def test_intervals_over_few_groups_cover():
    model, n_covered = MaxEnt().fit([[0], [1]], [0, 1]), 0
    for _ in range(300):
        y = RNG.random(120) < RNG.beta(2, 2, 4).repeat(30)
        result = evaluate(model, np.ones((120, 1)), y * 1, groups=np.arange(120) // 30)
        n_covered += result.intervals["accuracy"][0] < 0.5 < result.intervals["accuracy"][1]
    assert n_covered > 0.9 * 300


def test_a_group_counts_once_over_all_batches():
    X, y, owners = patients(10, 20)
    model, names = MaxEnt().fit(X[:100], y[:100]), [f"p{each}" for each in owners]
    halves = [evaluate(model, X[at::2], y[at::2], groups=names[at::2]) for at in (0, 1)]
    for name, ends in evaluate(model, X, y, groups=owners).intervals.items():
        assert (halves[0] + halves[1]).intervals[name] == pytest.approx(ends)


def test_repeated_splits_leave_the_interval_as_wide():
    X, y = RNG.normal(size=(100, 3)), np.arange(100) % 2
    once, often = (
        np.ptp(evaluate_held_out(MaxEnt(), X, y, cv=cv).intervals["accuracy"])
        for cv in (5, RepeatedStratifiedKFold(n_repeats=5, random_state=0))
    )
    assert often == pytest.approx(once, rel=0.05)


@pytest.mark.parametrize("cv", [3, GroupShuffleSplit(1, random_state=0)])
def test_groups_split_alike_in_any_container(cv):
    groups = RNG.integers(2000, 2020, 400)
    losses = {
        evaluate_held_out(MaxEnt(), SORTED[["f"]], SORTED.label, cv=cv, groups=each).log_loss
        for each in (groups, groups.tolist(), pl.Series(groups), pd.Series(groups * 1.0))
    }
    assert len(losses) == 1


def test_a_splitter_takes_any_groups():
    groups = [("ward", at % 7) if at % 2 else at % 5 for at in range(400)]
    result = evaluate_held_out(
        MaxEnt(), SORTED[["f"]], SORTED.label, cv=GroupKFold(3), groups=groups
    )
    assert result.rows == 400


def test_the_baseline_follows_the_weights(tmp_path):
    X, y, weights = np.zeros((10, 1)), np.arange(10) < 2, np.r_[50, 42, np.ones(8)]
    MaxEnt().fit(X, y, weights).save(tmp_path / "m")
    assert evaluate(load(tmp_path / "m"), X, y, sample_weight=weights).baseline == 0.92


def test_repeated_sentences_are_counted():
    X, y = [["a", "b"], ["c", "d", "e"]], [["A", "B"], ["A", "B", "B"]]
    assert evaluate(CRF().fit(X, y), [X[1], ["f", "g"]], y[::-1], training=X).duplicates == 3


def test_duplicates_are_found_in_any_spelling(write):
    X, y = read(write("day,code,label\n2024-01-02,7,a\n2024-01-03,x,b\n"))
    later = pd.DataFrame({"day": pd.to_datetime(["2024-01-02"]), "code": [7]})
    assert evaluate(MaxEnt().fit(X, y), later, ["a"], training=X).duplicates == 1


@pytest.mark.parametrize("form", ["%m.%Y", "%Y-%m", "%m/%Y", "%YQ%q"])
def test_months_and_quarters_order_rows(form, linsep):
    months = pd.period_range("2019-01", periods=36, freq="M").repeat(4)
    is_late = months.year == 2021
    labels = np.where(is_late, "late", np.resize(["a", "b"], 144))
    pd.DataFrame({"month": months.strftime(form), "f": SORTED.f[:144], "label": labels}).to_csv(
        "a.csv", index=False
    )
    result = linsep.json("train a.csv --time month --ignore month --holdout 0.33")
    assert result["test_rows"] == result["test_errors"] == is_late.sum()
