from linsep import MaxEnt, read


def test_events(write):
    path = write("V verb=join at:2.5\n\nN verb=is prep=of\n")
    X, y = read(path)
    assert (X, y.tolist()) == ([["verb=join", "at:2.5"], ["verb=is", "prep=of"]], ["V", "N"])
    model = MaxEnt().fit(*read(path, values=":"))
    assert read(write("at:2 verb=is\n"), like=model) == ([{"at": 2.0, "verb=is": 1.0}], None)
