from pathlib import Path

import pytest

from linsep import CRF, SequencePerceptron, load, read

SENTENCES = [
    [("Ada", "N", "B-PER"), ("Byron", "N", "I-PER"), ("won", "V", "O")],
    [("#", "#", "O"), ("1", "C", "O")],
    [("See", "V", "O"), ("café", "N", "B-LOC"), (",", ",", "O"), ('"', "Q", "O")],
] * 4
X = [[token[:2] for token in own] for own in SENTENCES]
Y = [[token[2] for token in own] for own in SENTENCES]


def text_of(line=" ".join, start="", between="\n"):
    return between.join(start + "".join(f"{line(each)}\n" for each in own) for own in SENTENCES)


def written(name, text):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize(
    "text",
    [
        text_of(),
        "\ufeff" + text_of("\t".join).replace("\n", "\r\n") + "\r\n\r\n",
        "-DOCSTART- -X- O\n\n" + text_of("   ".join, "# sent_id = 1\n", " \n\n"),
        "\n".join(
            "".join(f"{at} {' '.join(each)}\n" for at, each in enumerate(own, 1))
            for own in SENTENCES
        ),
    ],
)
def test_columns_as_people_write_them(linsep, text):
    found = read(written("train.txt", text))
    assert (found[0], found[1].tolist()) == (X, Y)
    result = linsep.json("train train.txt --test train.txt -o model")
    assert (result["rows"], result["f1"], result["objective"]) == (
        36,
        1,
        CRF().fit(X, Y).objective_,
    )
    lines, labels = (
        linsep("predict model train.txt").splitlines(),
        [each for own in Y for each in own],
    )
    pairs = zip(text.lstrip("\ufeff").splitlines(), lines, strict=True)
    assert [new.removeprefix(old).strip() for old, new in pairs if new != old] == labels


def test_files_without_labels_and_other_label_columns(linsep):
    linsep("train --model sequence-perceptron -o model", written("a.conll", text_of()))
    bare = written("b.txt", text_of(lambda token: " ".join(token[:2])))
    assert linsep("predict model", bare) == text_of()
    assert "label in column 3" in linsep.error("evaluate model", bare)
    assert "LOC" in linsep("evaluate model a.conll").partition("Spans")[2]
    assert "B-PER -> I-PER" in linsep("explain model")
    assert "'Byron', is tagged as I-PER" in linsep("explain model a.conll --row 0")
    linsep("train a.conll --label 2 --cv 2 -o tags --plot tags.png")
    assert not any("column" in name for name in load("tags").feature_names_)
    assert linsep("predict tags --proba", written("words", "Ada\n")).startswith("Ada N 0.")


def test_conllu(linsep):
    rows = [
        "# text = du vin",
        "1-2\tdu",
        "1\tde\tde\tADP",
        "2\tle\tle\tDET",
        "2.1\test",
        "3\tvin rouge\tvin\tNOUN",
    ]
    rows = [row if row[0] == "#" else row + "\t_" * (9 - row.count("\t")) for row in rows]
    X, y = read(written("ud.txt", "\n".join([*rows, "", ""]) * 3))
    assert (X[0], y[0]) == (["de", "le", "vin rouge"], ["ADP", "DET", "NOUN"])
    assert "f1" not in linsep.json("train ud.txt --test ud.txt -o model")
    ends = [line.split("\t")[10:] for line in linsep("predict model ud.txt").splitlines()[:7]]
    assert ends == [[], ["_"], ["ADP"], ["DET"], ["_"], ["NOUN"], []]


def test_crfsuite(linsep):
    text = "A\tw=a\\:b\tn=x:2.5\nB\tw=c\t__EOS__\n\n" * 3
    assert read(written("data.txt", text))[0][0] == [{"w=a:b": 1, "n=x": 2.5}, ["w=c", "__EOS__"]]
    assert linsep.json("train data.txt --test data.txt")["test_errors"] == 0


