"""`to_sql`. The query is a tree of SQLGlot's, which does all the quoting."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, exp

from linsep.checks import bad_value
from linsep.model.linear import Classifier, HasModel, classifier_of
from linsep.persist.export.formula import Curve, Formula, Number, formula_of
from linsep.persist.export.sql_cells import (
    INPUT,
    cell,
    is_unread,
    read_category,
    read_number,
)
from linsep.persist.export.sql_trees import (
    binarized,
    case,
    double,
    integer,
    named,
    result,
    total_of,
)

_LEAST_EXPONENT = -700  # some databases refuse to underflow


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
        },
        alias=exp.TableAlias(this=exp.to_identifier(INPUT)),
    )
    # Each step names its results once, and the next reads them.
    for at, step in enumerate(_steps(formula, model, dialect)):
        source = _select([*map(result if at else cell, kept), *step], source)
        source = exp.Subquery(
            this=source, alias=exp.TableAlias(this=exp.to_identifier(f"step{at}"))
        )
    return source.this.sql(dialect, pretty=True, copy=False, unsupported_level=ErrorLevel.IGNORE)


def _select(columns: list[Any], source: Any) -> Any:
    return exp.select(*columns, copy=False).from_(source, copy=False)


def _steps(formula: Formula, model: Classifier, dialect: str) -> list[list[Any]]:
    numbers, lookups, names = formula.numbers, formula.lookups, formula.names
    read = [
        named(read_number(each, names[each.position], dialect), f"_n{at}")
        for at, each in enumerate(numbers)
    ]
    read += [
        named(read_category(each, names[each.position], dialect), f"_c{at}")
        for at, each in enumerate(lookups)
    ]
    # A number or date that the database cannot read gives no prediction, not that of a gap.
    faults = [(is_unread(each, names[each.position], dialect), exp.null()) for each in numbers]
    read.append(named(case(faults, double(0)), "_read"))
    scores = [f"_s{at}" for at in range(len(formula.intercept))]
    scored = [named(_score(formula, at), name) for at, name in enumerate(scores)]
    labels, is_binary = model.classes.tolist(), len(scores) == 1
    own = [double(0), result(scores[0])] if is_binary else list(map(result, scores))
    best = exp.Greatest(
        this=own[0].copy(), expressions=[each.copy() for each in own[1:]], ignore_nulls=False
    )
    compared = [*map(result, scores), named(best, "_best")]
    if is_binary:
        is_second = (exp.GTE if model.wins_ties else exp.GT)(
            this=own[1].copy(), expression=double(model.threshold_score)
        )
        cases = [(is_second, labels[-1]), (exp.Not(this=exp.paren(is_second)), labels[0])]
    else:
        cases = [(each.eq(result("_best")), label) for each, label in zip(own, labels, strict=True)]
    prediction = named(case([(when, exp.convert(label)) for when, label in cases]), "prediction")
    if not model.has_probabilities:
        heads = ["score"] if is_binary else [f"score_{label}" for label in labels]
        return [read, scored, compared, [prediction, *map(named, map(result, scores), heads)]]
    odds = [f"_e{at}" for at in range(len(labels))]
    leads = [each - result("_best") for each in own]
    powers = [case([(each < _LEAST_EXPONENT, double(0))], exp.Exp(this=each)) for each in leads]
    summed = [
        result("prediction"),
        *map(result, odds),
        named(total_of(list(map(result, odds))), "_sum"),
    ]
    shares = [
        named(exp.Div(this=result(each), expression=result("_sum")), f"p_{label}")
        for each, label in zip(odds, labels, strict=True)
    ]
    return [
        read,
        scored,
        compared,
        [prediction, *map(named, powers, odds)],
        summed,
        [result("prediction"), *shares],
    ]


def _score(formula: Formula, score: int) -> Any:
    def value(at: int) -> Any:
        return _filled(formula.numbers[at], result(f"_n{at}"))

    terms = [result("_read"), double(formula.intercept[score])]
    for at, number in enumerate(formula.numbers):
        if number.weights[score]:
            terms.append(exp.Mul(this=double(number.weights[score]), expression=value(at)))
        if number.gap_weights is not None:
            is_gap = result(f"_n{at}").is_(exp.null())
            terms.append(case([(is_gap, double(number.gap_weights[score]))], double(0)))
    for at, lookup in enumerate(formula.lookups):
        cases = [
            (integer(place), double(each)) for place, each in enumerate(lookup.weights[:, score])
        ]
        terms.append(case(cases, double(0), of=result(f"_c{at}")))
    for factors, weights in formula.products:
        term = double(weights[score])
        for at, origin in factors:
            term = exp.Mul(
                this=term, expression=exp.paren(value(at) - double(origin)) if origin else value(at)
            )
        terms.append(term)
    return total_of(terms + [_curve(each, value(each.number), score) for each in formula.curves])


def _filled(number: Number, value: Any) -> Any:
    value = binarized(value, number.threshold)
    return (
        value
        if number.fill is None
        else exp.Coalesce(this=value, expressions=[double(number.fill)])
    )


def _curve(curve: Curve, value: Any, score: int) -> Any:
    corners = list(zip(curve.points, curve.heights[:, score], strict=True))
    cases = [(value <= double(corners[0][0]), double(corners[0][1]))]
    for (left, low), (right, high) in pairwise(corners):
        line = (value - double(left)) * double((high - low) / (right - left)) + double(low)
        cases.append((value <= double(right), line))
    return case(cases, double(corners[-1][1]))
