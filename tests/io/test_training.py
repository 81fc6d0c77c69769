"""Several files, in memory or on disk, against the one file that holds the same rows."""

import numpy as np
import polars as pl
import pytest
import scaling_cases as cases
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

from linsep import (
    AveragedPerceptron,
    Encoder,
    MaxEnt,
    Parts,
    Perceptron,
    evaluate,
    evaluate_held_out,
    read,
)

pytestmark = pytest.mark.filterwarnings("ignore:Left out", "ignore:.* is empty")
WHERE = pytest.mark.parametrize("memory", [None, 1], ids=["in memory", "on disk"])


def write_table(path, frame):
    frame = pl.DataFrame({name: frame[name].tolist() for name in frame}, nan_to_null=True).fill_nan(
        None
    )
    {".csv": frame.write_csv, ".parquet": frame.write_parquet, ".jsonl": frame.write_ndjson}[
        path.suffix
    ](path)


def table_files(folder, suffix):
    X, y = cases.table()
    for number, piece in enumerate(cases.pieces(X.assign(label=y))):
        write_table(folder / f"{number}{suffix}", piece)
    write_table(folder / f"whole{suffix}", X.assign(label=y))
    return folder / f"[0-9]{suffix}", folder / f"whole{suffix}"


def assert_alike(files, whole, memory, encoder=None, **options):
    X, y = read(files, memory=memory, **options)
    assert isinstance(X, Parts) == bool(memory)
    model, expected = (
        MaxEnt(encoder=encoder).fit(*data) for data in ((X, y), read(whole, **options))
    )
    cases.assert_same_model(model, expected)
    assert model.encoder_.roles_ == expected.encoder_.roles_
    assert model.source_ == expected.source_
    return model


@WHERE
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_tables(tmp_path, suffix, memory):
    model = assert_alike(*table_files(tmp_path, suffix), memory, Encoder(min_count=2))
    assert list(model.encoder_.roles_.values()) == [
        "identifier",
        "number",
        "category",
        "date",
        "text",
    ]


@WHERE
def test_svmlight_where_only_one_file_has_index_0(tmp_path, memory):
    X, y = cases.words()
    X = X.tolil()
    X[:, 0], X[cases.STARTS[4], 0] = 0, 1
    X = X.tocsr()
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    dump_svmlight_file(X, y, str(tmp_path / "whole"))
    lines = (tmp_path / "whole").read_text().splitlines(keepends=True)
    for number, piece in enumerate(cases.pieces(lines)):
        (tmp_path / str(number)).write_text("".join(piece))
    assert_alike(tmp_path / "[0-9]", tmp_path / "whole", memory)


BODY = "1.5,a,0\n2.5,b,1\n0.5,a,1\n3.5,b,0\n"
SHOWN, AMBIGUOUS = 'x,z,y\n0.5,"1,25",0\n0.7,"2,5",1\n', 'x,z,y\n0.5,"1,125",0\n0.1,"2,625",1\n'
DIFFERENCES = {
    "codes that are words later": (
        "x,z,y\n1,1,0\n2,02,1\n3,1,1\n",
        "x,z,y\n4,a,0\n5,b,1\n6,c,1\n",
        "x,z,y\n4,1,0\n5,2,1\n",
    ),
    "a column that starts empty": ("x,z,y\n1,,0\n2,,1\n", "x,z,y\n3,7,0\n4,9,1\n"),
    "a gap that is a category": ("x,z,y\n1,?,0\n2,?,1\n", "x,z,y\n" + BODY),
    "other letter case": ("x,z,y\n1,A,0\n2,B,1\n", "x,z,y\n" + BODY),
    "labels as numbers and as text": ("x,z,y\n1,5,1\n2,7,0\n", "x,z,y\n3,NA,+1\n4,8,0.0\n"),
    "one class in each": ("x,z,y\n1,a,no\n2,b,no\n", "x,z,y\n3,a,yes\n1.5,a,yes\n"),
    "a header in the first alone": ("x,z,y\n" + BODY, BODY),
    "no header, and a gap later": ("1,5,1\n2,7,0\n", "3,NA,1\n4,8,0\n"),
    "labels that look like numbers in one": ("x,z,y\n1,5,+1\n2,7,-1\n", "x,z,y\n3,4,+1\n4,8,3+\n"),
    "codes with few words in one": ("x,z,y\n1,1,0\n2,2,1\n3,1,1\n4,w,0\n", "x,z,y\n" + BODY),
    "a mark that only an earlier file shows": (SHOWN, AMBIGUOUS),
    "a mark that only a later file shows": (AMBIGUOUS, SHOWN),
    "named features": ("A w=a p=1\nB w=b p=1\n", "C w=c p=2\nA w=a p=3\n"),
    "a key that comes later": (
        '{"x":1,"y":0}\n{"x":2,"y":1}\n',
        '{"x":3,"z":1,"y":0}\n{"x":1,"z":4,"y":1}\n',
    ),
}


