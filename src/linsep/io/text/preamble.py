"""All that stands above a table's data: titles, the header, and rows of types or units."""

import itertools
import re
from collections import Counter

from linsep.io.options import ReadOptions
from linsep.io.tables.heading import Declared, Heading, arrange
from linsep.io.template import Template
from linsep.io.text import orange
from linsep.io.text.dialects import WHITESPACE
from linsep.io.text.header import Top, has_header, tops_of
from linsep.io.text.streams import InputFile
from linsep.schema.numerals import parse_numeral
from linsep.schema.spelling import fold, is_blank

Row = list[str]
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_UNIT = re.compile(rf"{_BRACKETED.pattern}|[^\s\d]{{1,12}}[23]?( ?/ ?\S+)?")
_COMMENT_SIGN = re.compile(r"#+\s*(?!of )(?=\S)")
_TITLE_OR_ROW = (
    "this could be a title, or a row with gaps. Remove it if it is a title, or else say "
    "`header=False`."
)


def read_preamble(
    starts: list[int],
    rows: list[Row],
    separator: str,
    file: InputFile,
    options: ReadOptions,
) -> tuple[Heading, int]:
    """The heading, and the first of these rows that is data. `starts` are their lines."""
    rows = [list(map(str.strip, row)) for row in rows]
    is_one_column = all(len(row) <= 1 for row in rows)
    if not (filled := [at for at, row in enumerate(rows) if any(row) or (is_one_column and row)]):
        raise file.error("the file has no rows.")
    n_titles = _count_titles([rows[at] for at in filled], separator == WHITESPACE, options.like)
    if n_titles and _could_be_data(rows[filled[0]], rows[filled[n_titles]], options):
        below = [rows[at] for at in filled[n_titles:]]
        if options.header is False:
            n_titles = 0
        elif not has_header(below, file, options, starts[filled[n_titles]]):
            raise file.error(_TITLE_OR_ROW, line=starts[filled[0]])
    first, *others = filled[n_titles:]
    file.remarks.skip("above the table", n_titles)
    file.remarks.skip("empty", first - n_titles)

    table = [rows[at] for at in (first, *others)]
    is_quoted = any(line.startswith(b'"') for line in file.first_lines[n_titles : n_titles + 1])
    names = _without_comment_sign(table, width := _width(table, is_quoted, options.like))
    may_have_header = options.header is not False
    if (
        may_have_header
        and len(names) == width - 1
        and _has_row_names(table, is_quoted or separator.isspace())
    ):
        file.remarks.note("The header is one name short, so the rows start with names, as in R.")
        return arrange(["", *names], width, file, options, Declared(left_out=[0])), first + 1
    if len(names) < width or any(names[width:]):
        raise ragged_row(file, starts[first], len(names), width)
    names, *body = (row[:width] for row in (names, *table[1:]))
    if may_have_header and (found := orange.read_header(names, rows[first + 1 : first + 9])):
        names, declared, n_rows = found
        return arrange(names, width, file, options, declared), first + n_rows
    if not has_header([names, *body], file, options, starts[first]):
        return arrange(None, width, file, options), first
    heading = arrange(names, width, file, options)
    if len(body) > 1 and width > 1 and _are_units(body, heading.label):
        file.remarks.skip("of units", 1)
        return heading, others[0] + 1
    return heading, first + 1


def ragged_row(
    file: InputFile, line: int, found: int, width: int, is_last: bool = False
) -> ValueError:
    advice = " The file may be cut off, or end in a footer to remove." * (is_last and found < width)
    has_words = re.search(rb"[a-z] +[a-z]", file.head[:999])
    if has_words and file.suffix not in (".csv", ".tsv", ".xlsx"):
        advice += " If each line is a label and named features, use `format='events'`."
    template = "found {} {}, where the other rows have {}." + advice
    return file.error(template, found, "field" if found == 1 else "fields", width, line=line)


