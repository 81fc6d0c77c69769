"""Splits lines into cells, and finds the separator and quoting that a file uses."""

import importlib.util
import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from linsep.arrays import Integers
from linsep.files.cells import looks_like_number
from linsep.files.streams import InputFile, Lines
from linsep.limits import LONGEST_LINE

WHITESPACE = " "
ONE_COLUMN = "\n"
# Where several split every line alike, the rarer character is the likelier separator.
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_SAMPLE_LINES = 200


def _private_csv() -> Any:
    """The standard reader, loaded again so that its limit on a cell's length is ours alone."""
    spec: Any = importlib.util.find_spec("_csv")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.field_size_limit(LONGEST_LINE)
    return module


csv = _private_csv()


class Dialect(NamedTuple):
    separator: str
    has_quotes: bool


class Rows(NamedTuple):
    cells: pl.Series  # a list of strings for each row
    lines: Integers
    unfinished: Lines  # the lines of a last row whose quotes are still open
    quoted_blanks: frozenset[int] = frozenset()  # the lines that are just "": a row, unlike none


def sniff(texts: list[str], separator: str | None, likeliest: str | None = None) -> Dialect:
    """`csv.Sniffer` is misled by titles, decimal commas and mixed blanks, so try each instead."""
    sample = [text for text in texts[: _SAMPLE_LINES * 5] if text.strip()][:_SAMPLE_LINES]
    if separator is None:
        candidates = (likeliest, *_SEPARATORS) if likeliest else _SEPARATORS
        fits = {each: _regularity(sample, each) for each in candidates}
        separator = max(candidates, key=lambda each: fits[each][0] * (0.6 if each == " " else 1))
        body = " ".join(sample[len(sample) // 2 :][:5]).split()
        has_more_fields = fits[WHITESPACE][1] > fits[separator][1] or separator == ","
        if fits[WHITESPACE][0] > 0.5 and has_more_fields and all(map(looks_like_number, body)):
            separator = WHITESPACE
        if fits[separator][0] < 0.5:
            separator = ONE_COLUMN
    return Dialect(separator, _shows_quoting(texts, separator))


def _reader(texts: list[str], separator: str, strict: bool) -> Any:
    if separator == WHITESPACE:
        texts = [text.strip().replace("\t", " ") for text in texts]
    delimiter = "\0" if separator == ONE_COLUMN else separator
    lines = (text + "\n" for text in texts)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _regularity(sample: list[str], separator: str) -> tuple[float, int]:
    """The commonest number of fields above 1, after the share of rows that have it."""
    if separator in ("\t", WHITESPACE) and not _shows_quoting(sample, separator):
        widths = [len(text.split(None if separator == WHITESPACE else "\t")) for text in sample]
    else:
        widths = [len(row) for row in _reader(sample, separator, strict=False)]
    for width, count in Counter(widths).most_common(2):
        if width > 1:
            return count / len(widths), width
    return 0.0, 1


def _shows_quoting(texts: list[str], separator: str) -> bool:
    """CSV has quoting. In the other kinds a quote is a character, unless all are well formed."""
    if separator in (",", ";"):
        return True
    quoted = [text for text in texts if '"' in text]
    if not any(re.search(f'(^|{re.escape(separator)}) *"', text) for text in quoted):
        return False
    try:
        cells = (cell for row in _reader(texts, separator, strict=True) for cell in row)
        return not any("\n" in cell and "\t" in cell for cell in cells)
    except csv.Error:
        return False


def split(lines: Lines, dialect: Dialect, file: InputFile) -> Rows:
    if dialect.has_quotes and any('"' in text for text in lines.texts):
        return _split_quoted(lines, dialect.separator, file)
    texts = pl.Series(lines.texts, dtype=pl.String).str
    is_blanks = dialect.separator == WHITESPACE
    cells = texts.extract_all(r"\S+") if is_blanks else texts.split(dialect.separator)
    end = lines.first + len(cells)
    return Rows(cells, np.arange(lines.first, end), Lines(end, []))


def _split_quoted(lines: Lines, separator: str, file: InputFile) -> Rows:
    reader = _reader(lines.texts, separator, strict=True)
    rows, starts, start = [], [], 0
    while start < len(lines.texts):
        try:
            rows.append(next(reader))
        except csv.Error as error:
            if "end of data" in str(error):
                break
            if reader.line_num > start + 1:
                raise unclosed_quote(file, lines.first + start) from None
            # Text after a closing quote is untidy, but within one line it loses nothing.
            rows.append(next(_reader([lines.texts[start]], separator, strict=False)))
        starts.append(lines.first + start)
        start = reader.line_num
    cells = pl.DataFrame(
        {"cells": [cell for row in rows for cell in row or [""]]}, {"cells": pl.String}
    )
    owners = np.repeat(np.arange(len(rows)), [len(row) or 1 for row in rows])
    grouped = cells.group_by(pl.Series("row", owners), maintain_order=True).agg("cells")["cells"]
    blanks = frozenset(
        line
        for line, row in zip(starts, rows, strict=True)
        if row == [""] and '"' in lines.texts[line - lines.first]
    )
    unfinished = Lines(lines.first + start, lines.texts[start:])
    return Rows(grouped, np.array(starts, np.int64), unfinished, blanks)


def unclosed_quote(file: InputFile, line: int) -> ValueError:
    return file.error(
        'a quote opens here and is not properly closed. Inside quotes, write a quote as "".', line
    )
