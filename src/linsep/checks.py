"""Checks of parameter values, with messages that say what is allowed."""

import math
import re
from collections.abc import Collection, Hashable
from numbers import Integral, Real

import numpy as np


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")


def check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def check_number(
    name: str,
    value: object,
    least: float = -math.inf,
    most: float = math.inf,
    *,
    open: bool = False,
) -> None:
    """A finite number from `least` to `most`; with `open`, neither of those two."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if is_number and least <= value <= most and not (open and value in (least, most)):  # type: ignore[operator]
        return
    limits = []
    if least > -math.inf:
        limits.append(f" {'above' if open else 'of at least'} {least:g}")
    if most < math.inf:
        limits.append(f" {'below' if open else 'at most'} {most:g}")
    raise ValueError(f"{name} must be a finite number{' and'.join(limits)}; got {value!r}.")


def check_n_jobs(value: object) -> None:
    if value is not None and (not isinstance(value, Integral) or value == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {value!r}.")


def listed(items: Collection[object], most: int = 5) -> str:
    """The first few items, quoted, for a message."""
    shown = [
        repr(item.item() if isinstance(item, np.generic) else item) for item in list(items)[:most]
    ]
    return ", ".join(shown) + (f" and {len(items) - most:,} more" if len(items) > most else "")


class RowError(ValueError):
    """Bad input in one row of X. Whoever read X from a file can turn the row into a line."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = int(row)

    def moved(self, by: int) -> "RowError":
        """The same error, where so many rows come before those that it counted."""
        message = re.sub(rf"(?i)(?<=\brow ){self.row}\b", str(self.row + by), str(self), count=1)
        return RowError(message, self.row + by)

    def without_row(self) -> str:
        message = re.sub(rf"(?i)\brow {self.row}( of X)? has", "this row has", str(self), count=1)
        return message.replace(f" in row {self.row}", "", 1)


def not_finite(value: float, row: int, column: Hashable) -> ValueError:
    what = "NaN" if math.isnan(value) else "infinity"
    return RowError(
        f"X contains {what} in row {row}, column {column!r}. Replace the value or drop the row.",
        row,
    )


def located_error(name: str, message: str, line: int | None) -> ValueError:
    return ValueError(f"{name}{'' if line is None else f', line {line}'}: {message}")
