import datetime
import io

import pytest
import scipy.io.arff
from numpy.testing import assert_allclose

from linsep import MaxEnt, read

HEADER = """@relation r
@attribute size real
@attribute grade {3,1,2}
@attribute class {a,'b c'}
@data
"""


def test_against_scipy(write):
    text = "% about\n\n" + HEADER + "1.5,1,'b c'\n% between\n?,3,a\n-2e3,2,a\n"
    (X, y), (expected, _) = read(write(text)), scipy.io.arff.loadarff(io.StringIO(text))
    assert_allclose(X["size"].to_numpy(), expected["size"])
    assert (X["grade"].to_list(), y.tolist()) == (["1", "3", "2"], ["b c", "a", "a"])


def test_declared_types_are_believed(write):
    header = "@relation r\n@attribute code string\n@attribute at date \"dd.MM.yy 'at' HH\"\n"
    path = write(header + HEADER[12:] + "12,'01.02.24 at 06',1,1,a\n7,?,2,3,'b c'\n")
    X, y = read(path)
    assert X["at"].to_list() == [datetime.datetime(2024, 2, 1, 6), None]
    assert list(MaxEnt().fit(X, y).encoder_.roles_.values()) == [
        "category",
        "date",
        "number",
        "category",
    ]


def test_a_coordinate_named_y_is_not_the_label(write):
    text = "@relation r\n@attribute y real\n@attribute inside {A,B}\n@data\n1,A\n2,B\n"
    assert read(write(text))[1].tolist() == ["A", "B"]


def test_a_sparse_row_leaves_out_zeros_and_first_values(write):
    X, y = read(write(HEADER + "{0 2.5, 2 'b c'}, {3}\n{}\n{0 ?,1 2}\n"))
    assert (X.rows(), y.tolist()) == ([(2.5, "3"), (0, "3"), (None, "2")], ["b c", "a", "a"])
    assert y.weights.tolist() == [3, 1, 1]


def test_wide_sparse_rows_are_named_features(write):
    header = "".join(f"@attribute w{at} numeric\n" for at in range(3000))
    path = write(f"@relation r\n{header}@attribute kind {{p,q}}\n@data\n{{7 2}}\n{{8 1,3000 q}}\n")
    X, y = read(path)
    assert (X, y.tolist()) == ([{"w7": 2}, {"w8": 1}], ["p", "q"])
    assert (model := MaxEnt().fit(X, y)).score(*read(path, like=model)) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,4,a\n", "line 6: '4' is not a value of the nominal attribute 'grade'"),
        (HEADER + "big,1,a\n", "line 6: 'big' is not a value of the numeric attribute 'size'"),
        (HEADER + "1,a\n", "line 6: found 2 values"),
        (HEADER + "{3 1}\n", "line 6: braces must hold"),
        ("@relation r\n@attribute bag relational\n", "line 2: .*'relational' is not read"),
        ("@relation r\n@attribute x real\n", "no @data"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_files(write, text, message):
    with pytest.raises(ValueError, match=message):
        read(write(text))
