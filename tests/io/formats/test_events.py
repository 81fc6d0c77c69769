from linsep import MaxEnt, read


def test_events(write):
    path = write("V verb=join at:2.5\n\nN verb=is prep=of\n")
    X, y = read(path)
    assert (X, y.tolist()) == ([["verb=join", "at:2.5"], ["verb=is", "prep=of"]], ["V", "N"])
    model = MaxEnt().fit(*read(path, values=":"))
    assert read(write("at:2 verb=is\n"), like=model) == ([{"at": 2.0, "verb=is": 1.0}], None)


def test_labels_are_told_from_features_file_by_file(write):
    path = write("sport ball goal\nnews vote sport\ntech chip code\n" * 2, "train")
    model = MaxEnt().fit(*read(path, format="events", positive="sport"))
    X, y = read(write("news vote\nart oil\nsport ball\n"), like=model)
    assert (X, y.tolist()) == ([["vote"], ["oil"], ["ball"]], ["(rest)", "(rest)", "sport"])
    X, y = read(write("sport vote\nchip\nball goal\n"), like=model)
    assert (X, y) == ([["sport", "vote"], ["chip"], ["ball", "goal"]], None)


def test_values_that_are_measurements(write):
    text = "".join(f"{'ab'[at > 9]} temp={at / 7:.2f} floor={at % 3} w=7 w=x\n" for at in range(30))
    model = MaxEnt().fit(*read(write(text)))
    assert model.feature_names_.tolist() == ["floor=0", "floor=1", "floor=2", "temp", "w=7", "w=x"]
    assert model.predict(read(write("temp=-9.5\ntemp=99\n"), like=model)[0]).tolist() == ["a", "b"]


def test_bare_tokens_stay_tokens_in_rows_of_equal_length(write):
    X, y = read(write("V join board\nN board join\n" * 20), format="events")
    assert MaxEnt().fit(X, y).feature_names_.tolist() == ["board", "join"]
