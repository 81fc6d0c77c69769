"""Finds a table's separator, and rewrites loose quoting in the strict form that Polars needs."""

import importlib.util
import io
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

from linsep.io.text.streams import Block, InputFile
from linsep.limits import LONGEST_LINE
from linsep.schema.numerals import parse_numeral

WHITESPACE = " "
NOTHING = "\0"  # no text holds it, so it serves for one column and for rewritten rows
CSV_SEPARATORS = (",", ";")  # these always come with quoting
# Where several split every line alike, the rarer character is the likelier separator.
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_TRUST_IN_BLANKS = 0.6  # any text has some
_SNIFFED_BYTES, _FEWEST_LINES, _MOST_LINES = 8000, 8, 100


def _private_csv() -> Any:
    """The standard reader, loaded again so that its limit on a cell's length is ours alone."""
    spec: Any = importlib.util.find_spec("_csv")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.field_size_limit(2 * LONGEST_LINE)
    return module


csv = _private_csv()


def first_lines(block: Block) -> list[str]:
    """A few that are not blank, however long they are."""
    size = _SNIFFED_BYTES
    while True:
        *lines, rest = block.data[:size].decode(errors="replace").replace("\r", "\n").split("\n")
        is_all = size >= len(block.data)
        lines = [line for line in (*lines, rest * is_all) if line.strip()]
        if is_all or len(lines) >= _FEWEST_LINES:
            return lines[:_MOST_LINES]
        size *= 4


def sniff(lines: list[str], likeliest: str | None = None) -> str:
    """`csv.Sniffer` is misled by titles, decimal commas and mixed blanks, so try each instead."""
    text, fits = "".join(lines).replace("\t", "\t "), {NOTHING: (0.0, 1)}
    are_numbers = all(
        map(parse_numeral, " ".join(lines[len(lines) // 2 :][:5]).split(None, 999)[:999])
    )
    for each in (each for each in (likeliest, *_SEPARATORS) if each and each in text):
        if each != WHITESPACE or are_numbers or max(fits.values())[0] < _TRUST_IN_BLANKS:
            fits[each] = _regularity(_unescaped(lines, each), each)
    best = max(
        fits, key=lambda each: fits[each][0] * (_TRUST_IN_BLANKS if each == WHITESPACE else 1)
    )
    share, width = fits.get(WHITESPACE, fits[NOTHING])
    if (
        are_numbers
        and share > 0.5
        and (width > fits[best][1] or (best == "," and share >= fits[best][0]))
    ):
        return WHITESPACE  # the commas are decimal marks
    return NOTHING if fits[best][0] < 0.5 else best


def _regularity(lines: list[str], separator: str) -> tuple[float, int]:
    """The commonest number of fields above 1, after the share of rows that have it."""
    try:
        widths = list(map(len, _reader(lines, separator, strict=separator not in CSV_SEPARATORS)))
    except csv.Error:
        widths = [len(line.split(None if separator == WHITESPACE else separator)) for line in lines]
    for width, count in Counter(widths).most_common(2):
        if width > 1:
            return count / len(widths), width
    return 0.0, 1


def _unescaped(lines: list[str], separator: str) -> list[str]:
    """R writes a quote inside quotes after a backslash."""

    def is_sound(lines: list[str]) -> bool:
        try:
            deque(_reader(lines, separator, strict=True), maxlen=0)
        except csv.Error as error:
            return "end of data" in str(error)
        return True

    if not any('\\"' in line for line in lines) or is_sound(lines):
        return lines
    return doubled if is_sound(doubled := [line.replace('\\"', '""') for line in lines]) else lines


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    if separator == WHITESPACE:
        lines = (line.strip().replace("\t", " ") for line in lines)
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def requoted(block: Block, separator: str, file: InputFile) -> tuple[bytes, bytes] | None:
    """The rows with `NOTHING` between their cells, and a last one whose quotes are still open.

    None if a quote is an ordinary character here: outside CSV, it is unless all are well formed.
    """
    raw = file.decode(block).replace("\r\n", "\n").removesuffix("\n").split("\n")
    lines = _unescaped(raw, separator)
    reader, is_csv = _reader(lines, separator, strict=True), separator in CSV_SEPARATORS
    writer = csv.writer(text := io.StringIO(), delimiter=NOTHING, lineterminator="\n")
    while (start := reader.line_num) < len(lines):
        try:
            row = next(reader)
        except csv.Error as error:
            if (is_open := "end of data" in str(error)) and not block.is_last:
                break
            if not is_csv:
                return None
            if is_open or reader.line_num > start + 1:
                raise unclosed_quote(file, block.first + start) from None
            # Text after a closing quote is untidy, but within one line it loses nothing.
            row = [
                cell.rstrip("\n") for cell in next(_reader([lines[start]], separator, strict=False))
            ]
        if not is_csv and any("\n" in cell and "\t" in cell for cell in row):
            return None
        writer.writerow(row if lines[start].strip() else [])
    return text.getvalue().encode(), "".join(line + "\n" for line in raw[start:]).encode()


def unclosed_quote(file: InputFile, line: int) -> ValueError:
    template = 'a quote opens here and is not properly closed. Inside quotes, write a quote as "".'
    return file.error(template, line=line)