@WHERE
@pytest.mark.filterwarnings("ignore:In column")
@pytest.mark.parametrize("name", DIFFERENCES)
def test_files_that_look_different_alone(write, name, memory):
    first, *others = DIFFERENCES[name]
    files = [write(text, f"part{number}") for number, text in enumerate(DIFFERENCES[name])]
    whole = write(first + "".join(text.removeprefix("x,z,y\n") for text in others))
    X, y = read(files, memory=memory)
    cases.assert_same_model(MaxEnt().fit(X, y), MaxEnt().fit(*read(whole)))


def test_columns_are_matched_by_name(write):
    X, y = read([write("x,z,y\n1,a,0\n", "a.csv"), write("Y;Z;x\n1;b;2,5\n", "b.csv")])
    assert (X.rows(), y.tolist()) == ([(1, "a"), (2.5, "b")], [0, 1])


@WHERE
@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("x,y\n1,0\n", "b.csv: it lacks columns that the first file has: 'z'"),
        ("x,z,w,y\n1,a,2,0\n", "b.csv: it has columns that the first file lacks: 'w'"),
        ("1 1:2\n0 2:1\n", "b.csv: its format is svmlight"),
        ("x,z,y\n1,a,0\n2,a\n3,a,1\n", "b.csv, line 3: found 2 fields"),
        (
            "x,z,y\n" + BODY + "1,a,yes\n",
            "b.csv, line 6: in the label column 'y', 'yes' is not a number",
        ),
        ("x,z,y\napprox 5,a,0\n", "b.csv, line 2: in column 'x', 'approx 5' is not a number"),
        ("x,z,y\n1,a,0\n-2,a,1\n", "b.csv, line 3: Negative values"),
    ],
)
def test_a_message_names_the_file(write, linsep, second, message, memory):
    files = write("x,z,y\n" + BODY * 3, "a.csv"), write(second, "b.csv")
    assert message in linsep.error("train", *files, "--solver=gis", *["--memory=1B"] * bool(memory))


def test_slips_in_the_names_of_files(write, tmp_path):
    with pytest.raises(ValueError, match="No file matches"):
        read(tmp_path / "*.csv")
    with pytest.raises(ValueError, match="given twice"):
        read([write(BODY, "a.csv"), tmp_path / "*.csv"])
    assert len(read(write(BODY, "d[1].csv"))[1]) == 4
    for size in ("4", "lots", 0, "0GB"):
        with pytest.raises(ValueError, match="memory must be a size"):
            read(tmp_path / "a.csv", memory=size)


def test_one_file_of_several_batches(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40_000, 4))
    frame = pl.DataFrame(values).with_columns(y=np.sort(rng.integers(3, size=len(values))))
    frame.write_csv(path := tmp_path / "data.csv")
    assert len(read(path, memory="1MB")[0].sizes) == 4
    assert isinstance(read(path, memory="1GB")[0], pl.DataFrame)
    assert len(read(path, memory="1MB", rows=30_000)[1]) == 30_000
    assert_alike(path, path, "1MB", positive=1)


@pytest.mark.parametrize("shuffle", ["epoch", "once", "never"])
def test_the_averaged_perceptron_gives_the_same_bits(tmp_path, shuffle):
    files, whole = table_files(tmp_path, ".csv")
    model = AveragedPerceptron(epochs=3, shuffle=shuffle, scale="std", random_state=0)
    expected = model.fit(*read(whole)).coef_
    assert_array_equal(model.fit(*read(files, memory=1)).coef_, expected)


def test_evaluations_and_predictions_of_parts(tmp_path):
    files, whole = table_files(tmp_path, ".parquet")
    (X, y), (parts, labels) = read(whole, positive="stay"), read(files, positive="stay", memory=1)
    model = MaxEnt().fit(X, y)
    assert_array_equal(model.predict_proba(parts), model.predict_proba(X))
    pairs = [
        (evaluate(model, parts, labels, training=parts), evaluate(model, X, y, training=X)),
        [evaluate_held_out(model, *data, cv=2) for data in ((parts, labels), (X, y))],
    ]
    for result, expected in pairs:
        assert (result.errors, result.duplicates) == (expected.errors, expected.duplicates)
        assert_allclose(
            [result.log_loss, result.roc_auc], [expected.log_loss, expected.roc_auc], rtol=1e-5
        )
    with pytest.raises(TypeError, match="X lies in parts"):
        Perceptron().fit(parts, labels)


def test_files_that_were_joined_end_to_end(write):
    with pytest.warns(UserWarning, match="1 repeating the header"):
        X, _ = read(write(("x,z,y\n" + BODY) * 2))
    assert X["x"].to_list() == [1.5, 2.5, 0.5, 3.5] * 2


def test_tuning_on_parts_with_a_list_of_labels():
    (X, y), (parts, _) = read("sample:iris"), read("sample:iris", memory=1)
    model = MaxEnt(alpha="cv", alphas=[1, 10], folds=2)
    expected = model.fit(X, y.tolist()).cv_curve_.log_loss
    assert_allclose(model.fit(parts, y.tolist()).cv_curve_.log_loss, expected, rtol=1e-5)
