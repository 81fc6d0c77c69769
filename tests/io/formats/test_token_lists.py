import json

import pytest

from linsep import read

X = [["Ada", "Byron", "saw", "Rome"], ["they", "saw", "Ada"]] * 3
Y = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "O", "B-PER"]] * 3


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def test_from_the_file_to_tags(write, linsep):
    rows = [
        {"id": "7", "tokens": a, "pos": [1] * len(a), "ner_tags": b}
        for a, b in zip(X, Y, strict=True)
    ]
    found, labels = read(path := write(lines(rows), "a.jsonl"))
    assert (found, labels.tolist()) == (X, Y)
    assert read(path, label="pos")[1][1] == ["1"] * 3
    assert linsep.json("train a.jsonl --test a.jsonl -o m")["f1"] == 1
    write(lines({"tokens": each} for each in X[:2]), "b.jsonl")
    assert linsep("predict m b.jsonl").endswith("Rome\tB-LOC\n\nthey\tO\nsaw\tO\nAda\tB-PER\n\n")


def test_several_labels_a_row_are_not_tags(write):
    assert read(write(lines({"tokens": each, "labels": ["a", "b", "c"]} for each in X)))[0][
        1
    ] == dict.fromkeys(X[1], 1)


def test_long_lines_and_other_lists(write):
    row = {"tokens": X[0] * 80, "labels": Y[0] * 80, "attention_mask": [1] * 320}
    assert read(write(lines([row] * 3)))[1][0] == row["labels"]
    rows = [{"tokens": X[0], "pos": Y[0], "label": each} for each in "aba"]
    assert read(write(lines(rows)))[1].tolist() == ["a", "b", "a"]


def test_a_tag_too_few(write):
    rows = [{"tokens": X[0], "tags": Y[0]}, {"tokens": X[0], "tags": Y[1]}]
    with pytest.raises(ValueError, match="line 2: 'tags' must list a tag for each token"):
        read(write(lines(rows)), format="tokens")
