"""What an xlsx sheet says of its cells and fastexcel leaves out, and a guard on its cost.

The library sets aside memory for every place between the first cell and the farthest. So a sheet
that is mostly empty is handed to it with its empty rows and columns closed up.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from linsep.arrays import Integers
from linsep.io.text.streams import InputFile
from linsep.limits import LARGEST_WORKBOOK

_CELL = r"<(?:\w+:)?c\s[^<>]*?\br=.([A-Z]{1,3})([0-9]{1,7})\b"
_MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_FAILURE = re.compile(rb'<(?:\w+:)?c r="([A-Z]+\d+)"[^<>]* t="e"')
# With what was stored as its value. One whose text is empty has the type "str".
_FORMULA = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^<>]* t="str")[^<>]*>'
    rb"<f\b[^<>]*(?:/>|>[^<>]*</f>)(?:<v ?/>|<v>([^<>]*)</v>)?</c>"
)
_REFERENCE = re.compile(rb"""(\br(?:ef)?=["']|(?<=[0-9]):)([A-Z]{1,3})([0-9]{1,7})(?=["':])""")
_FREE_PLACES, _PLACES_PER_CELL = 10**6, 20


class Sheet(NamedTuple):
    name: str
    book: Any  # from which it is safe to load
    merges: Mapping[int, list[slice]]  # runs of rows for each column, from 0. Wider ones are titles
    failures: Sequence[str] = ()  # cells, such as B7
    uncalculated: Sequence[str] = ()
    rows: Integers | None = None  # the numbers that they had, if they were closed up

    def load(self, dtype: str) -> Any:
        return self.book.load_sheet(self.name, header_row=None, skip_rows=0, dtypes=dtype)

    def lines(self, n_rows: int) -> Integers:
        return np.arange(1, n_rows + 1) if self.rows is None else self.rows[:n_rows]


def unpacked(content: bytes, file: InputFile) -> zipfile.ZipFile | None:
    """None for some other kind of workbook."""
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    if (size := sum(each.file_size for each in archive.infolist())) > LARGEST_WORKBOOK:
        raise file.error("it unpacks to {:,} bytes, and the limit is {:,}.", size, LARGEST_WORKBOOK)
    return archive if "xl/workbook.xml" in archive.namelist() else None


def open_sheet(content: bytes, archive: Any, name: str, file: InputFile) -> Sheet:
    if archive is None:
        return Sheet(name, fastexcel.read_excel(content), {})
    xml = archive.read(member := _member(archive, name))
    failures = [cell.decode() for cell in _FAILURE.findall(xml)] if b't="e"' in xml else []
    uncalculated = _uncalculated(xml, archive) if b"<f" in xml else []
    columns, rows, n_cells = _places(xml)
    most = _FREE_PLACES + _PLACES_PER_CELL * n_cells
    if len(columns) * len(rows) > most:
        raise file.error("the cells of the sheet {!r} are too scattered to be a table.", name)
    if is_spread := n_cells and (columns[-1] + 1) * rows[-1] > most:
        content = _with_member(archive, member, xml := _closed_up(xml, columns, rows))
    merges = defaultdict(list)
    for letters, first, last in _MERGE.findall(xml, max(xml.rfind(b"sheetData>"), 0)):
        merges[_column(letters.decode())].append(slice(int(first) - 1, int(last)))
    book = fastexcel.read_excel(content)
    return Sheet(name, book, merges, failures, uncalculated, rows if is_spread else None)


def _uncalculated(xml: bytes, archive: zipfile.ZipFile) -> list[str]:
    """A program that cannot calculate stores nothing, or 0 and a request to calculate later."""
    values = dict(_FORMULA.findall(xml))
    is_asked = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    are_zeros = is_asked and set(values.values()) == {b"0"}
    return [cell.decode() for cell, value in values.items() if are_zeros or not value]


def _places(xml: bytes) -> tuple[list[int], Integers, int]:
    """The columns and rows in use, and the number of cells."""
    cells = pl.Series([xml.decode(errors="replace")]).str.extract_all(_CELL).item()
    letters, rows = cells.str.extract_groups(_CELL).struct.unnest()
    columns = sorted(map(_column, letters.unique()))
    return columns, rows.cast(pl.Int64).unique().sort().to_numpy(), len(cells)


def _member(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return f"xl/{target.removeprefix('/').removeprefix('xl/')}"


def _closed_up(xml: bytes, columns: list[int], rows: Integers) -> bytes:
    def moved(match: re.Match[bytes]) -> bytes:
        column = int(np.searchsorted(columns, _column(match[2].decode())))
        row = max(int(np.searchsorted(rows, int(match[3]), "right")), 1)
        return b"%s%s%d" % (match[1], _letters(column), row)

    return _REFERENCE.sub(moved, xml)


def _with_member(archive: zipfile.ZipFile, member: str, content: bytes) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, content if name == member else archive.read(name))
    return stream.getvalue()


def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1])) - 1


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([ord("A") + column % 26])
