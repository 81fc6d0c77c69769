"""The quick way to read a table that holds nothing but plain numbers."""

import numpy as np
import polars as pl

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.files.arranging import Heading
from linsep.files.byte_tables import parse_bytes
from linsep.files.frames import feature_input
from linsep.files.request import Batch, Request
from linsep.files.splitting import (
    ONE_COLUMN,
    WHITESPACE,
    Dialect,
)
from linsep.files.streams import Lines

_CHARACTERS_AT_ONCE = 2**21


def read_plain_numbers(
    lines: Lines, dialect: Dialect, heading: Heading, request: Request
) -> Batch | None:
    """The quick way, for a batch that holds nothing but plain numbers. None if it holds more."""
    kinds = set(request.like.kinds.values()) if request.like else {"number"}
    marks = request.decimal, request.source.decimal, request.like and request.like.source.decimal
    if (
        not kinds <= {"number", "code"}
        or "," in (*marks, *request.marks.values())
        or dialect.separator in (ONE_COLUMN, ";")
        or request.keep
        or request.as_text
    ):
        return None
    filled = [index for index, text in enumerate(lines.texts) if text and not text.isspace()]
    texts = [lines.texts[index] for index in filled]
    table = parse_bytes(texts, dialect.separator, heading.width) if texts else None
    if table is None and texts:
        table = _parse_floats(texts, None if dialect.separator == WHITESPACE else dialect.separator)
    if table is None or table.shape[1] != heading.width:
        return None
    spelled = [] if heading.label is None else [heading.label]
    if request.verbatim and request.verbatim != "all":
        spelled += [at for name, at in heading.features.items() if request.is_verbatim(name)]
    if (table[:, spelled] % 1).any():
        return None  # as labels or categories, fractions keep their spelling
    request.skip("empty", len(lines.texts) - len(texts))
    labels = None if heading.label is None else pl.Series(table[:, heading.label].copy())
    values = np.take(table, list(heading.features.values()), axis=1)
    places: Integers = lines.first + np.array(filled)
    guesses = (
        dict.fromkeys(heading.features, ".")
        if (request.is_in_parts and values.dtype.kind == "f")
        else {}
    )
    return Batch(feature_input(values, heading, request), labels, places, guesses=guesses)


def _parse_floats(texts: list[str], separator: str | None) -> Floats | None:
    if _may_hold_codes(texts[:100], separator):  # most tables that have codes show one at once
        return None
    step, pieces = 1 + _CHARACTERS_AT_ONCE // len(texts[0]), []
    try:
        for start in range(0, len(texts), step):  # in pieces, as NumPy does not look for Ctrl-C
            pieces.append(
                np.loadtxt(texts[start : start + step], comments=None, delimiter=separator, ndmin=2)
            )
            progress.report("Reading", start / len(texts), "numbers")
        table = np.concatenate(pieces)
    except ValueError:
        return None
    del pieces
    return table if np.isfinite(table).all() and not _may_hold_codes(texts, separator) else None


def _may_hold_codes(texts: list[str], separator: str | None) -> bool:
    """Whether a cell has leading zeros, or more digits than a float64 keeps of a whole number."""
    edge = r"\s" if separator is None else rf"\s\x{{{ord(separator):x}}}"
    pattern = rf"[{edge}](0[0-9]|[0-9]{{16}})|^(0[0-9]|[0-9]{{16}})"
    return any(
        pl.Series(texts[start : start + 4096]).str.contains(pattern).any()
        for start in range(0, len(texts), 4096)
    )
