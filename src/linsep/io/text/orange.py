"""Orange's headers: rows of types and flags under the names, or flags in them, as in cD#iris."""

import itertools
import re

from linsep.io.tables.heading import Declared

# Each with the letter that stands for it in a name.
_TYPES = {"": "", "continuous": "C", "discrete": "D", "string": "S", "text": "S", "time": "T"}
_TYPES |= {name[:1]: _TYPES[name] for name in ("continuous", "discrete", "string", "time")}
_FLAGS = {name: name[0] for name in ("class", "meta", "weight", "ignore", *"cmwi")}
_FLAGGED_NAME = re.compile(r"([cmiw]?[CDST]|[CDST]?[cmiw])#(\w.*)")
_WORD = re.compile(r"(?:\\.|\S)+")


def read_header(names: list[str], below: list[list[str]]) -> tuple[list[str], Declared, int] | None:
    """The names, what is declared of them, and the number of rows that say so."""
    # A blank line is one cell at most, and an empty row of flags is not.
    places = [at for at, row in enumerate(below) if len(row) > 1]
    rows = [[*below[at], *[""] * len(names)][: len(names)] for at in places]
    n_empty = len(list(itertools.takewhile(lambda row: not any(row), rows)))
    for start in dict.fromkeys([n_empty, 0]):
        if len(rows) >= start + 2 and (flags := _of_rows(*rows[start : start + 2])):
            return names, _declared(flags), places[start + 1] + 2
    if rows and (flags := _of_rows(rows[0], [""] * len(names))) and "continuous" in rows[0]:
        return names, _declared(flags), places[0] + 2
    if not any("#" in name[:3] for name in names):
        return None
    # A name such as C#experience or m#rooms alone is no flag.
    matches = list(map(_FLAGGED_NAME.fullmatch, names))
    if not (all(matches) or any(match and "c" in match[1] for match in matches)):
        return None
    plain = [match[2] if match else name for match, name in zip(matches, names, strict=True)]
    return plain, _declared([match[1] if match else "" for match in matches]), 1


def _of_rows(types: list[str], flags: list[str]) -> list[str] | None:
    letters = []
    for kind, cell in zip(types, flags, strict=True):
        words = [word for word in _WORD.findall(cell) if "=" not in word]
        if not _FLAGS.keys() >= set(words) or (kind not in _TYPES and " " not in kind):
            return None
        letters.append(_TYPES.get(kind, "D") + "".join(map(_FLAGS.__getitem__, words)))
    # Rows of single letters could be data, but then no cell would be empty or spelled out.
    is_explicit = any(len(kind) > 1 and kind in _TYPES for kind in types) or "class" in flags
    is_short = "" in flags and not set(types) - set("cdst")
    return letters if is_explicit or is_short else None


def _declared(flags: list[str]) -> Declared:
    def having(letters: str) -> list[int]:
        return [at for at, own in enumerate(flags) if set(own) & set(letters)]

    label, weight = (next(iter(having(letter)), None) for letter in "cw")
    return Declared(label, weight, {*having("mi"), *having("c")[1:]}, having("D"), having("S"))
