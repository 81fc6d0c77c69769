"""Reads a sheet of an Excel workbook."""

import io
import logging
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from linsep.checks import listed
from linsep.files import sheet_marks
from linsep.files.request import Batch, Request
from linsep.files.splitting import Rows
from linsep.files.streams import InputFile, Lines
from linsep.files.table import SAMPLE_LINES, read_heading, read_rows
from linsep.limits import LARGEST_WORKBOOK


def recognises(file: InputFile) -> bool:
    return file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    content = b"".join(file.chunks())
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        size = sum(member.file_size for member in archive.infolist()) if archive else 0
        if size > LARGEST_WORKBOOK:
            raise file.error(
                f"it unpacks to {size:,} bytes, and the limit is {LARGEST_WORKBOOK:,}."
            )
        name, by_position = _sheet(fastexcel.read_excel(content), request, file)
        xml = sheet_marks.sheet_xml(archive, name) if archive else b""
    except (fastexcel.FastExcelError, zipfile.BadZipFile, KeyError, ParseError):
        raise file.error(
            "this is not a whole Excel workbook. If it is a zip of data, unpack it."
        ) from None
    if failures := sheet_marks.failures(xml):
        request.note(f"{file.name}: failed formulas count as empty cells: {listed(failures)}.")
    filled = {position: cells for position, cells in by_position.items() if cells.count()}
    columns = list(_unmerged(filled, sheet_marks.merges(xml)))
    if not columns:
        raise file.error("the file has no rows.")
    cells = pl.DataFrame(columns).select(pl.concat_list(pl.all())).to_series()
    lines, end = np.arange(1, len(cells) + 1), Lines(len(cells) + 1, [])
    heading, start = read_heading(
        Rows(cells[:SAMPLE_LINES], lines[:SAMPLE_LINES], end), False, request, file
    )
    body = Rows(cells[start - 1 :], lines[start - 1 :], end)
    yield from read_rows(body, heading, request, file)


def _sheet(book: Any, request: Request, file: InputFile) -> tuple[str, dict[int, pl.Series]]:
    """Its name, and its cells as text, by the position of their column."""
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    names, remembered = book.sheet_names, request.like and request.like.source.sheet
    if request.sheet not in (None, *names):
        raise file.error(f"there is no sheet {request.sheet!r}. It has {listed(names)}.")
    asked = request.sheet or (remembered if remembered in names else None)
    sheets = {name: _load(book, name, "string") for name in ([asked] if asked else names)}
    texts = {name: sheet.to_polars() for name, sheet in sheets.items()}
    # Notes and summaries are smaller than the data that they are about.
    name = max(texts, key=lambda each: sum(column.count() for column in texts[each]))
    if len(names) > 1 and request.sheet is None:
        reason = "as in training" if asked else f"the largest of {listed(names)}"
        request.note(f"Read the sheet {name!r}, {reason}. --sheet picks another.")
    request.source.sheet = request.sheet
    positions = [each.absolute_index for each in sheets[name].selected_columns]
    columns = map(_exact, texts[name], _load(book, name, "float").to_polars())
    return name, dict(zip(positions, columns, strict=True))


def _load(book: Any, name: str, dtype: str) -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The library rounds a number when it writes it as text."""
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, texts)


def _unmerged(columns: dict[int, pl.Series], merges: dict[int, list[slice]]) -> Iterator[pl.Series]:
    """A merged cell's value holds for all its rows, except those that only make a row taller."""
    is_used = np.any([cells.is_not_null().to_numpy() for cells in columns.values()], axis=0)
    for position, cells in columns.items():
        sources = np.arange(len(cells))
        for run in merges.get(position, ()):
            sources[run][is_used[run]] = run.start
        yield cells.gather(sources).fill_null("")
