"""What each character is to the tokeniser, and texts as the bytes that it reads."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from linsep.schema.words import SOUTH_EAST_ASIAN, UNSPACED, is_mark

BLANK, SIGN, MARK, LETTER, IDEOGRAPH = range(5)

SPACELESS = re.compile(f"[{UNSPACED}{SOUTH_EAST_ASIAN}]")

_IDEOGRAPH = re.compile(f"[{UNSPACED}]")
_PAGE = 128

# Each page is filled in when a text first uses it, as all would take half a second.
KINDS = np.zeros(0x110000, np.uint8)
_is_filled = np.zeros(len(KINDS) // _PAGE, bool)


def as_bytes(texts: Iterable[str]) -> list[bytes]:
    """In lower case, but for ASCII, which the tokeniser lowers more quickly itself."""
    folded = [
        text if text.isascii() else unicodedata.normalize("NFC", text).lower() for text in texts
    ]
    if others := "".join(itertools.filterfalse(str.isascii, folded)):
        pages = np.frombuffer(others.encode("utf-32-le", "surrogatepass"), "<u4") // _PAGE
        for page in set(pages[~_is_filled[pages]].tolist()):
            _fill(page)
    return [text.encode("utf-8", "surrogatepass") for text in folded]


def _fill(page: int) -> None:
    codes = range(page * _PAGE, (page + 1) * _PAGE)
    KINDS[codes.start : codes.stop] = [_kind(chr(code)) for code in codes]
    _is_filled[page] = True


def _kind(character: str) -> int:
    if _IDEOGRAPH.match(character):
        return IDEOGRAPH
    if character.isalnum():
        return LETTER
    if is_mark(character):
        return MARK
    # Emoji that are newer than this Python count as unassigned.
    category = unicodedata.category(character)
    return SIGN if category[0] in "PS" or category in ("Me", "Cn", "Co") else BLANK


_fill(0)
