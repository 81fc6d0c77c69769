import csv
import io
import random

import polars as pl
import pytest

from linsep import read
from linsep.io.text import streams
from linsep.io.text.quoting import texts
from linsep.io.text.rows import Attempt, split
from linsep.io.text.streams import InputFile

CELLS = ["a", "", "b c", 'say "hi"', "x,y", "two\nlines", '5" disk', "é", "x^2", "w" * 70]


def rows_and_lines(content, width, size):
    file, found = InputFile("data", io.BytesIO(content.encode())), []
    for text in texts(file.blocks(size), ",", file):
        attempt = Attempt(dict.fromkeys("abc"[:width], pl.String), {})
        frame, lines, ragged = split(text, text.first, [attempt], file)
        found += zip(frame.fill_null("").rows(), lines[:].tolist(), strict=True)
        if ragged:
            return found, ragged[0]
    return found, None


def by_the_standard_library(content, width):
    reader, found, line = csv.reader(io.StringIO(content, newline="")), [], 1
    for row in reader:
        if any(row[width:]) or (len(row) < width and any(row)):
            return found, line
        found += [((*row, *[""] * width)[:width], line)] * bool(row)
        line = reader.line_num + 1
    return found, None


def test_against_the_standard_library(monkeypatch):
    monkeypatch.setattr(streams, "_CHUNK_BYTES", 48)
    for seed in range(250):
        rng = random.Random(seed)
        width, is_loose = rng.randint(2, 3), rng.random() < 0.3

        def spelled(cell, rng=rng, is_loose=is_loose):
            needs = "," in cell or "\n" in cell or ('"' in cell and not is_loose)
            return '"' + cell.replace('"', '""') + '"' if needs or rng.random() < 0.2 else cell

        widths = rng.choices([width, 0, width - 1, width + 1], [40, 3, 1, 1], k=rng.randint(1, 15))
        lines = [",".join(map(spelled, rng.choices(CELLS, k=each))) for each in widths]
        ending = rng.choice(["\n", "\r\n"])
        content = ending.join(lines) + rng.choice(["", ending])
        found = rows_and_lines(content, width, rng.choice([None, 1]))
        assert found == by_the_standard_library(content, width), content


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("007,0.5,true,a", "007"),
        ('"007",0.5,true,a', "007"),
        ("1,0.5,true", "line 70002: found 3 fields"),
        ("1,1.2.3,true,a", "line 70002: in column 'x', '1.2.3' is not a number"),
        ("1,inf,true,a", "line 70002: in column 'x', .* infinite"),
        ('1,0.5,true,"a', "line 70002: a quote opens here"),
    ],
)
def test_what_only_a_late_row_of_a_large_file_shows(write, row, expected):
    path = write("code,x,flag,y\n" + "12,0.25,true,a\n13,1.25,false,b\n" * 35_000 + row + "\n")
    if expected.startswith("line"):
        with pytest.raises(ValueError, match=expected):
            read(path)
    else:
        assert read(path)[0]["code"].tail(2).to_list() == ["13", expected]
