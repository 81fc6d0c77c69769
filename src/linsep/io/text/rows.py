"""Has Polars split rows into cells, and finds the short rows that it would silently fill up."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.arrays import Integers
from linsep.io.batch import LazyLines
from linsep.io.text.dialects import csv
from linsep.io.text.quoting import Text
from linsep.io.text.streams import Block, InputFile
from linsep.schema.cells import holds_strings

_SAMPLE_ROWS, _SAMPLE_BYTES, _FEWEST_ROWS = 200, 30_000, 8


def first_rows(text: Text, file: InputFile) -> tuple[list[int], list[list[str]]]:
    """A sample, as the line on which each row starts and one more, and the rows' cells."""
    stream = text.data if text.path else io.BytesIO(text.data)
    lines = (
        file.decode(Block(number, line))
        for number, line in enumerate(iter(stream.readline, b""), text.first)
    )
    quoting = csv.QUOTE_MINIMAL if text.has_quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=text.separator, quoting=quoting)
    starts, rows, n_filled = [text.first], [], 0
    for row in reader:
        rows.append(row)
        starts.append(text.first + reader.line_num)
        n_filled += any(row) and not row[0].startswith("#")
        if n_filled >= (_SAMPLE_ROWS if stream.tell() < _SAMPLE_BYTES else _FEWEST_ROWS):
            break
    return starts, rows


class Attempt(NamedTuple):
    """Types to try, for all columns, and what stands for a gap in some."""

    types: Mapping[str, Any]
    gaps: Mapping[str, str]


class Rows(NamedTuple):
    frame: pl.DataFrame
    lines: Any
    ragged: tuple[int, int, bool] | None = None  # of the next row: line, width, whether it is last


def split(text: Text, first: int, attempts: Sequence[Attempt], file: InputFile) -> Rows:
    """From the line `first` on, with the first attempt that fits. Blank lines are left out."""
    width, start = len(attempts[0].types), text.start_of(first)
    # Polars' releases differ on rows that start with a blank line, and on none at all.
    is_filled_at_once = text.data[start : start + 1] not in (b"", b"\r", b"\n")
    if (frame := _parsed(text, first, attempts[0]) if is_filled_at_once else None) is not None:
        is_full = not frame.to_series(-1).has_nulls()
        if is_full or 0 < text.n_separators(start) == len(frame) * (width - 1):
            return Rows(frame, LazyLines(_line_counter(frame, first)))
    shape = _Shape.of(text, start)
    is_filled = shape.ends - shape.starts > (
        np.frombuffer(text.data, np.uint8)[shape.ends - 1] == ord("\r")
    )
    is_even = bool((shape.widths[is_filled] == width).all())
    if is_even and frame is not None and len(frame) == len(is_filled):
        file.remarks.skip("empty", np.count_nonzero(~is_filled))
        return Rows(frame.filter(is_filled), shape.lines[is_filled])
    body, lines, ragged = (
        (text.data[start:], shape.lines, None)
        if is_even and is_filled.all()
        else _evened(text, shape, width, file)
    )
    if not len(lines):
        return Rows(pl.DataFrame(schema=dict(attempts[-1].types)), lines, ragged)
    # With a line before them, or Polars would take a start such as x^ for zlib's.
    even = Text(b"\n" + body, text.separator, has_quotes=text.has_quotes)
    for attempt in attempts:
        if (frame := _parsed(even, 2, attempt)) is not None and len(frame) == len(lines):
            return Rows(frame, lines, ragged)
    file.decode(Block(text.first, text.data))  # which may name the cause
    raise file.error("its rows cannot be split into cells.")


def _parsed(text: Text, first: int, attempt: Attempt) -> pl.DataFrame | None:
    try:
        return pl.read_csv(
            text.path or text.data,
            glob=False,
            has_header=False,
            skip_lines=first - text.first,
            separator=text.separator,
            quote_char='"' if text.has_quotes else None,
            schema=dict(attempt.types),
            null_values=dict(attempt.gaps) or None,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None


def _line_counter(frame: pl.DataFrame, first: int) -> Callable[[], Integers]:
    def count() -> Integers:
        lengths = np.ones(len(frame), np.int64)
        for column in (each.cast(pl.String) for each in frame if holds_strings(each)):
            lengths += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
        return first + np.cumsum(lengths) - lengths

    return count


class _Shape(NamedTuple):
    """For each row."""

    starts: Integers
    ends: Integers
    widths: Integers
    lines: Integers

    @classmethod
    def of(cls, text: Text, start: int) -> "_Shape":
        newlines, separators = text.places("\n"), text.unquoted(text.places(text.separator))
        ends = text.unquoted(newlines)
        if start < len(text.data) and text.data[-1:] != b"\n":
            ends = np.append(ends, len(text.data))
        ends = ends[ends >= start]
        starts = np.append(start, ends + 1)[:-1]
        widths = np.searchsorted(separators, ends) - np.searchsorted(separators, starts) + 1
        return cls(starts, ends, widths, text.first + np.searchsorted(newlines, starts))


def _evened(text: Text, shape: _Shape, width: int, file: InputFile) -> tuple[bytes, Integers, Any]:
    """The rows before the first ragged one. Separators that end a row make no cell."""
    file.decode(Block(text.first, text.data))
    mark, rows, lines, ragged = text.separator.encode(), [], [], None
    for start, end, found, line in zip(*(each.tolist() for each in shape), strict=True):
        row = text.data[start:end]
        if not row.strip(b" \r"):
            file.remarks.skip("empty", 1)
            continue
        if found != width:
            content = row.rstrip(mark + b" \r")
            while (mark + content).endswith(mark + b'""'):
                content = content[:-2].rstrip(mark + b" ")
            n_cells = found - row.count(mark, len(content))
            if content and not n_cells <= width <= found:
                ragged = line, found, not text.data[end:].strip()
                break
            row = content + mark * (width - n_cells)
        rows.append(row)
        lines.append(line)
    return b"\n".join([*rows, b""]), np.array(lines, np.int64), ragged
