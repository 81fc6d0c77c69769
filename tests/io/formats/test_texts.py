"""fastText's lines, and folders of texts."""

import pytest
from numpy.testing import assert_array_equal

from linsep import MaxEnt, read

REVIEWS = [
    ("bad", 'cold, and "slow"'),
    ("bad", "stale"),
    ("good", "warm and quick"),
    ("good", "1999"),
]


def assert_as_in_python(X, y):
    model, expected = MaxEnt().fit(X, y), MaxEnt().fit(*list(zip(*REVIEWS, strict=True))[::-1])
    assert_array_equal(model.feature_names_, expected.feature_names_)
    assert_array_equal(model.coef_, expected.coef_)
    return model


@pytest.mark.parametrize("line", ["__label__{0} {1}\n", "{1}\t__label__{0}\r\n"])
def test_fasttext(write, line):
    model = assert_as_in_python(*read(write("".join(line.format(*each) for each in REVIEWS))))
    X, y = read(write('"cold\nwarm, quick\n'), like=model)
    assert y is None
    assert_array_equal(model.predict_proba(X), model.predict_proba(['"cold', "warm, quick"]))


@pytest.mark.parametrize(
    "text",
    [
        "__label__a x\n__label__a __label__b y\n",
        "0 1:1\n2,0 1:2\n",
        '{"x":[1],"y":0}\n{"x":[2],"y":[0,2]}',
    ],
)
def test_several_labels_in_a_row(write, text):
    assert sorted(map(len, read(write(text))[1])) == [1, 2]


def test_a_folder_for_each_class(tmp_path, linsep):
    for number, (label, text) in enumerate(REVIEWS):
        (tmp_path / "all" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "all" / label / f"{number}.txt").write_text(text + "\n")
    for stray in ("README", "bad/.DS_Store"):
        (tmp_path / "all" / stray).write_bytes(b"\0\1")
    with pytest.warns(UserWarning, match="Left out 'README'"):
        assert_as_in_python(*read("all")).save("model")
    assert linsep("predict model all/bad --keep file").split()[1:] == ["0.txt,bad", "1.txt,bad"]
    assert "also an input" in linsep.error("train all -o all/bad/0.txt")
    (tmp_path / "model").unlink()
    with pytest.raises(ValueError, match=r"must hold only texts.*such as .*all\.$"):
        read(tmp_path)
