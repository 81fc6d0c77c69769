"""Parses tables of whole numbers from 0 to 255, as images are, quicker than Polars does."""

import itertools

import numpy as np

from linsep.arrays import Array
from linsep.io.text.quoting import Text
from linsep.matrix.blocks.threads import run_all, thread_count
from linsep.matrix.jit.compiling import kernel

_BYTES_AT_ONCE = 2**20
_FEWEST_CELLS = 1_000_000  # fewer are not worth compiling for
_ZERO, _NEWLINE, _RETURN = b"0\n\r"


def parse_bytes(text: Text, start: int, width: int) -> Array | None:
    """None unless every line is `width` such numbers, with no leading zeros and nothing else."""
    if len(data := text.data) < 2 * _FEWEST_CELLS:
        return None
    data = data if data[-1:] == b"\n" else data[:] + b"\n"
    characters, threads = np.frombuffer(data, np.uint8), thread_count(None)
    cuts = sorted({data.find(b"\n", at) + 1 for at in range(start, len(data), _BYTES_AT_ONCE)})
    pieces = [characters[a:b] for a, b in itertools.pairwise([start, *cuts[1:], len(data)])]
    n_rows = run_all(lambda piece: np.count_nonzero(piece == _NEWLINE), pieces, threads)
    if not _FEWEST_CELLS <= sum(n_rows) * width <= len(data):
        return None
    table = np.empty((sum(n_rows), width), np.uint8)
    jobs = list(zip(pieces, np.split(table, np.cumsum(n_rows)[:-1]), strict=True))
    are_plain = run_all(lambda job: _parse(job[0], ord(text.separator), job[1]), jobs, threads)
    return table if all(are_plain) else None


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
        elif character != _RETURN:  # one can only come before a newline
            return False
    return row == len(table)
