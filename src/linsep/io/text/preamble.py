"""All that stands above a table's data: titles, the header, and rows of types or units."""

import itertools
import re
from collections import Counter

from linsep.io.heading import NOTHING_DECLARED, Heading, arrange
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.io.text import orange
from linsep.io.text.header import Top, has_header, tops_of
from linsep.io.text.streams import InputFile
from linsep.schema.numerals import parse_numeral
from linsep.schema.spelling import fold, is_blank

Row = list[str]
_BRACKETED = r"[(\[].*[)\]]"
_UNIT = re.compile(rf"{_BRACKETED}|[^\s\d]{{1,12}}[23]?( ?/ ?\S+)?")
_COMMENT_SIGN = re.compile(r"#+\s*(?!of )(?=\S)")


def read_preamble(
    starts: list[int],
    rows: list[Row],
    has_blanks_between: bool,
    file: InputFile,
    options: ReadOptions,
) -> tuple[Heading, int]:
    """The heading, and the first of these rows that is data. `starts` are their lines."""
    rows = [list(map(str.strip, row)) for row in rows]
    is_one_column = all(len(row) <= 1 for row in rows)
    if not (filled := [at for at, row in enumerate(rows) if any(row) or (is_one_column and row)]):
        raise file.error("the file has no rows.")
    n_titles = _count_titles([rows[at] for at in filled], has_blanks_between, options.like)
    first, *others = filled[n_titles:]
    table = [rows[at] for at in (first, *others)]
    if n_titles and _could_be_data(rows[filled[0]], rows[first], options):
        if options.header is False:
            first, n_titles, table = filled[0], 0, [rows[at] for at in filled]
        elif not has_header(table, file, options, starts[first]):
            raise file.error(
                "this could be a title, or a row with gaps. Remove it if it is a title, or else "
                "say `header=False`.",
                line=starts[filled[0]],
            )
    file.remarks.skip("above the table", n_titles)
    file.remarks.skip("empty", first - n_titles)

    width = _width(table, options.like)
    names = _without_comment_sign(table, width)
    if options.header is not False and len(names) == width - 1 and _has_row_names(table):
        return arrange(["", *names], width, file, options), first + 1  # as R writes it
    if len(names) < width or any(names[width:]):
        raise ragged_row(file, starts[first], len(names), width)
    table = [row[:width] for row in (names, *table[1:])]
    if options.header is not False and (
        found := orange.read_header(table[0], rows[first + 1 : first + 3])
    ):
        return arrange(found[0], width, file, options, found[1]), first + found[2]
    if not has_header(table, file, options, starts[first]):
        return arrange(None, width, file, options), first
    has_units = len(table) > 2 and width > 1 and _are_units(tops_of(table[1:]))
    file.remarks.skip("of units", has_units)
    return arrange(table[0], width, file, options, NOTHING_DECLARED), (
        others[0] if has_units else first
    ) + 1


def ragged_row(
    file: InputFile, line: int, found: int, width: int, is_last: bool = False
) -> ValueError:
    advice = " The file may be cut off, or end in a footer to remove." * (is_last and found < width)
    if file.suffix not in (".csv", ".tsv", ".xlsx") and re.search(
        rb"[a-z] +[a-z]", file.head[:999]
    ):
        advice += " If each line is a label and named features, use `format='events'`."
    template = "found {} {}, where the other rows have {}." + advice
    return file.error(template, found, "field" if found == 1 else "fields", width, line=line)


def _count_titles(rows: list[Row], has_blanks_between: bool, like: Template | None) -> int:
    """How many of these first, non-empty rows stand above the table."""
    widths = Counter(map(len, rows[len(rows) // 3 :]))
    width = max(widths, key=lambda each: (widths[each], each))
    filled_width = max(len(row) - row.count("") for row in rows)
    n_comments = len(list(itertools.takewhile(lambda row: row[0].startswith("#"), rows)))
    if 0 < 2 * n_comments < len(rows):  # the last can be the header, or start with a column "#"
        last = rows[n_comments - 1]
        is_header = len(last) - (last[0] == "#" and has_blanks_between) == width > 1
        if not is_header or n_comments > 1:
            return n_comments - (is_header and _ends_comments(rows[n_comments:]))
        return 0 if _ends_comments(rows[1:]) else 1
    for index, (row, below) in enumerate(itertools.pairwise(rows)):
        filled = [cell for cell in row if cell]
        is_familiar = not filled or (like and fold(filled[0]) in like.words)
        if is_familiar or 2 * sum(bool(parse_numeral(cell)) for cell in filled[:99]) > len(
            filled[:99]
        ):
            return index  # data, however many fields it has
        is_sparse = len(filled) == 1 < filled_width or 3 * len(filled) <= filled_width
        # Between blanks a title has any number of words, but one too few could be a header.
        could_be_header = len(row) == width - 1 and any(map(parse_numeral, below))
        is_misfit = (
            len(row) != width
            and not could_be_header
            and (2 * len(row) <= width or has_blanks_between)
        )
        # In a row of data, the one filled cell would recur, or not be the first.
        first = Top(row[0], [each[0] for each in rows[index + 1 :]])
        if not (is_misfit or (is_sparse and row[0] and not first.recurs)):
            return index
    return len(rows) - 1


def _ends_comments(rows: list[Row]) -> bool:
    """Whether data follows them, and no header of its own."""
    return not any(
        top.is_above_numbers and not (is_blank(top.cell) or parse_numeral(top.cell))
        for top in tops_of(rows)
    )


def _could_be_data(title: Row, first_row: Row, options: ReadOptions) -> bool:
    """Whether a title would also do as a row to predict, whose loss would shift all the others."""
    if options.like is None or options.needs_labels or len(title) != len(first_row):
        return False
    kinds = options.like.kinds.values()
    return all(kind != "number" or not cell for cell, kind in zip(title, kinds, strict=False))


def _width(rows: list[Row], like: Template | None) -> int:
    """A separator at the end of every line makes no column."""
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda each: (widths[each], each == len(rows[0])))
    least = len(like.source.columns) if like else 2
    while width > least and not any(len(row) >= width and row[width - 1] for row in rows):
        width -= 1
    return width


def _without_comment_sign(rows: list[Row], width: int) -> Row:
    """NumPy and others write one before the header."""
    first, *others = rows[0]
    if first == "#" and len(others) == width:
        return others
    sign = _COMMENT_SIGN.match(first)
    is_alone = not any(row[0].startswith("#") for row in rows[1:]) and (others or len(rows) > 1)
    return [first[sign.end() :], *others] if sign and is_alone else rows[0]


def _has_row_names(rows: list[Row]) -> bool:
    names = [row[0] for row in rows[1:]]
    numerals = filter(None, map(parse_numeral, [*names[:20], *rows[0]]))
    is_plain = not any(each.mark for each in numerals) and not any(map(parse_numeral, rows[0]))
    return is_plain and len(set(names)) == len(names)


def _are_units(tops: list[Top]) -> bool:
    """A word such as kg above numbers, and nothing that could be data in the other columns."""
    filled = [top for top in tops if not is_blank(top.cell)]
    return any(top.is_above_numbers for top in filled) and all(
        not parse_numeral(top.cell)
        and (
            _UNIT.fullmatch(top.cell)
            if top.is_above_numbers
            else re.fullmatch(_BRACKETED, top.cell)
        )
        for top in filled
    )
