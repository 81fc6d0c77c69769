import pickle

import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import train_test_split

from linsep import MaxEnt, Pocket, evaluate_held_out, read

ROWS = [(1, 3, "a b:2"), (-1, 1, "a"), (-1, 2, "b:0.5 c"), (1, 1, "c")] * 3


def test_tags_namespaces_and_values(write):
    X, y = read(write("1 2 0 first|size:2 tall:1.5 wide |says hi hi\n-1 'second | hi :4 :5\n1 |\n"))
    assert X == [{"size^tall": 3, "size^wide": 2, "says^hi": 2}, {"hi": 1, "0": 4, "1": 5}, {}]
    assert (y.tolist(), y.weights.tolist()) == ([1, -1, 1], [2, 1, 1])


@pytest.mark.parametrize("memory", [None, 1])
def test_an_importance_counts_as_so_many_rows(write, memory):
    X, y = read(write("".join(f"{y} {n} | {x}\n" for y, n, x in ROWS)), memory=memory)
    expected = MaxEnt().fit(*read(write("".join(f"{y} | {x}\n" * n for y, n, x in ROWS), "long")))
    assert_allclose(MaxEnt().fit(X, y).coef_, expected.coef_, atol=1e-4)
    assert evaluate_held_out(MaxEnt(), X, y, cv=2).rows == len(ROWS)


def test_importances_follow_their_rows(write):
    X, y = read(write("".join(f"{y} {n} | {x}\n" for y, n, x in ROWS)))
    rows, _, labels, _ = train_test_split(range(len(X)), pickle.loads(pickle.dumps(y)))
    assert labels.weights.tolist() == [ROWS[row][1] for row in rows]
    with pytest.warns(UserWarning, match="only MaxEnt"):
        Pocket().fit(X, y)


def test_bare_features_under_any_name(write):
    X, y = read(write("0 | red Rome\n1 2 | blue Oslo\n", "data.txt"))
    assert (X[0], (y == 1).weights.tolist()) == ({"red": 1, "Rome": 1}, [1, 2])


def test_rows_to_predict(write, linsep):
    linsep("train", write("1 |f good\n-1 |f bad\n"), "-o model")
    assert linsep("predict model --keep tag", write("a|f bad\n|f good\n")).split() == [
        "tag,prediction",
        "a,-1",
        ",1",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1:0 2:3 |f a", "cost-sensitive or bandit"),
        ("shared |f a", "cost-sensitive or bandit"),
        ("1,2 |f a", "several labels"),
        ("1 1 0.5 |f a", "base prediction"),
        ("1 |f a:x", "'x' stands where a finite number belongs"),
    ],
)
def test_refusals(write, line, message):
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        read(write(f"1 |f b\n{line}\n"))


@pytest.mark.parametrize("row", ["{}|red fox|{}", "{} | red fox | {}", "{}|at 12:30|{}"])
def test_a_table_with_bars_stays_a_table(write, row):
    assert read(write("\n".join(row.format(at % 3, at % 2) for at in range(6))))[0].width == 2
