"""The grammar of numbers as people write them.

Every numeral has one reading, except those like 1,500 and 1.500. Only they need a decimal mark.
"""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

TRUTHS = {"true": 1.0, "false": 0.0}
EXACT = 2**53  # a float64 holds every whole number below this
LONG = 1e15  # with so many digits, a code may be past that

_SIGNS = str.maketrans("\u2212\u2013\uff0d\uff0b\uff0e\uff0c\uff05\u2019", "---+.,%'")
_AROUND = r"[-+()%$€£¥₹\s]{0,5}"
_NUMERAL = re.compile(
    rf"(?P<before>{_AROUND})(?P<whole>\d*|[1-9]\d{{0,2}}(?:(?P<group>[.,'\s])\d{{3}}"
    r"(?:(?P=group)\d{3})*?|(?P<lakh>,)(?:\d\d,)+\d{3}))"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<fraction>\d*))?"
    rf"(?:[eE](?P<power>[-+]?\d{{1,4}}))?(?P<after>{_AROUND})"
)
_IN_THOUSANDS = re.compile(r"0|[1-9]\d{0,2}(\.\d{3})*")
_CANONICAL = re.compile(r"(0|-?[1-9][0-9]{0,99})|-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")


class Numeral(NamedTuple):
    value: float
    mark: str | None = None  # the decimal mark that it has, or that its groups leave over
    if_grouped: float | None = None  # its value if that mark may instead stand between thousands
    is_code: bool = False  # as a postcode is, whose leading zeros a number would lose

    def under(self, decimal: str | None) -> float:
        return self.value if self.if_grouped is None or decimal == self.mark else self.if_grouped


def parse_numeral(text: str) -> Numeral | None:
    text = text.strip()
    if len(text) > 400 or not (match := _NUMERAL.fullmatch(text.translate(_SIGNS))):
        is_infinite = text.lower().lstrip("+-") in ("inf", "infinity")
        return Numeral(math.inf) if is_infinite else None
    before, whole, group, lakh, mark, fraction, power, after = match.groups()
    group, around = group or lakh, before + after
    if not (whole or fraction) or (mark == "," and not fraction) or (mark and mark == group):
        return None
    if (sign := _sign(before, after) if around else 1) is None:
        return None
    digits, power = whole.replace(group, "") if group else whole, int(power or 0)
    exponent = power - 2 * ("%" in around)
    value = sign * float(f"{digits}.{fraction or 0}e{exponent}")
    if not fraction:
        is_code = len(whole) > 1 and whole[0] == "0" and not (around or mark or power)
        return Numeral(value, {".": ",", ",": "."}.get(group), None, is_code)
    if len(fraction) == 3 and 0 < len(whole) <= 3 and whole[0] != "0" and not match["power"]:
        return Numeral(value, mark, sign * float(f"{whole}{fraction}e{exponent}"))
    return Numeral(value, mark)


def _sign(before: str, after: str) -> int | None:
    """Accountants put the minus last, or write brackets instead."""
    signs = [re.sub("[^-+()]", "", each) for each in (before, after)]
    return {" ": 1, "+ ": 1, "- ": -1, " -": -1, "( )": -1}.get(" ".join(signs))


def seem_grouped(cells: Iterable[Any]) -> bool:
    """As 955 and 2.581 do. Decimals would all have three digits, or now and then fewer."""
    digits = {re.sub(r"[^\d.,]", "", each) for each in cells if isinstance(each, str)}
    if not all(map(_IN_THOUSANDS.fullmatch, filter(None, digits))):
        return False
    return min(sum(len(each) == 3 for each in digits), sum("." in each for each in digits)) >= 5


def exact_number(text: str) -> int | float | None:
    """The number that Python would write in just this way, so that nothing is lost: not 3.10."""
    if not (match := _CANONICAL.fullmatch(text)):
        return None
    if match[1]:
        return int(text)
    return number if repr(number := float(text)) == text else None
