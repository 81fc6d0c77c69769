"""`read` beside `polars.read_csv`, which only splits and parses, on clean files of many shapes."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import best_time, seconds

from linsep import read

RNG = np.random.default_rng(0)
WORDS = np.array([f"word{at}" for at in range(5000)])


def sentences(n_rows, n_words, ending=""):
    return [" ".join(row) + ending for row in RNG.choice(WORDS, (n_rows, n_words))]


# Each makes about 10 MB.
SHAPES = {
    "5,000 columns of numbers": lambda: RNG.normal(size=(320, 5000)).round(3),
    "5,000 columns of categories": lambda: RNG.choice(["red", "blue", "green"], (400, 5000)),
    "20 columns of floats": lambda: RNG.normal(size=(26_000, 20)),
    "Tall, with 3 mixed columns": lambda: {
        "size": RNG.normal(size=500_000).round(3),
        "count": RNG.integers(0, 999, 500_000),
        "town": RNG.choice(["Oslo", "San Remo"], 500_000),
    },
    "Long texts": lambda: {"text": sentences(4000, 300)},
    "Long texts in quotes": lambda: {"text": sentences(4000, 300, ', "and"\nmore')},
    "Short texts in quotes": lambda: {"text": sentences(90_000, 12, ", too")},
}


def reading(is_wanted):
    yield "File", "10 MB", "Times Polars' time", "100 MB", "Times Polars' time"
    for name in filter(is_wanted, SHAPES):
        frame, cells = pl.DataFrame(SHAPES[name]()), [name]
        frame = frame.with_columns(label=RNG.choice(["yes", "no"], len(frame)))
        with tempfile.TemporaryDirectory() as folder:
            for copies in (1, 10):
                pl.concat([frame] * copies).write_csv(path := Path(folder) / f"{copies}.csv")
                own, theirs = (best_time(lambda: job(path))[0] for job in (read, pl.read_csv))  # noqa: B023
                cells += seconds(own), f"{own / theirs:.1f}"
        yield cells
