"""`to_sql`. The query is a tree of SQLGlot's, which does all the quoting."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import exp

from linsep.checks import bad_value
from linsep.model.linear import Classifier, HasModel, classifier_of
from linsep.persist.formula import Curve, Formula, Lookup, Number, formula_of
from linsep.schema.numerals import TRUTHS
from linsep.schema.spelling import spelling_key

_LEAST_EXPONENT = -700  # some databases refuse to underflow
_SECONDS_A_DAY = 86400


def to_sql(model: HasModel, table: str, dialect: str = "duckdb", keep: Sequence[str] = ()) -> str:
    """One SELECT over `table` that gives `prediction`, and `p_<label>` for each class.

    A model without probabilities gives its scores instead. `dialect` is one of SQLGlot's, such as
    "sqlite", "postgres" or "bigquery". `keep` names columns to pass through, such as a key.

    Examples
    --------
    >>> import sqlite3
    >>> from linsep import MaxEnt
    >>> query = to_sql(MaxEnt().fit([[0], [1]], ["no", "yes"]), "new", "sqlite")
    >>> sqlite3.connect(":memory:").execute(f"WITH new(x0) AS (VALUES (3)) {query}").fetchone()[0]
    'yes'
    """
    if dialect not in (known := [each.value for each in sqlglot.Dialects if each.value]):
        raise bad_value("dialect", f"one of {', '.join(known)}", dialect)
    formula = formula_of(model := classifier_of(model))
    if len(set(map(str.lower, formula.names))) < len(formula.names):
        raise ValueError("Some columns' names differ only in letter case, which SQL ignores.")
    kept = [keep] if isinstance(keep, str) else list(keep)
    is_path = re.fullmatch(r"\w+(\.\w+){0,2}", table)
    names = reversed(table.split(".") if is_path else [table])
    source: Any = exp.Table(
        **{
            key: exp.to_identifier(name, quoted=True)
            for key, name in zip(("this", "db", "catalog"), names, strict=False)
        }
    )
    # Each step names its results once, and the next reads them.
    for at, step in enumerate(_steps(formula, model, dialect)):
        source = _select([*map(_column, kept), *step], source)
        source = exp.Subquery(
            this=source, alias=exp.TableAlias(this=exp.to_identifier(f"step{at}"))
        )
    return source.this.sql(dialect, pretty=True, copy=False)


def _select(columns: list[Any], source: Any) -> Any:
    return exp.select(*columns, copy=False).from_(source, copy=False)


def _steps(formula: Formula, model: Classifier, dialect: str) -> list[list[Any]]:
    numbers, lookups, names = formula.numbers, formula.lookups, formula.names
    read = [
        _named(_read(each, names[each.position], dialect), f"_n{at}")
        for at, each in enumerate(numbers)
    ]
    read += [
        _named(_place(each, names[each.position], dialect), f"_c{at}")
        for at, each in enumerate(lookups)
    ]
    scores = [f"_s{at}" for at in range(len(formula.intercept))]
    scored = [_named(_score(formula, at), name) for at, name in enumerate(scores)]
    labels, is_binary = model.classes.tolist(), len(scores) == 1
    own = [_float(0), _column(scores[0])] if is_binary else list(map(_column, scores))
    best = exp.Greatest(
        this=own[0].copy(), expressions=[each.copy() for each in own[1:]], ignore_nulls=False
    )
    compared = [*map(_column, scores), _named(best, "_best")]
    if is_binary:
        is_second = (exp.GTE if model.wins_ties else exp.GT)(
            this=own[1].copy(), expression=_float(model.threshold_score)
        )
        cases = [(is_second, labels[-1]), (exp.Not(this=exp.paren(is_second)), labels[0])]
    else:
        cases = [
            (each.eq(_column("_best")), label) for each, label in zip(own, labels, strict=True)
        ]
    prediction = _named(_case([(when, exp.convert(label)) for when, label in cases]), "prediction")
    read = read or [_named(_float(1), "_one")]
    if not model.has_probabilities:
        heads = ["score"] if is_binary else [f"score_{label}" for label in labels]
        return [read, scored, compared, [prediction, *map(_named, map(_column, scores), heads)]]
    odds = [f"_e{at}" for at in range(len(labels))]
    leads = [each - _column("_best") for each in own]
    powers = [_case([(each < _LEAST_EXPONENT, _float(0))], exp.Exp(this=each)) for each in leads]
    summed = [
        _column("prediction"),
        *map(_column, odds),
        _named(_sum(list(map(_column, odds))), "_sum"),
    ]
    shares = [
        _named(exp.Div(this=_column(each), expression=_column("_sum")), f"p_{label}")
        for each, label in zip(odds, labels, strict=True)
    ]
    return [
        read,
        scored,
        compared,
        [prediction, *map(_named, powers, odds)],
        summed,
        [_column("prediction"), *shares],
    ]


def _read(number: Number, name: str, dialect: str) -> Any:
    """A column whose mean lies between 0 and 1 may spell true and false."""
    value = _as_number(name, number.is_date, dialect)
    if number.is_date or not 0 <= (number.fill or 0) <= 1:
        return value
    words = [(exp.convert(word), _float(truth)) for word, truth in TRUTHS.items()]
    text = exp.Lower(this=exp.Trim(this=exp.cast(_column(name), "text")))
    return exp.Coalesce(this=value, expressions=[_case(words, of=text)])


def _as_number(name: str, is_date: bool, dialect: str) -> Any:
    """NULL for a gap, however the database holds one."""
    if dialect == "sqlite":  # its columns have no types, and it casts any text to 0
        has_digit = exp.Glob(this=_column(name), expression=exp.convert("*[0-9]*"))
        if is_date:
            days = exp.Anonymous(this="JULIANDAY", expressions=[_column(name)]) - _float(2440587.5)
            milliseconds = exp.Round(this=days * _float(1000 * _SECONDS_A_DAY))
            return exp.Div(this=milliseconds, expression=_float(1000 * _SECONDS_A_DAY))
        return _case([(has_digit, exp.cast(_column(name), "double"))])
    if is_date:
        seconds = exp.TimeToUnix(
            this=exp.TryCast(this=_column(name), to=exp.DataType.build("timestamp"))
        )
        return exp.Div(this=seconds, expression=_float(_SECONDS_A_DAY))
    value = exp.TryCast(this=_column(name), to=exp.DataType.build("double"))
    if dialect in ("duckdb", "postgres"):
        return exp.Nullif(this=value, expression=exp.cast(exp.convert("NaN"), "double"))
    return value


def _place(lookup: Lookup, name: str, dialect: str) -> Any:
    """Of a value among the categories: as it is spelled, or else in any case. NULL if unseen."""
    categories, threshold = lookup.column.categories, lookup.column.binarize
    places = {each: _integer(at) for at, each in enumerate(categories) if each is not None}
    if lookup.is_numeric:
        value = _binarized(_as_number(name, False, dialect), threshold)
        is_gap = value.is_(exp.null())
        found = [_case([(_float(each), at) for each, at in places.items()], of=value)]  # type: ignore[arg-type]
    else:
        value = exp.Trim(this=exp.cast(_column(name), "text"))
        is_gap = exp.Coalesce(this=value.copy(), expressions=[exp.convert("")]).eq("")
        folded = exp.Lower(
            this=exp.Trim(this=value.copy(), expression=exp.convert("."), position="TRAILING")
        )
        keys = {key: lookup.column.place(key) for key in map(spelling_key, map(str, places))}
        # Every database can lower the case of ASCII, and SQLite of nothing else.
        spellings = {
            each: at
            for each, at in lookup.spellings().items()
            if each == str(categories[at]) or not each.isascii() or each.endswith(".0")
        }
        found = [
            _case([(exp.convert(each), _integer(at)) for each, at in spellings.items()], of=value),
            _case(
                [(exp.convert(key), _integer(at)) for key, at in keys.items() if at >= 0], of=folded
            ),
        ]
    found += [_case([(is_gap, _integer(categories.index(None)))])] if None in categories else []
    return found[0] if len(found) == 1 else exp.Coalesce(this=found[0], expressions=found[1:])


def _score(formula: Formula, score: int) -> Any:
    def value(at: int) -> Any:
        return _filled(formula.numbers[at], _column(f"_n{at}"))

    terms = [_float(formula.intercept[score])]
    for at, number in enumerate(formula.numbers):
        if number.weights[score]:
            terms.append(exp.Mul(this=_float(number.weights[score]), expression=value(at)))
        if number.gap_weights is not None:
            is_gap = _column(f"_n{at}").is_(exp.null())
            terms.append(_case([(is_gap, _float(number.gap_weights[score]))], _float(0)))
    for at, lookup in enumerate(formula.lookups):
        cases = [
            (_integer(place), _float(each)) for place, each in enumerate(lookup.weights[:, score])
        ]
        terms.append(_case(cases, _float(0), of=_column(f"_c{at}")))
    for factors, weights in formula.products:
        term = _float(weights[score])
        for at, origin in factors:
            term = exp.Mul(
                this=term, expression=exp.paren(value(at) - _float(origin)) if origin else value(at)
            )
        terms.append(term)
    return _sum(terms + [_curve(each, value(each.number), score) for each in formula.curves])


def _filled(number: Number, value: Any) -> Any:
    value = _binarized(value, number.threshold)
    return (
        value
        if number.fill is None
        else exp.Coalesce(this=value, expressions=[_float(number.fill)])
    )


def _binarized(value: Any, threshold: float | None) -> Any:
    if threshold is None:
        return value
    return _case([(value > _float(threshold), _float(1)), (value <= _float(threshold), _float(0))])


def _curve(curve: Curve, value: Any, score: int) -> Any:
    corners = list(zip(curve.points, curve.heights[:, score], strict=True))
    cases = [(value <= _float(corners[0][0]), _float(corners[0][1]))]
    for (left, low), (right, high) in pairwise(corners):
        line = (value - _float(left)) * _float((high - low) / (right - left)) + _float(low)
        cases.append((value <= _float(right), line))
    return _case(cases, _float(corners[-1][1]))


def _sum(terms: list[Any]) -> Any:
    """In halves, as databases limit the depth of an expression."""
    if len(terms) > 50:
        terms = [
            exp.Paren(this=_sum(each))
            for each in (terms[: len(terms) // 2], terms[len(terms) // 2 :])
        ]
    total = terms[0]
    for term in terms[1:]:
        total = exp.Add(this=total, expression=term)
    return total


def _case(cases: list[tuple[Any, Any]], otherwise: Any = None, of: Any = None) -> Any:
    ifs = [exp.If(this=when, true=then) for when, then in cases]
    return exp.Case(this=of, ifs=ifs, default=otherwise) if ifs else otherwise or exp.null()


def _float(value: float) -> Any:
    """With an exponent, or it would be a decimal of few digits."""
    text = repr(min(max(float(value), -1e300), 1e300))
    literal = exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)
    return exp.Paren(this=literal) if text[0] == "-" else literal


def _integer(value: int) -> Any:
    return exp.Literal.number(value)


def _column(name: str) -> Any:
    return exp.column(name, quoted=True)


def _named(value: Any, name: str) -> Any:
    return exp.alias_(value, name, quoted=True, copy=False)
