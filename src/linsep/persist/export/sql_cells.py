"""How a query reads a table's cells as numbers, dates and categories."""

from typing import Any

import sqlglot
from sqlglot import exp

from linsep.persist.export.formula import Lookup, Number
from linsep.persist.export.sql_trees import (
    binarized,
    case,
    double,
    integer,
)
from linsep.schema.numerals import TRUTHS
from linsep.schema.spelling import MISSING, spelling_key

_SECONDS_A_DAY = 86400


INPUT = "input_rows"


_AS_TRUTHS = {"true": ("yes", "y", "t"), "false": ("no", "n", "f")}  # as databases load them


def read_number(number: Number, name: str, dialect: str) -> Any:
    """A column whose mean lies between 0 and 1 may spell true and false."""
    value = _as_number(name, number.is_date, dialect)
    if number.is_date or not 0 <= (number.fill or 0) <= 1:
        return value
    words = [(exp.convert(word), double(truth)) for word, truth in TRUTHS.items()]
    text = exp.Lower(this=_text(name))
    return exp.Coalesce(this=value, expressions=[case(words, of=text)])


def is_unread(number: Number, name: str, dialect: str) -> Any:
    gaps = exp.convert("|".join(["", *sorted(MISSING - {"\\n"}), "-nan", ""]))
    between = exp.Concat(
        expressions=[exp.convert("|"), exp.Lower(this=_text(name)), exp.convert("|")]
    )
    is_filled = (
        exp.not_(cell(name).is_(exp.null())),
        exp.StrPosition(this=gaps, substr=between).eq(0),
    )
    return exp.and_(read_number(number, name, dialect).is_(exp.null()), *is_filled, copy=False)


def _as_number(name: str, is_date: bool, dialect: str) -> Any:
    """NULL for a gap, however the database holds one."""
    if is_date:
        return exp.Div(this=_seconds(name, dialect), expression=double(_SECONDS_A_DAY))
    if dialect == "sqlite":  # its columns have no types, and it casts any text to its first digits
        has_digit, has_more = (
            exp.Glob(this=cell(name), expression=exp.convert(each))
            for each in ("*[0-9]*", "*[^-+0-9.eE ]*")
        )
        return case([(exp.and_(has_digit, exp.not_(has_more)), exp.cast(cell(name), "double"))])
    value = exp.TryCast(this=cell(name), to=exp.DataType.build("double"))
    if dialect in ("duckdb", "postgres"):
        return exp.Nullif(this=value, expression=exp.cast(exp.convert("NaN"), "double"))
    return value


def _seconds(name: str, dialect: str) -> Any:
    """Since 1970."""
    if dialect == "sqlite":
        days = exp.Anonymous(this="JULIANDAY", expressions=[cell(name)]) - double(2440587.5)
        return exp.Div(
            this=exp.Round(this=days * double(1000 * _SECONDS_A_DAY)), expression=double(1000)
        )
    moment = exp.TryCast(this=cell(name), to=exp.DataType.build("timestamp"))
    if exp.TimeToUnix in sqlglot.Dialect.get_or_raise(dialect).generator_class.TRANSFORMS:
        return exp.TimeToUnix(this=moment)
    start = exp.cast(exp.convert("1970-01-01 00:00:00"), "timestamp")
    kind = {
        "bigquery": exp.DatetimeDiff,
        "mysql": exp.TimestampDiff,
        "clickhouse": exp.DateDiff,
        "tsql": exp.DateDiff,
    }.get(dialect)
    if kind is None:
        raise ValueError(f"Dates, such as those of {name!r}, cannot be exported to {dialect}.")
    return kind(this=moment, expression=start, unit=exp.var("SECOND"))


def read_category(lookup: Lookup, name: str, dialect: str) -> Any:
    """Of a value among the categories: as it is spelled, or else in any case. NULL if unseen."""
    column, categories = lookup.column, lookup.column.categories
    places = {each: integer(at) for at, each in enumerate(categories) if each is not None}
    if lookup.is_numeric:
        value = binarized(_as_number(name, False, dialect), column.binarize)
        is_gap = value.is_(exp.null())
        found = [case([(double(each), at) for each, at in places.items()], of=value)]  # type: ignore[arg-type]
    else:
        is_gap = exp.Coalesce(this=_text(name), expressions=[exp.convert("")]).eq("")
        folded = exp.Lower(
            this=exp.Trim(this=_text(name), expression=exp.convert("."), position="TRAILING")
        )
        texts = *map(str, places), *sorted(MISSING - {"", "\\n"})
        keys = {key: column.place(key) for key in map(spelling_key, texts)}
        for truth, words in _AS_TRUTHS.items():
            keys.setdefault(truth, max(map(column.place, words)))
        # Every database can lower the case of ASCII, and SQLite of nothing else.
        spellings = {
            each: at
            for each, at in lookup.spellings().items()
            if each == str(categories[at]) or not each.isascii() or each.endswith(".0")
        }
        found = [
            case(
                [(exp.convert(each), integer(at)) for each, at in spellings.items()],
                of=_text(name),
            ),
            case(
                [(exp.convert(key), integer(at)) for key, at in keys.items() if at >= 0], of=folded
            ),
        ]
    found += [case([(is_gap, integer(gap))])] if (gap := column.place(None)) >= 0 else []
    return found[0] if len(found) == 1 else exp.Coalesce(this=found[0], expressions=found[1:])


def cell(name: str) -> Any:
    """With its table, or SQLite would take the name of a missing column for a string."""
    return exp.column(name, table=exp.to_identifier(INPUT), quoted=True)


def _text(name: str) -> Any:
    return exp.Trim(this=exp.cast(cell(name), "text"))
