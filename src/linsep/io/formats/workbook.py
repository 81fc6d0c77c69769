"""A sheet of an Excel workbook."""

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

from linsep.arrays import Booleans
from linsep.io.batch import Batch, as_text, typed_column
from linsep.io.formats.xlsx import Sheet, open_sheet, unpacked
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import hand_made_batch
from linsep.io.text.preamble import ragged_row, read_preamble
from linsep.io.text.streams import InputFile
from linsep.messages import listed

_SAMPLE_CELLS = 20_000
_UNCALCULATED = (
    "its formulas have never been calculated, as in {}. Open the workbook in a spreadsheet program "
    "and save it."
)


def recognises(file: InputFile) -> bool:
    return file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    try:
        columns = _columns(sheet := _chosen_sheet(file, options))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, KeyError, ParseError):
        template = "this is not a whole Excel workbook. If it is a zip of data, unpack it."
        raise file.error(template) from None
    if sheet.uncalculated:
        raise file.error(_UNCALCULATED, listed(sheet.uncalculated, 3))
    if sheet.failures:
        template = "{}: failed formulas count as empty cells: {}."
        file.remarks.note(template, file.name, listed(sheet.failures))
    if not columns:
        raise file.error("the file has no rows.")

    # A column that shares no row with the fullest one is a remark beside the table.
    is_used = _are_used(columns)
    is_inside: Any = is_used[:, is_used[is_used.sum(axis=1).argmax()]].any(axis=1)
    is_kept = is_used[is_inside].any(axis=0) | ~is_used.any(axis=0)
    file.remarks.skip("beside the table", np.count_nonzero(~is_kept))
    columns = [each.filter(is_kept) for each in itertools.compress(columns, is_inside)]
    lines = sheet.lines(len(is_kept))[is_kept]

    count = min(max(_SAMPLE_CELLS // len(columns), 20), 1000)
    top = zip(*(as_text(each)[:count].fill_null("") for each in columns), strict=True)
    heading, start = read_preamble(lines.tolist(), list(map(list, top)), "", file, options)
    for column in columns[heading.width :]:
        for row in as_text(column)[start:].is_not_null().arg_true()[:1]:
            raise ragged_row(file, lines[start + row], len(columns), heading.width)
    body = [typed_column("", *each[start:].struct.unnest()) for each in columns[: heading.width]]
    heading = replace(heading, source=replace(heading.source, sheet=options.sheet))
    yield hand_made_batch(body, lines[start:], heading, file, options)


def _chosen_sheet(file: InputFile, options: ReadOptions) -> Sheet:
    archive = unpacked(content := file.content(), file)
    names = fastexcel.read_excel(content).sheet_names
    if options.sheet not in (None, *names):
        raise file.error("there is no sheet {!r}. It has {}.", options.sheet, listed(names))
    remembered = options.like.source.sheet if options.like else None
    asked = options.sheet or (remembered if remembered in names else None)
    sheets = [open_sheet(content, archive, name, file) for name in ([asked] if asked else names)]
    # Notes and summaries are smaller than the data that they are about.
    sheet = max(sheets, key=_size) if len(sheets) > 1 else sheets[0]
    if len(names) > 1 and options.sheet is None:
        reason = "as in training" if asked else f"the largest visible one of {listed(names)}"
        file.remarks.note("Read the sheet {!r}, {}. `sheet=...` picks another.", sheet.name, reason)
    return sheet


def _size(sheet: Sheet) -> tuple[bool, int]:
    loaded = sheet.load("string")
    n_cells = sum(column.count() for column in loaded.to_polars())
    return loaded.visible == "visible" and n_cells > 0, n_cells


def _columns(sheet: Sheet) -> list[pl.Series]:
    """As text the library rounds a number, and as a number it parses text. Only numbers and
    booleans have a truth value, which tells the two apart.
    """
    loaded = [sheet.load(dtype) for dtype in ("string", "float", "boolean")]
    frames, columns = [each.to_polars() for each in loaded], []
    is_used: Any = _are_used(frames[0].get_columns()).any(axis=0)
    for about, texts, numbers, truths in zip(loaded[0].selected_columns, *frames, strict=True):
        is_number = truths.is_not_null() & ~texts.is_in(["true", "false"])
        numbers = numbers.set(~is_number.fill_null(False), None)
        is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        texts = numbers.cast(pl.String).zip_with(is_rounded, texts.str.strip_chars())
        # A merged cell's value holds for all its rows, except those that only make a row taller.
        sources = np.arange(len(texts))
        for run in sheet.merges.get(about.absolute_index, ()):
            sources[run][is_used[run]] = run.start
        if (texts := texts.replace("", None)).count():
            columns.append(pl.DataFrame({"text": texts, "number": numbers})[sources].to_struct())
    return columns


def _are_used(columns: list[pl.Series]) -> Booleans:
    return np.array([as_text(each).is_not_null().to_numpy() for each in columns], bool)
