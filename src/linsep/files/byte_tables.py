"""Parses tables of whole numbers from 0 to 255, as images are, several times quicker than NumPy."""

import numpy as np

from linsep.arrays import Array
from linsep.matrix.blocks.threads import run_all, thread_count, useful_threads
from linsep.matrix.jit.compiling import kernel

_ROWS_AT_ONCE = 2048
_FEWEST_CELLS = 1_000_000  # fewer are not worth compiling for
_ZERO, _NEWLINE = ord("0"), ord("\n")


def parse_bytes(texts: list[str], separator: str, width: int) -> Array | None:
    """None unless every line is `width` such numbers, with no leading zeros and nothing else."""
    n_cells = len(texts) * width
    if not _FEWEST_CELLS <= n_cells <= sum(map(len, texts)) or not separator.isascii():
        return None
    table = np.empty((len(texts), width), np.uint8)

    def parse(start: int) -> bool:
        part = slice(start, start + _ROWS_AT_ONCE)
        characters = np.frombuffer("\n".join([*texts[part], ""]).encode(), np.uint8)
        return _parse(characters, ord(separator), table[part])

    first, *others = range(0, len(texts), _ROWS_AT_ONCE)
    threads = useful_threads(n_cells, thread_count(None))
    return table if parse(first) and all(run_all(parse, others, threads)) else None


@kernel
def _parse(characters: Array, separator: int, table: Array) -> bool:
    """`characters` has one line for each row of the table, and each ends in a newline."""
    row = column = value = n_digits = 0
    last = table.shape[1] - 1
    for character in characters:
        digit = character - _ZERO
        if 0 <= digit <= 9:
            if n_digits and value == 0:
                return False
            value, n_digits = 10 * value + digit, n_digits + 1
        elif (
            0 < n_digits <= 3
            and value <= 255
            and character == (separator if column < last else _NEWLINE)
        ):
            table[row, column] = value
            row, column = (row, column + 1) if column < last else (row + 1, 0)
            value = n_digits = 0
        else:
            return False
    return row == len(table)
