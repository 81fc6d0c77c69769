"""The words of an ARFF file, and the attributes that its header declares."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from linsep.io.text.streams import InputFile, Lines

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[^\s,{}%'"][^\s,{}%]*|[^\s,]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"{": "nominal", "string": "string", "date": "date"}
_KINDS |= dict.fromkeys(("numeric", "real", "integer"), "numeric")
# Java's letters for the parts of a date, and Python's.
_DATE_PARTS = {"yy": "y", "MMMM": "B", "MMM": "b", "EEEE": "A", "E": "a", "y": "Y", "M": "m"}
_DATE_PARTS |= {"h": "I", "m": "M", "s": "S", "S": "f", "a": "p", "X": "z", "Z": "z"}


class Attribute(NamedTuple):
    name: str
    kind: str
    details: list[str]  # a nominal's values, or a date's pattern

    @property
    def zero(self) -> str | None:
        """What a sparse row leaves out."""
        return (
            self.details[0] if self.kind == "nominal" else "0" if self.kind == "numeric" else None
        )

    def moments(self, texts: set[str]) -> dict[str, datetime]:
        """Of the texts that fit a date's pattern."""
        java = next(iter(self.details), "yyyy-MM-dd'T'HH:mm:ss")
        pattern, found = re.sub(r"'([^']*)'|([A-Za-z])\2*", _date_part, java.replace("%", "%%")), {}
        for text in texts:
            try:
                moment = datetime.strptime(text, pattern)
            except (ValueError, re.error):
                continue
            found[text] = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return found


def _date_part(match: re.Match[str]) -> str:
    if match[2] is None:
        return match[1] or "'"
    return "%" + (_DATE_PARTS.get(match[0]) or _DATE_PARTS.get(match[2], match[2]))


def tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]


def unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"":
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def read_header(batches: Iterator[Lines], file: InputFile) -> tuple[list[Attribute], Lines]:
    """Also gives the lines that follow it in the same batch."""
    attributes: list[Attribute] = []
    for numbered in batches:
        for at, (line, text) in enumerate(numbered):
            keyword = "".join((words := tokens(text))[:1]).lower()
            if keyword == "@data" and attributes:
                return attributes, numbered[at + 1 :]
            if keyword == "@attribute" and len(words) > 2:
                details = [unquoted(word) for word in words[3:] if word != "}"]
                kind = _KINDS.get(words[2].lower())
                if kind is None or (kind == "nominal" and not details):
                    raise file.error("the type {!r} is not read.", words[2], line=line)
                attributes.append(Attribute(unquoted(words[1]), kind, details))
            elif keyword not in ("", "@relation"):
                raise file.error("this is no @attribute with its type, nor @data.", line=line)
    raise file.error("there is no @data after the attributes.")