def _count_titles(rows: list[Row], has_blanks_between: bool, like: Template | None) -> int:
    """How many of these first, non-empty rows stand above the table."""
    widths = Counter(map(len, rows[len(rows) // 3 :]))
    width = max(widths, key=lambda each: (widths[each], each))
    are_comments = [row[0].startswith("#") for row in rows]
    if width > 1 and 0 < (count := sum(are_comments)) < len(rows) and all(are_comments[:count]):
        while count and len(rows[count - 1]) == width and _is_like_data(rows[count - 1 :]):
            count -= 1
        last = rows[max(count - 1, 0)]  # it can be the header
        is_header = len(last) - (last[0] == "#" and has_blanks_between) == width
        return max(count - (is_header and _is_like_data(rows[count:])), 0)
    filled_width = max(len(row) - row.count("") for row in rows)
    for index, (row, below) in enumerate(itertools.pairwise(rows)):
        filled = [cell for cell in row if cell]
        is_familiar = not filled or (like and fold(filled[0]) in like.words)
        are_numbers = [bool(parse_numeral(cell)) for cell in filled[:100]]
        if is_familiar or 2 * sum(are_numbers) > len(are_numbers):
            return index  # data, however many fields it has
        is_sparse = len(filled) == 1 < filled_width or 3 * len(filled) <= filled_width
        # Between blanks a title has any number of words, but one too few could be a header.
        could_be_header = len(row) == width - 1 and any(map(parse_numeral, below))
        is_misfit = 2 * len(row) <= width or (has_blanks_between and len(row) != width)
        # In a row of data, the one filled cell would recur, or not be the first.
        first = Top(row[0], [each[0] for each in rows[index + 1 :]])
        if not ((is_misfit and not could_be_header) or (is_sparse and row[0] and not first.recurs)):
            return index
    return len(rows) - 1


def _is_like_data(rows: list[Row]) -> bool:
    """Of the first of these rows."""
    return any(top.recurs or parse_numeral(top.cell) for top in tops_of(rows))


def _could_be_data(title: Row, first_row: Row, options: ReadOptions) -> bool:
    """Whether a title would also do as a row to predict, whose loss would shift all the others."""
    if options.like is None or options.needs_labels or len(title) != len(first_row):
        return False
    kinds = options.like.kinds.values()
    return all(kind != "number" or not cell for cell, kind in zip(title, kinds, strict=False))


def _width(rows: list[Row], is_quoted: bool, like: Template | None) -> int:
    """A separator at the end of every line makes no column."""
    widths = Counter(map(len, rows))
    width = max(
        widths,
        key=lambda each: (widths[each], each == len(rows[0]) + is_quoted, each == len(rows[0])),
    )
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
    is_alone = not any(
        cell.startswith("#") for cell in (*others, *(row[0] for row in rows[1:]))
    ) and (others or len(rows) > 1)
    return [first[sign.end() :], *others] if sign and is_alone else rows[0]


def _has_row_names(rows: list[Row], is_like_r: bool) -> bool:
    """Otherwise a name is missing. Row numbers show it in any file."""
    header, names = rows[0], [row[0] for row in rows[1:]]
    if any(map(parse_numeral, header)) or len(set(names)) < len(names):
        return False
    has_fractions = any(each and each.mark for each in map(parse_numeral, names[:20]))
    return (is_like_r and not has_fractions) or names[:3] in (["1", "2", "3"], ["0", "1", "2"])


def _are_units(rows: list[Row], label: int | None) -> bool:
    """A word such as kg above numbers, in a row without a label or anything else that is data."""
    filled = [top for top in tops_of(rows) if not is_blank(top.cell)]
    if any(parse_numeral(top.cell) for top in filled):
        return False
    units = [top.cell for top in filled if top.is_above_numbers]
    others = [top.cell for top in filled if not top.is_above_numbers]
    lacks_label = label is not None and rows[0][label : label + 1] == [""]
    is_plain = (len(units) > 1 or all(map(_UNIT.fullmatch, units))) and all(
        map(_BRACKETED.fullmatch, others)
    )
    return bool(units) and (is_plain or (lacks_label and not any(top.recurs for top in filled)))
