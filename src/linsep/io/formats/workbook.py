"""A sheet of an Excel workbook."""

import io
import itertools
import logging
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from linsep.arrays import Booleans, Integers
from linsep.io.batch import Batch, as_text, typed_column
from linsep.io.formats.xlsx import Marks, opened
from linsep.io.options import ReadOptions
from linsep.io.tables import table_batch
from linsep.io.text.preamble import ragged_row, read_preamble
from linsep.io.text.streams import InputFile
from linsep.limits import LARGEST_WORKBOOK
from linsep.messages import listed

_SAMPLE_CELLS = 20_000


def recognises(file: InputFile) -> bool:
    return file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    content = file.content()
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if (
            archive
            and (size := sum(each.file_size for each in archive.infolist())) > LARGEST_WORKBOOK
        ):
            raise file.error(
                "it unpacks to {:,} bytes, and the limit is {:,}.", size, LARGEST_WORKBOOK
            )
        name, book, marks = _sheet(content, archive, file, options)
        columns = _columns(book, name, marks)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, KeyError, ParseError):
        raise file.error(
            "this is not a whole Excel workbook. If it is a zip of data, unpack it."
        ) from None
    if marks.uncalculated:
        raise file.error(
            "its formulas have never been calculated, as in {}. Open the workbook in a spreadsheet "
            "program and save it.",
            listed(marks.uncalculated, 3),
        )
    if marks.failures:
        file.remarks.note(
            "{}: failed formulas count as empty cells: {}.", file.name, listed(marks.failures)
        )
    if not columns:
        raise file.error("the file has no rows.")
    columns, lines = _without_asides(columns, marks.lines(len(columns[0])), file)
    count = min(max(_SAMPLE_CELLS // len(columns), 20), 1000)
    rows = list(
        map(
            list,
            zip(
                *(as_text(each)[:count].cast(pl.String).fill_null("") for each in columns),
                strict=True,
            ),
        )
    )
    heading, start = read_preamble([*lines[:count].tolist(), 0], rows, False, file, options)
    for column in columns[heading.width :]:
        for row in as_text(column)[start:].is_not_null().arg_true()[:1]:
            raise ragged_row(file, lines[start + row], len(columns), heading.width)
    body = [_retyped(each[start:]) for each in columns[: heading.width]]
    heading = replace(heading, source=replace(heading.source, sheet=options.sheet))
    yield table_batch(body, lines[start:], heading, file, options, is_by_hand=True)


def _sheet(
    content: bytes, archive: Any, file: InputFile, options: ReadOptions
) -> tuple[str, Any, Marks]:
    names, remembered = (
        fastexcel.read_excel(content).sheet_names,
        options.like and options.like.source.sheet,
    )
    if options.sheet not in (None, *names):
        raise file.error("there is no sheet {!r}. It has {}.", options.sheet, listed(names))
    asked = options.sheet or (remembered if remembered in names else None)
    sheets = {name: opened(content, archive, name, file) for name in ([asked] if asked else names)}
    if len(sheets) > 1:  # notes and summaries are smaller than the data that they are about
        sizes = {name: _size(_load(book, name, "string")) for name, (book, _) in sheets.items()}
        sheets = {(largest := max(sizes, key=sizes.__getitem__)): sheets[largest]}
    ((name, (book, marks)),) = sheets.items()
    if len(names) > 1 and options.sheet is None:
        reason = "as in training" if asked else f"the largest that is not hidden of {listed(names)}"
        file.remarks.note("Read the sheet {!r}, {}. `sheet=...` picks another.", name, reason)
    return name, book, marks


def _size(sheet: Any) -> tuple[bool, int]:
    n_cells = sum(column.count() for column in sheet.to_polars())
    return sheet.visible == "visible" and n_cells > 0, n_cells


def _load(book: Any, name: str, dtype: str) -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _columns(book: Any, name: str, marks: Marks) -> list[pl.Series]:
    """As text the library rounds a number, and as a number it parses text. Only numbers and
    booleans have a truth value, which tells the two apart.
    """
    sheet = _load(book, name, "string")
    frames = (
        sheet.to_polars(),
        *(_load(book, name, each).to_polars() for each in ("float", "boolean")),
    )
    is_used = _is_used(frames[0].get_columns())
    columns = []
    for about, texts, numbers, truths in zip(sheet.selected_columns, *frames, strict=True):
        is_number = truths.is_not_null() & ~texts.is_in(["true", "false"])
        numbers = numbers.set(~is_number.fill_null(False), None)
        is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        texts = numbers.cast(pl.String).zip_with(
            is_rounded, texts.str.strip_chars().replace("", None)
        )
        # A merged cell's value holds for all its rows, except those that only make a row taller.
        sources = np.arange(len(texts))
        for run in marks.merges.get(about.absolute_index, ()):
            sources[run][is_used[run]] = run.start
        if texts.count():
            columns.append(pl.DataFrame({"text": texts, "number": numbers})[sources].to_struct())
    return columns


def _is_used(columns: list[pl.Series]) -> Booleans:
    return np.any([as_text(each).is_not_null().to_numpy() for each in columns], axis=0)


def _without_asides(
    columns: list[pl.Series], lines: Integers, file: InputFile
) -> tuple[list[pl.Series], Integers]:
    """A column that shares no row with the fullest one is a remark beside the table."""
    is_used = np.array([_is_used([each]) for each in columns])
    is_inside: Any = is_used[:, is_used[is_used.sum(axis=1).argmax()]].any(axis=1)
    is_aside = is_used[~is_inside].any(axis=0) & ~is_used[is_inside].any(axis=0)
    file.remarks.skip("beside the table", is_aside.sum())
    return [each.filter(~is_aside) for each in itertools.compress(columns, is_inside)], lines[
        ~is_aside
    ]


def _retyped(column: pl.Series) -> pl.Series:
    return typed_column("", column.struct["text"], column.struct["number"])
