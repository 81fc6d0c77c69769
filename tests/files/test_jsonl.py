from linsep import read


def test_json_lines_of_named_features(write):
    X, y = read(
        write(
            '{"label": true, "features": {"a": 2, "b": "x"}}\n{"label": false, "features": ["c"]}\n'
        )
    )
    assert (X, y.tolist()) == ([{"a": 2, "b": "x"}, {"c": 1}], [True, False])
    assert read(write('{"y": 1, "a": 1}\n{"y": 0, "b": 1}\n'))[0] == [{"a": 1}, {"b": 1}]
