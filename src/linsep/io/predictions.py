"""Writes predictions as CSV, in which users' text stays text."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. An apostrophe stops that."""
    is_formula = len(text) > 1 and text.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r", "\n")
    )
    return f"'{text}" if is_formula and not _NUMBER.fullmatch(text) else text


class PredictionWriter:
    def __init__(self, stream: IO[str], clean: Callable[[str], str], guards: bool) -> None:
        """`clean` is applied to every piece of users' text, and with `guards` so is `as_text`."""
        self._writer = csv.writer(stream, lineterminator="\n")
        self._clean, self._guards = clean, guards
        self.has_guarded = False

    def header(self, names: Iterable[object]) -> None:
        self._writer.writerow(self._texts(names))

    def rows(self, texts: Sequence[Iterable[object]], numbers: Sequence[Iterable[Any]]) -> None:
        """Each is a list of columns."""
        self._writer.writerows(zip(*map(self._texts, texts), *numbers, strict=True))

    def _texts(self, values: Iterable[object]) -> list[str]:
        plain = ["" if value is None else str(value) for value in values]
        texts = list(map(as_text, plain)) if self._guards else plain
        self.has_guarded |= texts != plain
        return list(map(self._clean, texts))
