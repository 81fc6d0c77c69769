import gzip
import random

import numpy as np
import pytest

from linsep import MaxEnt, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


IMAGES = b"\0\0\x08\x03" + np.array([3, 2, 2], ">u4").tobytes() + bytes(range(12))
LABELS = b"\0\0\x08\x01\0\0\0\x03\x05\x07\x05"


def test_idx(write):
    images = write(gzip.compress(IMAGES), "a-images-idx3-ubyte.gz")
    with pytest.raises(ValueError, match="found no labels"):
        read(images)
    write(LABELS, "a-labels-idx1-ubyte")
    X, y = read(images)
    assert (X.dtype, X[1].tolist(), y.tolist()) == (np.uint8, [4, 5, 6, 7], [5, 7, 5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:1\n-1 1:2\n1 2:\n", "line 3: '2:' is not index:value"),
        ("1 1:1\n-1 1:2\n1 2:nan\n", "line 3: '2:nan'"),
        ("1 1:1\n-1 3:1 1:2 3:2\n", "line 2: the index 3 occurs twice"),
        ("1 1:1\n1:1 2:1\n", "line 2: the label is missing"),
        ('{"a": 1, "y": 0}\n{"a": 2, "y"\n', "line 2: each line must be one JSON object"),
        (IMAGES[:-1], "cut off"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files(write, content, message):
    with pytest.raises(ValueError, match=message):
        read(write(content))


SOUND = {
    "csv": b'size,colour,note,label\n1.5,r,"a, b",p\n2,b,"say ""hi""",q\n,r,c,p\n4,r,d,q\n',
    "blanks": b"0.5 1\t1\n2 3.5\t-1\n4 1\t1\n",
    "semicolons": b"Title\nday;x;y\n13/01/2024;1,5;a\n14/01/2024;2;b\n15/01/2024;3;a\n",
    "svmlight": b"+1 1:0.5 4:2\n-1 2:1\n1 qid:1 3:1 # c\n",
    "events": b"V a=1 b=2\nN a=2 c=x\nV b=2\n",
    "jsonl": b'{"a": 1, "b": "x", "y": 0}\n{"a": null, "b": "z", "y": 1}\n',
    "records": b'{"features": {"a": 1, "b": ["x"]}, "y": "p"}\n{"features": [], "y": "q"}\n',
    "idx": IMAGES,
}
PIECES = [
    *(bytes([each]) for each in b'\n\n,,;\t "":=#{}[]-.019ey\0\xff'),
    b"",
    b"nan",
    b"1e999",
    b"null",
    b"9" * 30,
]


@pytest.mark.parametrize("kind", SOUND)
def test_damaged_files_end_in_data_or_a_clear_error(write, kind):
    write(LABELS, "labels")
    model, rng, outcomes = (
        MaxEnt().fit(*read(write(SOUND[kind], "images"))),
        random.Random(kind),
        set(),
    )
    for _ in range(150):
        content = bytearray(SOUND[kind])
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(content) + 1)
            content[start : start + rng.choice([0, 1, 1, 4, 99])] = rng.choice(PIECES)
        path = write(bytes(content), "images")
        for like in (None, model):
            try:
                X, y = read(path, like=like)
                outcomes.add("data")
                assert y is None or len(y) == (len(X) if isinstance(X, list) else X.shape[0]), (
                    content
                )
            except ValueError as error:
                outcomes.add(str(error).startswith(str(path)) or (str(error), bytes(content)))
    assert outcomes == {"data", True}
