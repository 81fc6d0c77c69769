"""Reads tables of text: CSV, TSV, or columns between blanks."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from linsep.encoding.spelling import fold
from linsep.files.arranging import Heading, arrange
from linsep.files.frames import read_grid
from linsep.files.grids import Grid
from linsep.files.heading import could_be_data, count_title_rows, has_header
from linsep.files.plain_numbers import read_plain_numbers
from linsep.files.request import Batch, Request
from linsep.files.splitting import (
    ONE_COLUMN,
    WHITESPACE,
    Dialect,
    Rows,
    sniff,
    split,
    unclosed_quote,
)
from linsep.files.streams import InputFile, Lines
from linsep.limits import LONGEST_LINE

SAMPLE_LINES, _SAMPLE_CHARACTERS = 2000, 200_000


def recognises(file: InputFile) -> bool:
    return True


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    batches = file.lines(request.batch_size)
    first = next(batches, Lines(1, []))
    request.source.separator = request.separator
    remembered = request.like.source.separator if request.like else None
    dialect = sniff(first.texts, request.separator or _lone_column(first, request), remembered)
    request.has_semicolons = dialect.separator == ";"
    heading, body_start = read_heading(
        _sample(first, dialect, file), dialect.separator == WHITESPACE, request, file
    )

    unfinished = Lines(body_start, [])
    for new in itertools.chain([Lines(body_start, first.texts[body_start - 1 :])], batches):
        lines = Lines(unfinished.first, unfinished.texts + new.texts)
        if (batch := read_plain_numbers(lines, dialect, heading, request)) is not None:
            unfinished = Lines(lines.first + len(lines.texts), [])
            yield batch
            continue
        rows = split(lines, dialect, file)
        unfinished = rows.unfinished
        if unfinished.texts and (
            not request.batch_size or sum(map(len, unfinished.texts)) > LONGEST_LINE
        ):
            break
        yield from read_rows(rows, heading, request, file)
    if unfinished.texts:
        raise unclosed_quote(file, unfinished.first)


def _lone_column(lines: Lines, request: Request) -> str | None:
    """For a model of one text, a file may be just texts, whose commas and spaces split nothing."""
    like = request.like
    if like is None or request.needs_labels or len(like.kinds) != 1:
        return None
    sample = [text for text in lines.texts[:200] if text.strip()]
    dialect, name = sniff(sample, None, like.source.separator), fold(*like.kinds)
    if sample and fold(sample[0].strip('" ')) == name:
        return ONE_COLUMN
    rows = [[fold(cell.strip('" ')) for cell in text.split(dialect.separator)] for text in sample]
    is_regular = len(rows) > 2 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    has_more_columns = any(len(row) > 1 and name in row for row in rows[:5]) or (
        is_regular and like.source.has_header
    )
    if "string" not in like.kinds.values() or (
        has_more_columns and dialect.separator != WHITESPACE
    ):
        return None
    labels = {fold(str(label)) for label in like.classes}
    ends = (text.split(dialect.separator)[end].strip('" ') for text in sample for end in (0, -1))
    has_labels = dialect.separator == "\t" or 2 * sum(fold(end) in labels for end in ends) >= len(
        sample
    )
    return None if has_labels and dialect.separator != WHITESPACE else ONE_COLUMN


def _sample(lines: Lines, dialect: Dialect, file: InputFile) -> Rows:
    sizes = np.cumsum([len(text) for text in lines.texts[:SAMPLE_LINES]])
    count = max(int(np.searchsorted(sizes, _SAMPLE_CHARACTERS)), 30)
    rows = split(Lines(1, lines.texts[:count]), dialect, file)
    if rows.unfinished.texts and len(rows.lines) < 2:
        raise unclosed_quote(file, rows.unfinished.first)
    return rows


def read_heading(
    sample: Rows, has_blanks_between: bool, request: Request, file: InputFile
) -> tuple[Heading, int]:
    """The heading, and the line on which the data starts."""
    stripped = ([cell.strip() for cell in row] for row in sample.cells.to_list())
    numbered = zip(sample.lines.tolist(), stripped, strict=True)
    is_one_column = bool((sample.cells.list.len() == 1).all())
    filled = [
        (line, row)
        for line, row in numbered
        if any(row) or (is_one_column and line in sample.quoted_blanks)
    ]
    if not filled:
        raise file.error("the file has no rows.")
    lines, rows = (list(part) for part in zip(*filled, strict=True))
    titles = count_title_rows(rows, has_blanks_between, request.like)
    if titles and could_be_data(rows[0], rows[titles], request):
        if request.header is False:
            titles = 0
        elif not has_header(rows[titles:], request, file, lines[titles]):
            advice = "Remove it if it is a title, or else say --no-header."
            raise file.error(f"this could be a title, or a row with gaps. {advice}", lines[0])
    request.skip("above the table", titles)
    lines, rows = lines[titles:], rows[titles:]
    request.skip("empty", int((sample.lines < lines[0]).sum()) - titles)

    # A separator at the end of every line makes no column.
    widths = [len(row) for row in rows]
    width = max(set(widths), key=lambda each: (widths.count(each), each == widths[0]))
    least = len(request.like.source.columns) if request.like else 2
    while width > least and not any(len(row) >= width and row[width - 1] for row in rows):
        width -= 1
    if len(rows[0]) < width or any(rows[0][width:]):
        raise _ragged(file, lines[0], len(rows[0]), width)
    rows = [row[:width] for row in rows]

    if not has_header(rows, request, file, lines[0]):
        return arrange(None, width, request, file), lines[0]
    after = sample.lines[sample.lines > lines[0]]
    body_start = int(after[0]) if len(after) else sample.unfinished.first
    return arrange(rows[0], width, request, file), body_start


def _ragged(
    file: InputFile, line: int, found: int, width: int, is_last: bool = False
) -> ValueError:
    cause = (
        " The file may be cut off, or end in a footer to remove."
        if is_last and found < width
        else ""
    )
    if file.suffix not in (".csv", ".tsv", ".xlsx") and re.search(
        rb"[a-z] +[a-z]", file.head[:999]
    ):
        cause += " If each line is a label and named features, use --format events."
    fields = "field" if found == 1 else "fields"
    return file.error(f"found {found} {fields}, where the other rows have {width}.{cause}", line)


def read_rows(rows: Rows, heading: Heading, request: Request, file: InputFile) -> Iterator[Batch]:
    """Stripped, without the empty rows, and checked to be equally long."""
    width, cells = heading.width, rows.cells.list.eval(pl.element().str.strip_chars())
    is_filled = cells.list.join("").str.len_bytes() > 0
    if width == 1:
        is_filled |= pl.Series(np.isin(rows.lines, list(rows.quoted_blanks)))
    request.skip("empty", len(cells) - int(is_filled.sum()))
    cells, lines = cells.filter(is_filled), rows.lines[is_filled.to_numpy()]
    widths = cells.list.len()
    is_ragged = (widths < width) | (cells.list.slice(width).list.join("").str.len_bytes() > 0)
    end = next(iter(is_ragged.arg_true()), len(cells))
    if end == len(cells) or end >= (request.rows or len(cells)):  # the reader may stop before it
        columns = [cells[:end].list.get(position) for position in range(width)]
        yield read_grid(Grid(columns, lines[:end]), heading, request, file)
    if end < len(cells):
        raise _ragged(file, lines[end], widths[end], width, end == len(cells) - 1)
