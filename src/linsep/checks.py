"""Checks of parameter values, with messages that say what is allowed."""

import math
from collections.abc import Collection, Hashable
from numbers import Integral, Real

import numpy as np

from linsep.arrays import Array
from linsep.messages import InputError, Message, Option, at_row


def bad_value(name: str, allowed: str, value: object) -> ValueError:
    return ValueError(Message("{} must be {}; got {!r}.", Option(name), allowed, value))


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise bad_value(name, f"one of {', '.join(map(repr, choices))}", value)


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise bad_value(name, "True or False", value)


def check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise bad_value(name, f"a whole number of at least {least}", value)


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
    raise bad_value(name, f"a finite number{' and'.join(limits)}", value)


def check_n_jobs(value: object) -> None:
    if value is not None and (not isinstance(value, Integral) or value == 0):
        raise bad_value("n_jobs", "None or a whole number other than 0", value)


def check_fitted(owner: object, attribute: str) -> None:
    if attribute not in vars(owner):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(owner).__name__} is not fitted yet. Call fit first.")


def flat(values: Array, warn: bool = False) -> Array:
    """A column as one axis."""
    if values.ndim == 1:
        return values
    from sklearn.utils.validation import column_or_1d

    return column_or_1d(values, warn=warn)


def not_finite(value: float, row: int, column: Hashable) -> InputError:
    what = "NaN" if math.isnan(value) else "infinity"
    return at_row(row).error(
        "column {!r} contains {}. Replace the value or drop the row.", column, what
    )
