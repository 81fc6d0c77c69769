"""The top of a table: its title, its header, and which column is which."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from linsep.checks import listed
from linsep.files.cells import MISSING, fold, looks_like_number
from linsep.files.request import Request
from linsep.files.streams import InputFile
from linsep.files.template import Template

LABEL_NAMES = ("label", "class", "target", "y")


@dataclass(frozen=True)
class Heading:
    """Where each wanted column is in the file's rows."""

    width: int
    features: dict[str, int]
    label: int | None
    has_header: bool
    kept: dict[str, int] = field(default_factory=dict)


def count_title_rows(rows: list[list[str]], is_ragged_header_possible: bool) -> int:
    """How many of these first, non-empty rows stand above the table."""
    widths = Counter(map(len, rows[len(rows) // 3 :]))
    width = max(widths, key=lambda each: (widths[each], each))
    filled_width = max(sum(map(bool, row)) for row in rows)
    for index, row in enumerate(rows[:-1]):
        filled = [cell for cell in row if cell]
        if 2 * sum(map(looks_like_number, filled)) > len(filled):
            return index  # data, however many fields it has
        is_sparse = len(filled) == 1 < filled_width or 3 * len(filled) <= filled_width
        is_misfit = len(row) != width and (not is_ragged_header_possible or 2 * len(row) <= width)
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
    is_counting = (
        len(numbers) > 2
        and all(cell.isdigit() for cell in numbers)
        and all(int(after) - int(before) == 1 for before, after in itertools.pairwise(numbers))
    )
    is_named = any(
        fold(cell) in LABEL_NAMES and not _recurs(rows, at) for at, cell in enumerate(first) if body
    )
    if words and numbers and not (is_counting or is_named or len(words) > len(numbers)):
        raise file.error(
            f"this could be a header, or data with {words[0]!r} where a number belongs. "
            "Mend the cell, or say which with --header or --no-header.",
            line,
        )
    if words or (is_named and len(body) > 20):
        return True
    if numbers:
        # pandas heads unnamed columns with 0, 1, 2 and so on.
        return is_counting and numbers[0] == "0" and any("." in cell for cell in body[0])
    if request.like is not None or any(map(looks_like_number, first)):
        return False
    return not any(_recurs(rows, column) for column in range(len(first)))


def arrange(names: list[str] | None, width: int, request: Request, file: InputFile) -> Heading:
    """`names` is the header, if there is one."""
    if names is not None:
        names = [name or f"column_{position + 1}" for position, name in enumerate(names)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise file.error(f"the header has {listed(repeated)} more than once. Rename one.")
    if request.like is not None:
        return _arrange_like(names, width, request, request.like, file)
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


def position_of(name: str, names: Sequence[str]) -> int | None:
    """By exact name, or else by the one name that differs only in letter case and spaces."""
    if name in names:
        return names.index(name)
    matches = [position for position, other in enumerate(names) if fold(other) == fold(name)]
    return matches[0] if len(matches) == 1 else None


def find_label(names: list[str] | None, width: int, label: str | None, file: InputFile) -> int:
    if label is None:
        found = (position_of(name, names or []) for name in LABEL_NAMES)
        return next((position for position in found if position is not None), width - 1)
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
