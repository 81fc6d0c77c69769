import math
import random

import pytest
from numpy.testing import assert_array_equal

from linsep.schema.forms import Forms
from linsep.schema.numerals import exact_number, parse_numeral


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("(5%)", -0.05), ("-5%", -0.05), ("(5)%", -0.05), ("5 %", 0.05), ("525.1%", 5.251)],
        *[("$(1,200.50)", -1200.5), ("-$3", -3), ("3 €", 3), ("4-", -4), ("\u22124", -4)],
        *[("1 200,5", 1200.5), ("1'200.5", 1200.5), ("1.200.300", 1200300), ("1,23,456", 123456)],
        *[("0,125", 0.125), ("1234,567", 1234.567), (".5", 0.5), ("1,5e3", 1500), ("1 200", 1200)],
    ],
)
def test_numerals_with_one_reading(text, value):
    assert [parse_numeral(text).under(mark) for mark in ".,"] == [value] * 2


@pytest.mark.parametrize(
    ("text", "point", "comma"), [("1,500", 1500, 1.5), ("-4.125%", -0.04125, -41.25)]
)
def test_numerals_that_need_a_mark(text, point, comma):
    assert [parse_numeral(text).under(mark) for mark in ".,"] == [point, comma]


@pytest.mark.parametrize(
    "text",
    [
        "",
        ".",
        "-",
        "1.2.3",
        "1,2,3",
        "(5",
        "-(5)",
        "5-3",
        "1_000",
        "1e",
        "5 kg",
        "12 34",
        "1,200,3",
        "5,",
    ],
)
def test_what_is_no_numeral(text):
    assert parse_numeral(text) is None


def test_reading_by_forms_gives_what_each_numeral_gives():
    def read(text):
        return numeral.under(",") if (numeral := parse_numeral(str(text))) else math.nan

    rng, forms = (
        random.Random(0),
        ["{:,.2f}", "({:.1%})", "{:.3f} €", "{!r}", "{:.2e}", "u{}", "{:.0f}"],
    )
    texts = [
        rng.choice(forms).format(rng.random() * 10 ** rng.randint(-3, 18)) for _ in range(3000)
    ]
    texts += ["", "a\0b", "\uff11\uff15", "0,000", "-0", "x" * 500, "\ud800"]
    assert_array_equal(Forms(texts).numbers(read), list(map(read, texts)))


def test_against_python():
    rng = random.Random(0)
    for _ in range(2000):
        number = rng.gauss(0, 1) * 10 ** rng.randint(-20, 20)
        assert exact_number(repr(number)) == number
        for text in (repr(number), f"{number:.3e}", f"{number:,.2f}", f"{number:,.0f}"):
            assert parse_numeral(text).under(".") == float(text.replace(",", ""))
            assert parse_numeral(text.translate({44: 46, 46: 44})).under(",") == float(
                text.replace(",", "")
            )
