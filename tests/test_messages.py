import pickle

import pytest

from linsep import MaxEnt
from linsep.cli.running import in_option_words
from linsep.messages import Message, Place


def test_each_face_words_the_parameters_and_leaves_users_text_alone():
    template = "{!r}: raise `max_iter`, or use `solver='gis'`, `header=False` or `label=...`."
    error = pickle.loads(pickle.dumps(Place("tol=1 {}.csv", 3).error(template, "`alpha` {0}")))
    start = "tol=1 {}.csv, line 3: '`alpha` {0}': raise "
    assert str(error) == start + "max_iter, or use solver='gis', header=False or label=."
    assert (
        in_option_words(error) == start + "--max-iter, or use --solver gis, --no-header or --label."
    )
    assert (error.place.line, type(error.cause)) == (3, Message)


def test_a_bad_parameter(linsep):
    with pytest.raises(ValueError, match=r"^l1_ratio must be"):
        MaxEnt(l1_ratio=2).fit([[0], [1]], [0, 1])
    assert linsep.error("train sample:iris --l1-ratio 2").startswith("Error: --l1-ratio must be")
