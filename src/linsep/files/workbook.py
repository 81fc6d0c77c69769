"""Reads a sheet of an Excel workbook."""

import io
import logging
import zipfile
from collections.abc import Iterator
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from linsep.checks import listed
from linsep.files.frames import read_grid
from linsep.files.request import Batch, Request
from linsep.files.splitting import Rows
from linsep.files.streams import InputFile, Lines
from linsep.files.table import SAMPLE_LINES, read_heading, to_grid
from linsep.limits import LARGEST_WORKBOOK


def recognises(file: InputFile) -> bool:
    return file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    content = b"".join(file.chunks())
    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                size = sum(member.file_size for member in archive.infolist())
            if size > LARGEST_WORKBOOK:
                raise file.error(
                    f"it unpacks to {size:,} bytes, and the limit is {LARGEST_WORKBOOK:,}."
                )
        columns = _sheet(fastexcel.read_excel(content), request, file)
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise file.error(
            "this is not a whole Excel workbook. If it is a zip of data, unpack it."
        ) from None
    cells = pl.DataFrame(columns).select(pl.concat_list(pl.all())).to_series()
    lines, end = np.arange(1, len(cells) + 1), Lines(len(cells) + 1, [])
    heading, start = read_heading(
        Rows(cells[:SAMPLE_LINES], lines[:SAMPLE_LINES], end), False, request, file
    )
    grid = to_grid(Rows(cells[start - 1 :], lines[start - 1 :], end), heading.width, request, file)
    yield read_grid(grid, heading, request, file)


def _sheet(book: Any, request: Request, file: InputFile) -> list[pl.Series]:
    """The cells as text, without the empty columns."""
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    if request.sheet not in (None, *book.sheet_names):
        raise file.error(f"there is no sheet {request.sheet!r}. It has {listed(book.sheet_names)}.")
    names = book.sheet_names if request.sheet is None else [request.sheet]
    texts = {name: _load(book, name, "string") for name in names}
    # Notes and summaries are smaller than the data that they are about.
    name = max(names, key=lambda each: sum(column.count() for column in texts[each]))
    if len(names) > 1:
        request.note(
            f"Read the sheet {name!r}, the largest of {listed(names)}. --sheet picks another."
        )
    pairs = zip(texts[name], _load(book, name, "float"), strict=True)
    if columns := [_exact(*pair) for pair in pairs if pair[0].count()]:
        return columns
    raise file.error("the file has no rows.")


def _load(book: Any, name: str, dtype: str) -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The library rounds a number when it writes it as text."""
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, texts).fill_null("")
