"""Which column of a table is which: the features, the label, and those to keep."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from linsep.encoding.tables.table import find_columns
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.io.text.streams import InputFile
from linsep.messages import Option, listed
from linsep.model.source import Source
from linsep.schema.spelling import Names, fold

LABEL_NAMES = ("label", "class", "target", "y")


class Declared(NamedTuple):
    """What a file says of its own columns, by their positions."""

    label: int | None = None
    weight: int | None = None
    left_out: Collection[int] = ()
    categories: Collection[int] = ()
    strings: Collection[int] = ()


NOTHING_DECLARED = Declared()


@dataclass(frozen=True)
class Heading:
    """Positions count the file's own columns, and then those that its folders stand for."""

    names: list[str] | None  # in the header
    width: int  # of the file's own rows
    features: dict[str, int]
    label: int | None
    source: Source
    declared: Declared
    kept: dict[str, int]
    folder_values: list[str | None]

    def as_text(self, options: ReadOptions) -> set[int]:
        """The columns whose spelling matters, so that a format must not type them."""
        names = options.verbatim_among(list(self.features)) | options.as_text
        if options.like:
            names |= {name for name, kind in options.like.kinds.items() if kind != "number"}
        own = (self.features[name] for name in names if name in self.features)
        declared = *self.declared.categories, *self.declared.strings, *self.declared.left_out
        return {*own, *declared, *self.kept.values(), *[self.label or 0] * (self.label is not None)}


