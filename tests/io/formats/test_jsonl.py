import json

import pytest

from linsep import Encoder, MaxEnt, read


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


@pytest.mark.parametrize("memory", [None, 1])
@pytest.mark.parametrize(
    "extra", [{"tags": ["c++", "c"]}, {"meta": {"at": [4]}}, dict.fromkeys("abcdef", 1)]
)
def test_texts_and_identifiers_beside_named_features(write, extra, memory):
    texts = [f"film {at} was {at % 2 * 'not '}very good" for at in range(30)]
    objects = [{"id": at, "text": text, "label": at % 2} for at, text in enumerate(texts)]
    objects[3] |= extra
    paths = [write(lines(objects[:9]), "first"), write(lines(objects[9:]), "second")]
    with pytest.warns(UserWarning, match="Left out 'id'"):
        model = MaxEnt().fit(*read(paths, memory=memory))
    words = [name for name in model.feature_names_ if name.startswith("text: ")]
    assert words == [f"text: {each}" for each in Encoder().fit(texts).get_feature_names_out()]
    assert model.encoder_.roles_["id"] == "identifier"
    later = write(lines([{"id": 1, "text": "not very good"}, {"id": 1, "text": "was very good"}]))
    assert model.predict(read(later, like=model)[0]).tolist() == [1, 0]


def test_text_on_request(write, linsep):
    path = write(lines({"q": f"a {at % 2}", "tags": [], "label": at % 2} for at in range(6)))
    options = "--text q --ngrams 1 --char-ngrams 0"
    assert linsep.json("train", path, options)["features"] == len(["a", "0", "1"])


@pytest.mark.parametrize("first", [{}, {"tags": ["p"]}])
def test_the_first_object_may_lack_the_label(write, first):
    path = write(lines([first, {"label": "x", "tags": ["p"]}, {"label": "y", "tags": ["q"]}]))
    with pytest.warns(UserWarning, match="1 without a label"):
        assert read(path)[1].tolist() == ["x", "y"]


@pytest.mark.parametrize("value", [1, ["p"]], ids=["table", "named features"])
def test_a_rare_last_key_is_not_the_label(write, value):
    objects = [{"a": value, "b": at % 3, "kind": "pq"[at % 2]} for at in range(6)]
    objects[0]["note"] = "odd"
    assert read(write(lines(objects)))[1].tolist() == list("pqpqpq")


@pytest.mark.filterwarnings("ignore:Column 'size' has gaps")
def test_a_typed_number_is_never_parsed_again(write):
    model = MaxEnt().fit(*read(write("size;y\n1,5;a\n2,5;b\n")))
    X, _ = read(write(lines({"size": each} for each in (4.125, "n/a", "4,5"))), like=model)
    assert X["size"].to_list() == [4.125, None, 4.5]
