"""Writes predictions as CSV, in which users' text stays text."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def as_text(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula. An apostrophe stops that."""
    text = "" if value is None else str(value)
    is_formula = len(text) > 1 and text.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r", "\n")
    )
    return f"'{text}" if is_formula and not _NUMBER.fullmatch(text) else text


class PredictionWriter:
    def __init__(self, stream: IO[str], clean: Callable[[str], str] = str) -> None:
        """`clean` is applied to every piece of users' text."""
        self._writer = csv.writer(stream, lineterminator="\n")
        self._clean = clean

    def header(self, names: Iterable[object]) -> None:
        self._writer.writerow(self._texts(names))

    def rows(self, texts: Sequence[Iterable[object]], numbers: Sequence[Iterable[Any]]) -> None:
        """Each is a list of columns."""
        self._writer.writerows(zip(*map(self._texts, texts), *numbers, strict=True))

    def _texts(self, values: Iterable[object]) -> list[str]:
        return [self._clean(as_text(value)) for value in values]
