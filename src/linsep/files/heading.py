"""The top of a table: its title, its header, and which column is which."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from linsep.checks import listed
from linsep.files.cells import MISSING, fold, looks_like_number
from linsep.files.request import Request
from linsep.files.streams import InputFile
from linsep.files.template import Source, Template

LABEL_NAMES = ("label", "class", "target", "y")


@dataclass(frozen=True)
class Heading:
    """Where each wanted column is in the file's rows."""

    width: int
    features: dict[str, int]
    label: int | None
    has_header: bool
    kept: dict[str, int] = field(default_factory=dict)


def count_title_rows(rows: list[list[str]], has_blanks_between: bool, like: Template | None) -> int:
    """How many of these first, non-empty rows stand above the table."""
    widths = Counter(map(len, rows[len(rows) // 3 :]))
    width = max(widths, key=lambda each: (widths[each], each))
    filled_width = max(sum(map(bool, row)) for row in rows)
    for index, (row, below) in enumerate(itertools.pairwise(rows)):
        filled = [cell for cell in row if cell]
        if 2 * sum(map(looks_like_number, filled)) > len(filled) or (
            like and fold(filled[0]) in like.categories
        ):
            return index  # data, however many fields it has
        is_sparse = len(filled) == 1 < filled_width or 3 * len(filled) <= filled_width
        # Between blanks a title has any number of words, but one too few could be a header.
        could_be_header = len(row) == width - 1 and any(map(looks_like_number, below))
        is_misfit = len(row) != width and (
            2 * len(row) <= width or (has_blanks_between and not could_be_header)
        )
        # In a row of data, the one filled cell would recur, or not be the first.
        if not (is_misfit or (is_sparse and row[0] and not _recurs(rows[index:], 0))):
            return index
    return len(rows) - 1


def _recurs(rows: Sequence[Sequence[str]], column: int) -> bool:
    first = fold(rows[0][column])
    return bool(first) and any(fold(row[column]) == first for row in rows[1:] if len(row) > column)


def has_header(rows: list[list[str]], request: Request, file: InputFile, line: int) -> bool:
    if request.header is not None:
        return request.header
    first, body = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    known = {fold(request.label or "")} - {"", "first", "last"}
    if request.like is not None and request.like.source.has_header:
        known |= set(map(fold, request.like.source.columns))
    elif request.like is None and request.first is not None:
        if not request.first.has_header or first == request.first.columns:
            return request.first.has_header
        known |= set(map(fold, request.first.columns))
    if any(fold(cell) in known and not looks_like_number(cell) for cell in first):
        return True

    # The first row's cells above columns of numbers.
    words: list[str] = []
    numbers: list[str] = []
    for column, cell in enumerate(first):
        below = [row[column] for row in body if row[column].lower() not in MISSING]
        if cell.lower() not in MISSING and 2 * sum(map(looks_like_number, below[:20])) > len(
            below[:20]
        ):
            (numbers if looks_like_number(cell) else words).append(cell)
    # Years, wavelengths or pandas' 0, 1, 2 can be names too.
    names = [int(cell) for cell in numbers if cell.isdecimal() and len(cell) < 10]
    is_rising = (
        len(names) == len(numbers) > 1 and len(set(np.diff(names))) == 1 and names[1] > names[0]
    )
    odd_ones = [at for at in range(len(first)) if _is_odd_one_out(rows, at)]
    is_named = any(
        fold(cell) in LABEL_NAMES and not _recurs(rows, at) for at, cell in enumerate(first) if body
    )
    if words and numbers and not (is_rising or is_named or len(words) > len(numbers)):
        raise file.error(
            f"this could be a header, or data with {words[0]!r} where a number belongs. "
            "Mend the cell, or say which with --header or --no-header.",
            line,
        )
    if words or (is_named and (len(body) > 20 or numbers)):
        return True
    if numbers:
        is_unnamed_frame = names == list(range(len(first))) and len(names) > 2
        has_fractions = any("." in cell for cell in body[0])
        has_odd_word = any(not looks_like_number(first[at]) for at in odd_ones)
        return (is_unnamed_frame and (has_fractions or len(first) - 1 in odd_ones)) or (
            is_rising and has_odd_word
        )
    if any(map(looks_like_number, first)):
        return False
    if (like := request.like) is not None:
        # Among known categories, a row without any is a header. Free text gives no such sign.
        is_familiar = [any(fold(cell) in like.categories for cell in row) for row in rows]
        return (
            not is_familiar[0]
            and len(first) > 1
            and (like.source.has_header or all(is_familiar[1:] or [False]))
        )
    return not any(_recurs(rows, column) for column in range(len(first)))


def _is_odd_one_out(rows: list[list[str]], column: int) -> bool:
    """Whether the first row's cell is new to a column whose other cells repeat."""
    below = [row[column] for row in rows[1:] if len(row) > column]
    return 0 < 2 * len(set(below)) <= len(below) and not _recurs(rows, column)


def arrange(names: list[str] | None, width: int, request: Request, file: InputFile) -> Heading:
    """`names` is the header, if there is one."""
    if names is not None:
        names = [name or f"column_{position + 1}" for position, name in enumerate(names)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise file.error(f"the header has {listed(repeated)} more than once. Rename one.")
    if request.like is not None:
        return _arrange_like(names, width, request, request.like, file)
    if request.first is not None:
        return _arrange_as_first(names, width, request.first, file)
    if width < 2:
        raise file.error(
            "found one column, but a table needs features and a label. If the columns have an "
            "unusual separator, name it with --separator."
        )
    label = find_label(names, width, request.label, file)
    columns = names or [f"x{position}" for position in range(width - 1)]
    if names is None:
        columns.insert(label, {0: "first", width - 1: "last"}.get(label, str(label + 1)))
    source = request.source
    source.columns, source.label, source.has_header = columns, columns[label], names is not None
    features = {name: position for position, name in enumerate(columns) if position != label}
    return Heading(width, features, label, source.has_header)


def _arrange_as_first(
    names: list[str] | None, width: int, first: Source, file: InputFile
) -> Heading:
    found = {name: position_of(name, names or first.columns) for name in first.columns}
    features = {name: position for name, position in found.items() if position is not None}
    if missing := [name for name in found if name not in features]:
        raise file.error(f"it lacks columns that the first file has: {listed(missing)}.")
    if extra := [name for at, name in enumerate(names or ()) if at not in features.values()]:
        raise file.error(f"it has columns that the first file lacks: {listed(extra)}.")
    if width != len(features):
        raise file.error(f"found {width} columns, but the first file has {len(features)}.")
    label = features.pop(first.label or "")
    return Heading(width, features, label, first.has_header)


def position_of(name: str, names: Sequence[str]) -> int | None:
    """By exact name, or else by the one name that differs only in letter case and spaces."""
    if name in names:
        return names.index(name)
    matches = [position for position, other in enumerate(names) if fold(other) == fold(name)]
    return matches[0] if len(matches) == 1 else None


def find_label(names: list[str] | None, width: int, label: str | None, file: InputFile) -> int:
    if label is None:
        found = (position_of(name, names or []) for name in LABEL_NAMES)
        last = width - 1
        while names and last and names[last].startswith("__index_level_"):  # pandas' row index
            last -= 1
        return next((position for position in found if position is not None), last)
    return _find_column("--label", label, names, width, file)


def _find_column(
    option: str, name: str, names: list[str] | None, width: int, file: InputFile
) -> int:
    if (position := position_of(name, names or [])) is not None:
        return position
    if name in ("first", "last"):
        return 0 if name == "first" else width - 1
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    columns = f"The columns are {listed(names, 12)}" if names else "The file has no header"
    raise file.error(
        f"{option} {name!r} is not a column. {columns}; first, last and 1 to {width} work too."
    )


def _arrange_like(
    names: list[str] | None, width: int, request: Request, like: Template, file: InputFile
) -> Heading:
    source, wanted = like.source, list(like.kinds)
    if not wanted:
        raise file.error("the model takes features by index, so give it an svmlight file.")
    has_header = names is not None
    if names is None or not (source.has_header and like.is_named):
        # By position: the training file's columns, with or without its label.
        if width not in (len(wanted), len(wanted) + 1):
            raise file.error(
                f"found {width} columns, but the model takes {len(wanted)} and a label."
            )
        label = None
        if width > len(wanted):
            label = source.columns.index(source.label) if source.label in source.columns else None
            if request.label is not None or label is None:
                label = find_label(names, width, request.label, file)
        if names is not None and label is not None and fold(names[label]) not in LABEL_NAMES:
            request.note(
                f"Columns are matched by position, so {names[label]!r} is taken to be the label."
            )
        positions = [position for position in range(width) if position != label]
        features = dict(zip(wanted, positions, strict=True))
    else:
        exact = {name: position for position, name in enumerate(names)}
        found = {
            name: exact[name] if name in exact else position_of(name, names) for name in wanted
        }
        features = {name: position for name, position in found.items() if position is not None}
        if missing := [
            name for name in wanted if name not in features and like.kinds[name] != "unused"
        ]:
            raise file.error(f"the model needs columns that this file lacks: {listed(missing)}.")
        label = position_of(source.label or "", names)
        if request.label is not None or source.label is None:
            label = find_label(names, width, request.label, file)
        if label in features.values() and request.label is not None and not request.is_second_file:
            raise file.error(f"--label {request.label!r} is one of the model's features.")
        if label in features.values():
            label = None
    if label is None and request.needs_labels:
        which = f" {source.label!r}" if source.has_header else ""
        raise file.error(f"the label column{which} is missing. Name it with --label.")
    kept = {
        name: features[name]
        if name in features
        else _find_column("--keep", name, names, width, file)
        for name in request.keep
    }
    return Heading(width, features, label, has_header, kept)
