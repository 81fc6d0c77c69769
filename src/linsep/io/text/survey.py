"""What must be known of a text's bytes before Polars is trusted with them.

The kernels take 64 at a time, as in Langdale and Lemire's "Parsing gigabytes of JSON per second".
"""

from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Array
from linsep.matrix.jit.bits import count_bits, in_range
from linsep.matrix.jit.compiling import inline, kernel

_NEWLINE, _RETURN, _QUOTE, _BLANK, _ZERO = b'\n\r" 0'
_NONE, _ONE, _LAST = np.uint64(0), np.uint64(1), np.uint64(63)


class Survey(NamedTuple):
    n_separators: int
    n_quoted_separators: int
    n_quoted_newlines: int
    has_stray_quotes: bool  # any that is not around a cell, or doubled inside one
    ends_in_quotes: bool
    has_lone_returns: bool


def survey(data: Any, separator: str) -> Survey:
    return Survey(*_survey(*_in_whole_steps(data, 0), ord(separator)))


def has_leading_zeros(data: Any, start: int, separator: str, is_padded: bool) -> bool:
    """Whether a cell starts as 01234 does, which Polars would parse as a number."""
    return _has_codes(*_in_whole_steps(data, start), ord(separator), is_padded)


def _in_whole_steps(data: Any, start: int) -> tuple[Array, Array]:
    """The bytes as they lie, and the last few filled up with newlines."""
    end = len(data) - (len(data) - start) % 64
    tail = data[end:].ljust(64, b"\n")
    return np.frombuffer(data, np.uint8)[start:end], np.frombuffer(tail, np.uint8)


@inline
def _after(mask: Any, earlier: Any) -> Any:
    """The bytes that follow these, given the same mask of the 64 before."""
    return mask << _ONE | earlier >> _LAST


@inline
def _running_parity(mask: Any) -> Any:
    for power in range(6):
        mask ^= mask << np.uint64(1 << power)
    return mask


@kernel
def _survey(body: Array, tail: Array, separator: int) -> Any:
    n_separators = n_quoted = n_quoted_newlines = 0
    strays = lone_returns = inside = closing = returns = _NONE
    edges = ~_NONE
    for start in range(0, len(body) + 1, 64):
        values, at = (body, start) if start < len(body) else (tail, 0)
        newlines, quotes = in_range(values, at, _NEWLINE, 1), in_range(values, at, _QUOTE, 1)
        separators = in_range(values, at, separator, 1)
        n_separators += count_bits(separators)
        returns, earlier = in_range(values, at, _RETURN, 1), returns
        lone_returns |= _after(returns, earlier) & ~newlines
        edges, earlier = newlines | separators | quotes | returns, edges
        after_edges = _after(edges, earlier)

        inside = _NONE - (inside >> _LAST)  # from each opening quote up to the closing one
        if quotes or closing:
            inside ^= _running_parity(quotes)
            closing, earlier = quotes & ~inside, closing
            strays |= quotes & inside & ~after_edges | _after(closing, earlier) & ~edges
        n_quoted += count_bits(separators & inside)
        n_quoted_newlines += count_bits(newlines & inside)
    flags = strays != 0, inside >> _LAST != 0, lone_returns != 0
    return (n_separators, n_quoted, n_quoted_newlines, *flags)


@kernel
def _has_codes(body: Array, tail: Array, separator: int, is_padded: bool) -> bool:
    edges, zeros, codes = ~_NONE, _NONE, _NONE
    for start in range(0, len(body) + 1, 64):
        values, at = (body, start) if start < len(body) else (tail, 0)
        newlines, quotes = in_range(values, at, _NEWLINE, 1), in_range(values, at, _QUOTE, 1)
        blanks = in_range(values, at, _BLANK, int(is_padded))
        edges, earlier = newlines | quotes | blanks | in_range(values, at, separator, 1), edges
        zeros, earlier = in_range(values, at, _ZERO, 1) & _after(edges, earlier), zeros
        codes |= in_range(values, at, _ZERO, 10) & _after(zeros, earlier)
    return bool(codes)
