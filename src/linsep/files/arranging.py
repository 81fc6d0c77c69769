"""Which column of a table is which: the features, the label, and those to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from linsep.checks import listed
from linsep.encoding.spelling import fold
from linsep.files.request import Request
from linsep.files.streams import InputFile
from linsep.files.template import Template
from linsep.model.source import Source

LABEL_NAMES = ("label", "class", "target", "y")


@dataclass(frozen=True)
class Heading:
    """Where each wanted column is in the file's rows."""

    width: int
    features: dict[str, int]
    label: int | None
    has_header: bool
    kept: dict[str, int] = field(default_factory=dict)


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
