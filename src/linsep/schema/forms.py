"""Reads many numerals at once, by their forms: 1,350.75 and 4,920.18 both have that of 1,110.11.

The grammar is asked once for each form. What is left to do for each value is arithmetic on digits.
"""

import datetime
import math
import re
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from linsep.arrays import Floats
from linsep.schema.cells import Cells

_TO_ONES = bytes.maketrans(b"23456789", b"1" * 8)
_NO_DIGITS = bytes(set(range(1, 256)).difference(b"0123456789"))
_SCALABLE = re.compile(r"(?:[^\deE]*[01]){1,15}[^\deE]*")  # its digits make an exact float
_LONGEST = 400


class Forms:
    """`of_values` has each value's form. That of anything but a string only shows its type."""

    def __init__(self, values: Sequence[Any]) -> None:
        texts = [each if type(each) is str and len(each) < _LONGEST else "" for each in values]
        joined = "\0".join(texts)
        if joined.count("\0") >= len(texts):
            joined = "\0".join(text.replace("\0", "?") for text in texts)
        self._values, self._joined = values, joined.encode(errors="replace")
        forms = self._joined.translate(_TO_ONES).decode().split("\0")
        self.of_values = Cells.of(
            [form or _stand_in(each) for form, each in zip(forms, values, strict=False)]
        )

    def numbers(self, read: Callable[[Any], float]) -> Floats:
        """`read(value)` for each value, where that is NaN for what is no number."""
        forms = self.of_values
        scales = forms.spread([_scale(form, read(form)) for form in forms.values], np.float64)
        numbers = np.full(len(forms), np.nan)
        if len(scaled := np.flatnonzero(np.isfinite(scales))):
            digits = self._joined.translate(None, _NO_DIGITS).split(b"\0")
            numbers[scaled] = np.array([int(digits[at]) for at in scaled.tolist()]) / scales[scaled]
        for at in np.flatnonzero(np.isinf(scales)).tolist():
            numbers[at] = read(self._values[at])
        return numbers


def _stand_in(value: Any) -> Any:
    if type(value) is str:
        return "long" if value.strip() else ""
    if isinstance(value, datetime.date):
        return datetime.date.min
    return 0 if isinstance(value, Number) else None if value is None else ()


def _scale(form: Any, number: float) -> float:
    """What the digits are divided by. Infinite where each value must be read for itself."""
    if math.isnan(number):
        return number
    if not (type(form) is str and _SCALABLE.fullmatch(form) and 0 < abs(number) < math.inf):
        return math.inf
    return math.copysign(
        10.0 ** round(math.log10(int(re.sub(r"\D", "", form)) / abs(number))), number
    )
