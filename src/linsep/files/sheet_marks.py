"""What an xlsx sheet says of its cells, and fastexcel leaves out: merges and failed formulas."""

import re
import zipfile
from collections import defaultdict
from xml.etree import ElementTree

_MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_FAILURE = re.compile(rb'<(?:\w+:)?c r="([A-Z]+\d+)"[^<>]* t="e"')


def sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """Nothing for a zip that is some other kind of workbook."""
    if "xl/workbook.xml" not in archive.namelist():
        return b""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read(f"xl/{target.removeprefix('/').removeprefix('xl/')}")


def merges(xml: bytes) -> dict[int, list[slice]]:
    """For each column, from 0, its runs of merged rows. Wider ranges are titles, and left out."""
    found = defaultdict(list)
    for letters, first, last in _MERGE.findall(xml, max(xml.rfind(b"sheetData>"), 0)):
        found[_column(letters)].append(slice(int(first) - 1, int(last)))
    return found


def failures(xml: bytes) -> list[str]:
    """The cells, such as B7, that hold an error."""
    return [cell.decode() for cell in _FAILURE.findall(xml)] if b't="e"' in xml else []


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1])) - 1
