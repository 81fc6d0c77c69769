"""Small pieces of SQLGlot's trees."""

from typing import Any

from sqlglot import exp


def binarized(value: Any, threshold: float | None) -> Any:
    if threshold is None:
        return value
    return case([(value > double(threshold), double(1)), (value <= double(threshold), double(0))])


def total_of(terms: list[Any]) -> Any:
    """In halves, as databases limit the depth of an expression."""
    if len(terms) > 50:
        terms = [
            exp.Paren(this=total_of(each))
            for each in (terms[: len(terms) // 2], terms[len(terms) // 2 :])
        ]
    total = terms[0]
    for term in terms[1:]:
        total = exp.Add(this=total, expression=term)
    return total


def case(cases: list[tuple[Any, Any]], otherwise: Any = None, of: Any = None) -> Any:
    ifs = [exp.If(this=when, true=then) for when, then in cases]
    return exp.Case(this=of, ifs=ifs, default=otherwise) if ifs else otherwise or exp.null()


def double(value: float) -> Any:
    """With an exponent, or it would be a decimal of few digits."""
    text = repr(min(max(float(value), -1e300), 1e300))
    literal = exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)
    return exp.Paren(this=literal) if text[0] == "-" else literal


def integer(value: int) -> Any:
    return exp.Literal.number(value)


def result(name: str) -> Any:
    return exp.column(name, quoted=True)


def named(value: Any, name: str) -> Any:
    return exp.alias_(value, name, quoted=True, copy=False)
