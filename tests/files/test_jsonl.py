import json

import pytest

from linsep import MaxEnt, read


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def test_json_lines_of_named_features(write):
    X, y = read(
        write(
            '{"label": true, "features": {"a": 2, "b": "x"}}\n{"label": false, "features": ["c"]}\n'
        )
    )
    assert (X, y.tolist()) == ([{"a": 2, "b": "x"}, {"c": 1}], [True, False])
    assert read(write('{"y": 1, "a": 1}\n{"y": 0, "b": 1}\n'))[0] == [{"a": 1}, {"b": 1}]


@pytest.mark.parametrize(
    ("extra", "columns"),
    [
        ({"tags": ["new", "long"]}, {"tags": "new long"}),
        ({"meta": {"from": "web", "at": [4]}}, {"meta.from": "web", "meta.at.0": 4}),
        (dict.fromkeys("abc", 1), dict.fromkeys("abc", 1)),
    ],
)
def test_other_keys_do_not_turn_texts_into_categories(write, extra, columns):
    objects = [
        {"text": f"film {at} was {at % 2 * 'not '}good", "label": at % 2} for at in range(30)
    ]
    objects[3] |= extra
    X, y = read(path := write(lines(objects)))
    assert X.row(3, named=True) == {"text": "film 3 was not good"} | columns
    model = MaxEnt().fit(X, y)
    assert model.encoder_.roles_["text"] == "text"
    assert read(path, like=model)[0].equals(X)
    assert model.score(*read(write(lines(objects[4:]), "later"), like=model)) == 1


def test_text_on_request(write, linsep):
    path = write(lines({"q": f"a {at % 2}", "tags": [], "label": at % 2} for at in range(6)))
    assert linsep.json("train", path, "--text q")["roles"] == {"q": "text"}


def test_an_identifier_beside_named_features_is_left_out(write):
    path = write(
        lines({"id": at, "features": [f"w{at % 3}"], "label": at // 5} for at in range(10))
    )
    with pytest.warns(UserWarning, match="Left out 'id'"):
        X, y = read(path)
    assert X[4] == {"w1": 1}
    assert read(path, like=MaxEnt().fit(X, y))[0] == X
    assert read(path, verbatim="id")[0][4] == {"id": 4, "w1": 1}


@pytest.mark.parametrize("first", [{}, {"tags": ["p"]}])
def test_the_first_object_may_lack_the_label(write, first):
    path = write(lines([first, {"label": "x", "tags": ["p"]}, {"label": "y", "tags": ["q"]}]))
    with pytest.warns(UserWarning, match="1 without a label"):
        assert read(path)[1].tolist() == ["x", "y"]