def arrange(
    header: list[str] | None,
    width: int,
    file: InputFile,
    options: ReadOptions,
    declared: Declared = NOTHING_DECLARED,
) -> Heading:
    names = header and [name or f"column_{at + 1}" for at, name in enumerate(header)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise file.error("the header has {} more than once. Rename one.", listed(repeated))
    keys = [key for key in file.partitions if key not in (names or ())]
    folders = {key: width + at for at, key in enumerate(keys)}
    table = _Columns(names, width, folders, declared, file)
    if options.like is not None:
        features, label = _like_training(table, options, options.like)
        source = Source(label=options.like.source.label, has_header=names is not None)
    elif options.first is not None:
        features, label, source = *_like_first(table, options.first), options.first
    else:
        features, label, source = _as_found(table, options)
    kept = {n: features[n] if n in features else table.find("keep", n) for n in options.keep}
    unused = {*declared.left_out, declared.weight}
    features = {name: at for name, at in features.items() if at not in unused}
    return Heading(
        names,
        width,
        features,
        label,
        source,
        declared,
        kept,
        [file.partitions[key] for key in keys],
    )


class _Columns(NamedTuple):
    names: list[str] | None
    width: int
    folders: dict[str, int]
    declared: Declared
    file: InputFile

    def by_name(self, names: list[str] | None = None) -> dict[str, int]:
        own = self.names or names or ()
        return {name: at for at, name in enumerate(own)} | self.folders

    def find(self, option: str, name: str) -> int:
        places = self.by_name()
        if (at := Names(places).find(name)) is not None:
            return list(places.values())[at]
        if name in ("first", "last"):
            return 0 if name == "first" else self.width - 1
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        columns = f"The columns are {listed(places, 12)}" if places else "The file has no header"
        template = "{} {!r} is not a column. {}; first, last and 1 to {} work too."
        raise self.file.error(template, Option(option), name, columns, self.width)

    def label(self, asked: str | None) -> int:
        if asked is not None:
            return self.find("label", asked)
        if self.declared.label is not None:
            return self.declared.label
        places = self.by_name()
        if (name := default_label(places)) is not None:
            return places[name]
        unfit = {*self.declared.left_out, self.declared.weight}
        unfit |= {at for name, at in places.items() if name.startswith("__index_level_")}  # pandas'
        return next((at for at in reversed(range(self.width)) if at not in unfit), 0)


def default_label(names: Collection[str]) -> str | None:
    finder = Names(names)
    return next((list(names)[at] for at in map(finder.find, LABEL_NAMES) if at is not None), None)


def _as_found(table: _Columns, options: ReadOptions) -> tuple[dict[str, int], int, Source]:
    if table.width + len(table.folders) < 2:
        raise table.file.error(
            "found one column, but a table needs features and a label. If the columns have an "
            "unusual separator, name it with `separator=...`."
        )
    label, width = table.label(options.label), table.width
    numbered = [f"x{at}" for at in range(width - (label < width))]
    if label < width:
        numbered.insert(label, {0: "first", width - 1: "last"}.get(label, str(label + 1)))
    places = list(table.by_name(numbered).items())
    if table.folders and label == width - 1:  # as the table was before it was split up
        places.append(places.pop(label))
    name = next(name for name, at in places if at == label)
    source = Source("table", [name for name, _ in places], name, table.names is not None)
    return {name: at for name, at in places if at != label}, label, source


def _like_first(table: _Columns, first: Source) -> tuple[dict[str, int], int]:
    own = [name for name in first.columns if name not in table.folders]
    if table.names is None and table.width != len(own):
        template = "found {} columns, but the first file has {}."
        raise table.file.error(template, table.width, len(own))
    places = _matched(first.columns, given := table.by_name(own))
    if missing := [name for name in first.columns if name not in places]:
        raise table.file.error("it lacks columns that the first file has: {}.", listed(missing))
    if len(given) > len(places):
        extra = [name for name, at in given.items() if at not in places.values()]
        raise table.file.error("it has columns that the first file lacks: {}.", listed(extra))
    return places, places.pop(first.label or "")


def _matched(wanted: list[str], given: dict[str, int]) -> dict[str, int]:
    positions = list(given.values())
    return {name: positions[at] for name, at in find_columns(wanted, wanted, list(given)).items()}


def _like_training(
    table: _Columns, options: ReadOptions, like: Template
) -> tuple[dict[str, int], int | None]:
    source, file = like.source, table.file
    if not like.kinds:
        raise file.error("the model takes features by index, so give it an svmlight file.")
    if table.names is None or not (source.has_header and like.is_named):
        features, label = _by_position(table, options, like)
    else:
        features = _matched([*like.kinds, *filter(None, [source.label])], table.by_name())
        label = features.pop(source.label or "", None)
        if missing := [
            n for n, kind in like.kinds.items() if n not in features and kind != "unused"
        ]:
            raise file.error("the model needs columns that this file lacks: {}.", listed(missing))
        if options.label is not None or source.label is None:
            label = table.label(options.label)
        if label in features.values():
            if options.label is not None and not options.is_second_file:
                raise file.error("`label` {!r} is one of the model's features.", options.label)
            label = None
    if label is None and options.needs_labels:
        which = f" {source.label!r}" if source.has_header else ""
        raise file.error("the label column{} is missing. Name it with `label=...`.", which)
    return features, label


def _by_position(
    table: _Columns, options: ReadOptions, like: Template
) -> tuple[dict[str, int], int | None]:
    """The training file's columns, with or without its label."""
    source, label = like.source, None
    wanted = [name for name in like.kinds if name not in table.folders]
    if table.width not in (len(wanted), len(wanted) + 1):
        template = "found {} columns, but the model takes {} and a label."
        raise table.file.error(template, table.width, len(wanted))
    if table.width > len(wanted):
        columns = [name for name in source.columns if name not in table.folders]
        is_known = options.label is None and source.label in columns[: table.width]
        label = columns.index(source.label or "") if is_known else table.label(options.label)
        if table.names is not None and fold(name := table.names[label]) not in LABEL_NAMES:
            template = "Columns are matched by position, so {!r} is taken to be the label."
            table.file.remarks.note(template, name)
    places = dict(zip(wanted, (at for at in range(table.width) if at != label), strict=True))
    places |= table.folders
    return {name: places[name] for name in like.kinds}, places.get(source.label or "", label)