def test_a_header_is_no_token():
    assert read(written("data.tsv", "word\tpos\ttag\n" + text_of("\t".join)))[0] == X


def test_files_that_do_not_fit_the_model(linsep):
    CRF().fit([[{"w": "a"}, {"w": "b"}]], [["A", "B"]]).save("dicts")
    assert "only Python" in linsep.error("predict dicts", written("a.conll", text_of()))
    linsep(
        "train --alpha cv -o words",
        written("b.conll", text_of(lambda each: " ".join(each[::2]))),
    )
    assert "such as 'N'" in linsep.error("evaluate words a.conll")


def test_a_table_with_blank_lines_stays_one():
    assert read(written("data.txt", "1 2 a\n2 1 b\n\n3 3 a\n\n5 1 b\n"))[0].shape == (4, 2)


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("train", "a N O\nb O\nc N B\n", "line 2: the line has 2 columns, but the others have 3"),
        ("train", "a\nb\n", "a word and then its label"),
        ("train --label 1", text_of(), "column from 2 to 3"),
        ("train --model maxent", text_of(), "--model must be crf"),
        ("train --format table --model crf", "a,b\n1,x\n2,y\n", "needs sentences"),
        ("separable", text_of(), "this command takes rows"),
    ],
)
def test_bad_files(linsep, command, text, cause):
    assert cause in linsep.error(command, written("data.conll", text))


def test_parts_never_split_a_sentence(monkeypatch):
    monkeypatch.setattr("linsep.io.text.streams._CHUNK_BYTES", 70)
    monkeypatch.setattr("linsep.io.datasets.batch_size_for", lambda memory: 70)
    parts, labels = read(written("data.conll", text_of()), memory=100)
    assert len(parts.sizes) > 2
    assert (model := CRF().fit(parts, labels)).objective_ == pytest.approx(
        CRF().fit(X, Y).objective_
    )
    assert (model.predict(parts), model.score(parts, labels)) == (Y, 1)
    one, other = (
        SequencePerceptron(shuffle="never").fit(*each) for each in ((parts, labels), (X, Y))
    )
    assert one.predict_best(X, 2) == other.predict_best(X, 2)


@pytest.mark.parametrize("header", ["TOKEN\tTAG", "Word\tNER"])
def test_a_header_in_any_case(write, header):
    assert list(read(write(f"{header}\n" + "EU\tB-ORG\nsaid\tO\n\n" * 5, "a.conll"))[1][0]) == [
        "B-ORG",
        "O",
    ]


def test_a_hash_is_a_token_if_it_has_the_columns(write):
    X, _ = read(
        write("# a comment of some more words\na DT x y z O\n# SYM x y z B-X\n\n" * 5, "a.conll")
    )
    assert [token[0] for token in X[0]] == ["a", "#"]


def test_columns_in_the_wrong_places_are_refused(write, linsep):
    write("".join(f"O\tw{at}\nB-X\tv{at}\n\n" for at in range(100)), "a.conll")
    assert "Put the word first" in linsep.error("train a.conll")
    write("a DT B-X\ncat NN I-X\nsat VB O\n\n" * 3, "b.conll")
    linsep("train b.conll -o m")
    write("a B-X\ncat I-X\nsat O\n\n" * 3, "c.conll")
    assert "the last column holds labels" in linsep.error("predict m c.conll")
    write("The cat sat on the mat .\n", "d.txt")
    assert "each token on its own" in linsep.error("predict m d.txt")


def test_crfsuite_without_labels(write, linsep):
    write(
        "A\tw=a\tbias=1\nB\tw=b\tbias=1\n\nB\tw=b\tbias=1\nB\tw=b\tbias=1\nA\tw=a\tbias=1\n\n" * 3,
        "a.crfsuite",
    )
    linsep("train a.crfsuite -o m")
    write("w=a\tbias=1\n\nw=b\tbias=1\n", "b.crfsuite")
    assert linsep("predict m b.crfsuite") == "w=a\tbias=1\tA\n\nw=b\tbias=1\tB\n"
