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

_CELL = r"<(?:\w+:)?c\s[^<>]*?\br=.([A-Z]{1,3})([0-9]{1,7})\b"
_MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_FAILURE = re.compile(rb'<(?:\w+:)?c r="([A-Z]+\d+)"[^<>]* t="e"')
# A formula whose text is empty has the type "str".
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^<>]* t="str")[^<>]*>'
    rb"<f\b[^<>]*(?:/>|>[^<>]*</f>)(?:<v ?/>|<v></v>)?</c>"
)
_FREE_PLACES, _PLACES_PER_CELL = 10**6, 20


class Marks(NamedTuple):
    merges: Mapping[int, list[slice]]  # runs of rows for each column, from 0. Wider ones are titles
    failures: Sequence[str] = ()  # cells, such as B7
    uncalculated: Sequence[str] = ()
    rows: Integers | None = None  # the numbers that they had, if they were closed up

    def lines(self, n_rows: int) -> Integers:
        return np.arange(1, n_rows + 1) if self.rows is None else self.rows[:n_rows]


def opened(
    content: bytes, archive: zipfile.ZipFile | None, name: str, file: InputFile
) -> tuple[Any, Marks]:
    """A reader from which that sheet is safe to load."""
    if archive is None or "xl/workbook.xml" not in archive.namelist():  # some other kind
        return fastexcel.read_excel(content), Marks({})
    xml = archive.read(member := _member(archive, name))
    failures = _FAILURE.findall(xml) if b't="e"' in xml else []
    uncalculated = _UNCALCULATED.findall(xml) if b"<f" in xml else []
    cells = (
        pl.Series([xml.decode(errors="replace")])
        .str.extract_all(_CELL)
        .item()
        .str.extract_groups(_CELL)
        .struct
    )
    letters, rows = (
        cells["1"].unique().to_list(),
        cells["2"].cast(pl.Int64).unique().sort().to_numpy(),
    )
    columns, most = sorted(map(_column, letters)), _FREE_PLACES + _PLACES_PER_CELL * len(cells["1"])
    is_spread = bool(columns) and (columns[-1] + 1) * rows[-1] > most
    if is_spread:
        if len(columns) * len(rows) > most:
            raise file.error("the cells of the sheet {!r} are too scattered to be a table.", name)
        content = _with_member(archive, member, xml := _closed_up(xml, columns, rows))
    merges = defaultdict(list)
    for letters, first, last in _MERGE.findall(xml, max(xml.rfind(b"sheetData>"), 0)):
        merges[_column(letters.decode())].append(slice(int(first) - 1, int(last)))
    cited = ([cell.decode() for cell in each] for each in (failures, uncalculated))
    return fastexcel.read_excel(content), Marks(
        merges, next(cited), next(cited), rows if is_spread else None
    )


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

    return re.sub(
        rb"""(\br(?:ef)?=["']|(?<=[0-9]):)([A-Z]{1,3})([0-9]{1,7})(?=["':])""", moved, xml
    )


def _with_member(archive: zipfile.ZipFile, member: str, content: bytes) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, content if name == member else archive.read(name))
    return stream.getvalue()


def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1])) - 1


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([ord("A") + column % 26])
