"""What a reader is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from linsep.checks import bad_value, check_choice, check_count
from linsep.io.formats.registry import FORMAT_NAMES
from linsep.io.template import Template
from linsep.messages import Message
from linsep.model.source import Source
from linsep.schema.spelling import fold

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Those of `read`, which describes them, and a few more for the commands."""

    label: str | None = None
    format: str | None = None
    like: Template | None = None
    encoding: str = "utf-8"
    rows: int | None = None
    positive: str | None = None
    classes: Sequence[str] | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    values: str | None = None
    label_case: str | None = None
    label_separator: str | None = None
    verbatim: Sequence[str] | str = ()

    needs_labels: bool = True
    reads_labels: bool = True
    keep: Sequence[str] = ()  # columns to hand back as they stand
    batch_size: int | None = None  # in bytes; None reads each file as one batch
    is_second_file: bool = False  # the options were meant for another, so may not all apply
    first: Source | None = None  # of the first of several files, if this is a later one
    as_text: frozenset[str] = frozenset()  # columns that other batches have shown to hold words

    def __post_init__(self) -> None:
        check_choice("format", self.format, (None, *FORMAT_NAMES))
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("values", self.values, (None, ":", "="))
        check_choice("label_case", self.label_case, (None, "merge", "keep"))
        if self.rows is not None:
            check_count("rows", self.rows, least=1)
        if (mark := self.separator_mark) is not None and (len(mark) != 1 or mark in '"\r\n'):
            raise bad_value("separator", "one character, 'tab' or 'space'", self.separator)
        if self.label_separator == "":
            raise bad_value("label_separator", "some characters", "")
        if self.like is not None and self.positive is not None:
            raise ValueError(Message("`positive` cannot go with `like`, which remembers its own."))

    @property
    def separator_mark(self) -> str | None:
        return _SEPARATOR_NAMES.get(self.separator or "", self.separator)

    @property
    def between_labels(self) -> str | None:
        """What separates a row's labels, if it is known to have several."""
        return self.label_separator or (self.like.source.label_separator if self.like else None)

    @property
    def kept_classes(self) -> Sequence[str] | None:
        return self.classes or (
            self.like.source.classes if self.like and self.reads_labels else None
        )

    @property
    def earlier(self) -> Source | None:
        """What this file should resemble."""
        return self.like.source if self.like else self.first

    def verbatim_among(self, names: Sequence[str]) -> set[str]:
        if self.verbatim == "all" or not self.verbatim:
            return set(names if self.verbatim else ())
        given = set(map(fold, [self.verbatim] if isinstance(self.verbatim, str) else self.verbatim))
        return {name for name in names if fold(name) in given}
