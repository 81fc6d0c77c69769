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
