import bz2
import datetime
import gzip
import json
import lzma

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from linsep import Encoder, MaxEnt, read
from linsep.io.datasets import read_in_parts
from linsep.io.options import ReadOptions
from linsep.io.template import Template
from linsep.io.text import streams
from linsep.model.linear import model_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = """\
size,colour,zip,day,label
1.5,red,01234,2024-01-13,yes
1200.25,blue,99999,2024-02-01,no
,red,01234,2024-03-02,yes
-4,green,55555,2024-04-30,no
0.5,red,99999,2024-05-05,no
7,blue,01234,2024-06-06,yes
"""
SEMICOLONS = CLEAN.replace(",", ";")
SAME = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200.25", '"$1,200.25"').replace("-4", "\u22124"),
    "minus last": CLEAN.replace("-4", "4-").replace("1.5", "\uff11.\uff15"),
    "title": "Survey, second round\n\n" + CLEAN,
    "padded title": "Survey;;;;\n;;;;\n" + SEMICOLONS,
    "no header": CLEAN.partition("\n")[2],
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "n/a": CLEAN.replace("\n,", "\nn/a,"),
    "letter case": CLEAN.replace("colour", "Colour")
    .replace("label", "LABEL")
    .replace("5,red,9", "5,RED,9"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a total": CLEAN + "Total,,,,\n",
    "a comment sign": "# made by hand, on Monday\n# " + CLEAN,
    "units": CLEAN.replace("label\n", "label\nkg,,,(ISO),\n"),
    "a failed formula": CLEAN.replace("\n,", "\n#DIV/0!,"),
    "a day number": CLEAN.replace("2024-02-01", "45323"),
    "per cent": CLEAN.replace("-4", "(400%)").replace("0.5,", "50%,"),
    "a pattern for a name": CLEAN.replace("size", "^s.*$"),
    "Orange's flags": CLEAN.replace("size", "C#size").replace("label", "cD#kind"),
    "other dates": CLEAN.replace("2024-01-13", "13 Jan 2024").replace("2024-04-30", "30/04/2024"),
}


@pytest.fixture
def clean(write):
    X, y = read(write(CLEAN))
    model = MaxEnt(scale="std").fit(X, y)
    return model, model.decision_function(X)


def assert_like_clean(path, clean, is_renamed=False):
    model, scores = clean
    X, y = read(path)
    assert_allclose(MaxEnt(scale="std").fit(X, y).decision_function(X), scores, atol=1e-9)
    model = MaxEnt(scale="std").fit(X, y) if is_renamed else model
    assert_allclose(model.decision_function(read(path, like=model)[0])[:6], scores, atol=1e-9)


def test_the_roles(clean):
    roles = {"size": "number", "colour": "category", "zip": "category", "day": "date"}
    assert clean[0].encoder_.roles_ == roles
    assert {"size is missing", "zip=01234"} < set(clean[0].feature_names_)


@pytest.mark.parametrize("name", list(SAME))
def test_tables_as_people_save_them(write, clean, name):
    path = write(SAME[name])
    if name == "a total":  # without a label it is no training row
        assert len(read(path)[1]) == 6
    else:
        assert_like_clean(path, clean, is_renamed=name in ("a pattern for a name",))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed(write, clean, compress):
    assert_like_clean(write(compress(CLEAN.encode()), "d[1].csv.z"), clean)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_other_formats(write, clean, tmp_path, suffix):
    frame = pl.read_csv(CLEAN.encode(), schema_overrides={"zip": pl.String, "day": pl.Date})
    path = tmp_path / f"d[1].{suffix}"
    {"parquet": frame.write_parquet, "xlsx": frame.write_excel, "jsonl": frame.write_ndjson}[
        suffix
    ](path)
    assert_like_clean(path, clean)


def test_a_workbook_keeps_every_digit(tmp_path):
    numbers = [1.234567890123e-12, 0.1234567890123, 1.7e9 + 0.5]
    pl.DataFrame({"x": numbers, "y": [0, 1, 0]}).write_excel(tmp_path / "a.xlsx", position="C4")
    assert read(tmp_path / "a.xlsx")[0]["x"].to_list() == numbers


def test_later_files_are_matched_by_column_name(write, clean):
    model, scores = clean
    frame = pl.read_csv(CLEAN.encode(), infer_schema=False)
    moved = frame.select("day", pl.lit("?").alias("extra"), "zip", "size", "colour")
    X, y = read(write(moved.write_csv()), like=model)
    assert y is None
    assert_array_equal(model.decision_function(X), scores)
    with pytest.raises(ValueError, match=r"lacks: 'zip'"):
        read(write(frame.drop("zip").write_csv()), like=model)


def test_a_model_remembers_how_its_file_was_read(write):
    model = MaxEnt().fit(*read(write("1 5 0\n2 6 1\n3 5 1\n"), label="first", positive=2))
    X, y = read(write("2 7 8\n3 9 9\n"), like=model)
    assert (X.tolist(), y.tolist()) == ([[7, 8], [9, 9]], ["2", "(rest)"])
    assert read(write("7 8\n"), like=model)[0].tolist() == [[7, 8]]


def test_a_later_file_of_bare_texts(write):
    model = MaxEnt(encoder=Encoder(text="x0")).fit(
        *read(write("a\twin it now\nb\tsee you\na\twin\n"), "first")
    )
    assert read(write("well, see you\nwin, now\n"), like=model)[0]["x0"].to_list() == [
        "well, see you",
        "win, now",
    ]
    assert read(write("b\tsee you\n"), like=model)[0]["x0"].to_list() == ["see you"]


def test_spellings_of_a_number_are_one_label(write):
    assert read(write("1 +1\n2 1\n3 1.0\n4 -1\n"))[1].tolist() == [1, 1, 1, -1]
    assert read(write("a,+1\nb,1\na,1.0\nb,-1\n"))[1].tolist() == [1, 1, 1, -1]


def test_label_case(write):
    path = write("1,Yes\n2,yes\n3,no\n4,yes\n")
    with pytest.raises(
        ValueError, match=r"line 1: the labels 'yes' and 'Yes' .*label_case='merge'"
    ):
        read(path)
    assert [len(set(read(path, label_case=case)[1])) for case in ("merge", "keep")] == [2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-4", "approx 5"), "line 5: in column 'size', 'approx 5' is not a number"),
        ("a;y\n1,200;0\n3,400;1\n", "line 2: .*'1,200' could have a decimal comma.*decimal=','"),
        (
            "a,price\n" + "".join(f"{at % 2},{at}.5\n" for at in range(30)),
            "'price' has 30 different.*label=",
        ),
        (
            "a,who\n" + "".join(f"{at % 2},u{at}\n" for at in range(30)),
            "'who' has 30 different.*label=",
        ),
        ('t,y\nfine,0\n"open,1\nmore,0\n', "line 3: a quote opens here"),
        ('t,y\n"open,1\nsay "hi",0\nok,1\n', "line 2: a quote opens here"),
        ("a;y\n1.200;0\n900;1\n", "'1.200' could have a decimal point"),
        ("name,age,y\nAl,20,no,Rome\nBo,30,yes,Oslo\n", "line 1: found 3 fields"),
        ("a y\n1.5 0.5 p\n2.5 1.5 q\n", "line 1: found 2 fields"),
        (
            "a,y\n" + "".join(f"{at if at % 7 else 'few'},{at % 2}\n" for at in range(15)),
            "'few' is not a",
        ),
        ("a,a,y\n1,2,0\n3,4,1\n", "'a' more than once"),
        (CLEAN.replace("red", "rosé").encode("cp1252"), "line 2: this is not UTF-8.*encoding="),
        (CLEAN.encode("utf-16"), "line 1: .*encoding="),
        (CLEAN.encode("utf-16-le"), "line 1: .*encoding="),
        (b"PAR1\0\0\0", "not a whole Parquet"),
        (b"PK\3\4\0", "not a whole Excel"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_is_ambiguous_or_bad_names_its_cause(write, content, message):
    with pytest.raises(ValueError, match=message):
        read(write(content))


def test_another_encoding_on_request(write):
    assert (
        "rosé"
        in read(write(CLEAN.replace("red", "rosé").encode("utf-16")), encoding="utf-16")[0][
            "colour"
        ]
    )


def test_the_limit_on_line_length(write, monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_LINE", 100)
    with pytest.raises(ValueError, match="line 2: the line is longer than the limit"):
        read(write("1,0\n" + "1" * 200))


def test_quotes_in_tsv_are_characters_unless_the_file_shows_quoting(write):
    texts = ['"open', 'say "hi"', "plain", 'closed"']
    stray = "".join(f"{at % 2}\t{text}\n" for at, text in enumerate(texts))
    proper = pd.DataFrame({"y": [0, 1, 0, 1], "t": texts}).to_csv(sep="\t", index=False)
    for content in (stray, proper):
        assert read(write(content), "first")[0].to_series().to_list() == texts


def test_rows_that_span_batches(write, monkeypatch):
    texts = [f"line one\nand, line {at}" for at in range(300)]
    path = write(pl.DataFrame({"text": texts, "y": [0, 1] * 150}).write_csv())
    model = MaxEnt().fit(*read(path))
    monkeypatch.setattr(streams, "_CHUNK_BYTES", 997)
    like = Template(model_of(model).features, model.classes_, model.source_)
    parts = list(read_in_parts(path, ReadOptions(like=like, batch_size=1)))
    assert len(parts) > 5
    assert pl.concat(part.X for part in parts)["text"].to_list() == texts
    assert np.concatenate([part.lines[:] for part in parts]).tolist() == list(range(2, 602, 2))


def test_frames_and_files_get_the_same_roles(write):
    rows = [
        {"customer_id": 100 + 3 * at, "code": f"u{at}x", "n": at % 7,
         "town": ["New York", "Oslo"][at % 2], "when": str(datetime.date(2024, 1, 1 + at)),
         "note": f"it rained on day {at}", "y": at % 2}
        for at in range(24)
    ]  # fmt: skip
    roles = ["identifier", "identifier", "number", "category", "date", "text"]
    from_files = (
        read(write(text))[0]
        for text in (pl.DataFrame(rows).write_csv(), "\n".join(map(json.dumps, rows)))
    )
    for X in (pl.DataFrame(rows).drop("y"), pd.DataFrame(rows).drop(columns="y"), *from_files):
        with pytest.warns(UserWarning, match="Left out 'customer_id', 'code'"):
            assert list(Encoder().fit(X).roles_.values()) == roles


def test_the_decimal_mark_is_found_for_each_column_and_remembered(write):
    X, _ = read(write("price;lat;y\n1,5;48.137;0\n1.500,5;52.520;1\n3,5;50.11;0\n"))
    assert X.rows() == [(1.5, 48.137), (1500.5, 52.52), (3.5, 50.11)]
    model = MaxEnt().fit(*read(write("a;y\n1,5;0\n1.500,5;1\n")))
    assert [read(write(f"a\n{cell}\n"), like=model)[0].item() for cell in ("2.500", "2,500")] == [
        2500,
        2.5,
    ]


@pytest.mark.parametrize("header", ["400,410,420,species", "0,1,2,3", "2019,2024,2025,label"])
def test_a_header_of_numbers(write, header):
    labels = "01" if header[-1] == "3" else "ab"
    X, y = read(write(header + "".join(f"\n{at},{at % 3},7,{labels[at % 2]}" for at in range(6))))
    assert (len(X), len(set(y))) == (6, 2)


def test_prediction_neither_invents_nor_loses_rows(write):
    model = MaxEnt().fit(*read(write("colour,size,y\nred,big,a\nblue,small,b\nred,small,a\n")))
    assert len(read(write("red,\nblue,big\nblue,small\n"), like=model)[0]) == 3
    with pytest.raises(ValueError, match="lacks: 'colour', 'size'"):
        read(write("farbe,groesse\nblue,big\n"), like=model)
    model = MaxEnt().fit(*read(write("text,y\nfree money now,a\nsee you soon,b\n")))
    assert len(read(write("My export\nid,text\n1,free money\n2,see you\n"), like=model)[0]) == 2
    with pytest.raises(ValueError, match="lacks: 'text'"):
        read(write("id,message\n1,free money\n2,see you\n"), like=model)


@pytest.mark.parametrize("labels", [["1.1", "1.10", "1.2"], ["5%", "10%", "5%"], ["1", "2", "3+"]])
def test_labels_that_are_not_whole_numbers_keep_their_spelling(write, labels):
    assert read(write("a,y\n" + "".join(f"7,{label}\n" for label in labels)))[1].tolist() == labels


def test_an_empty_column_is_left_out(write):
    model = MaxEnt().fit(*read(write("a,e,y\n1,,0\n2,,1\n")))
    assert model.predict(read(write("a,e\n9,hello\n"), like=model)[0]).tolist() == [1]


def test_spellings_that_training_merged_are_matched_later(write):
    firms = ["Acme Inc", "Acme Inc", "Acme Inc.", "Caf\u00e9", "Caf\u00e9", "Cafe\u0301"]
    path = write("firm,label\n" + "".join(f"{each},{each[0]}\n" for each in firms * 2))
    model = MaxEnt().fit(*read(path))
    features = model.encoder_.transform(read(path, like=model)[0]).toarray()
    assert features.tolist() == ([[1, 0]] * 3 + [[0, 1]] * 3) * 2


@pytest.mark.parametrize("labels", ["ab", "01"])
@pytest.mark.parametrize("codes", [("3.1", "3.10"), (str(10**18 + 1), str(10**18 + 2))])
def test_declared_categories_keep_every_digit(write, codes, labels):
    path = write("code,label\n" + f"{codes[0]},{labels[0]}\n{codes[1]},{labels[1]}\n" * 3)
    model = MaxEnt(encoder=Encoder(categorical="code")).fit(*read(path, verbatim="code"))
    assert model.feature_names_.tolist() == [f"code={each}" for each in codes]
    assert model.score(*read(path, like=model)) == 1


def test_a_word_among_codes_is_a_new_category(write):
    X, y = read(write("plan;label\n" + "1,5;a\n-2;b\n" * 3), verbatim="plan")
    model = MaxEnt(encoder=Encoder(categorical="plan")).fit(X, y)
    later = read(write("plan;label\n1,5;a\ngold;a\n-2,0;b\n"), like=model)[0]
    assert model.encoder_.transform(later).toarray().tolist() == [[0, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize(
    ("first", "message"), [("zed,oslo,cook", "header, or a row"), ("zed,,", "title, or a row")]
)
def test_a_first_row_of_unknown_words_is_never_dropped_from_predictions(write, first, message):
    rows = [f"n{at % 3},t{at % 2},j{at % 4}" for at in range(12)]
    model = MaxEnt().fit(*read(write("".join(f"{row},{row[-1]}x\n" for row in rows))))
    path = write("\n".join([first, *rows]))
    with pytest.raises(ValueError, match=f"line 1: this could be a {message}"):
        read(path, like=model)
    assert len(read(path, like=model, header=False)[0]) == 13


@pytest.mark.parametrize("header", ["text\n", ""])
def test_a_quoted_empty_text_is_a_row(write, header):
    model = MaxEnt().fit(*read(write("text,label\nwin a prize,spam\nsee you soon,ham\n")))
    X, _ = read(write(f'{header}""\na prize\n\n""\nsoon\n'), like=model)
    assert X["text"].to_list() == ["", "a prize", "", "soon"]


def test_a_first_text_with_a_label_of_its_own_is_not_taken_for_a_header(write):
    body = "".join(f"{'ab'[at % 2]}\tmessage {at} has five words\n" for at in range(8))
    with pytest.raises(ValueError, match="line 1: this could be a header, or a row"):
        read(write("other\tplease call me back soon\n" + body), label="first")
    for name in ("What did you like best?", "Text of the review"):
        assert len(read(write(f"group\t{name}\n" + body), label="first")[1]) == 8


@pytest.mark.parametrize(("last", "n_rows"), [("Total,21,3", 6), ("total,2,1", 7), ("Zoe,21,1", 7)])
def test_a_row_of_totals(write, last, n_rows):
    body = "".join(f"{'pq'[at % 2]},{at + 1},{at % 2}\n" for at in range(6))
    assert len(read(write(f"name,count,label\n{body}{last}\n"))[1]) == n_rows


def test_rows_past_the_wanted_ones_change_nothing(write):
    path = write("v,label\n" + "1,a\n2,b\n" * 2 + "big,a\nsmall,b\n" * 4 + "broken\n")
    assert read(path, rows=4)[0]["v"].to_list() == [1, 2, 1, 2]
    with pytest.raises(ValueError, match="line 14: found 1 field"):
        read(path, rows=13)


@pytest.mark.parametrize("header", ["a,b\n", "a,b,y\n"])
def test_a_row_of_only_separators_gets_its_prediction(write, linsep, header):
    linsep("train", write("a,b,y\n1,,p\n-1,2,q\n"), "-o model")
    rows = ["1,1", ",", "-1,1", ",", ","]
    path = write(header + "".join(row + "," * ("y" in header) + "\n\n" for row in rows))
    assert linsep("predict model --keep a", path).split()[1:] == ["1,p", ",p", "-1,q"]


def test_orange_keeps_weights_and_remarks_out_of_the_features(write):
    header = "n\tx\tkind\tw\tname\nd\tc\tp q\tc\tstring\n\t\tclass\tweight\tmeta\n"
    X, y = read(write(header + "1\t2\tp\t3\tAl\n2\t4\tq\t1\tBo\n"))
    assert (y.tolist(), y.weights.tolist()) == (["p", "q"], [3, 1])
    assert MaxEnt().fit(X, y).encoder_.roles_ == {"n": "category", "x": "number"}


def test_the_advice_for_a_stray_word_works(write, linsep):
    path = write(CLEAN.replace("-4", "approx 5"))
    with pytest.raises(ValueError, match=r"name the column in verbatim=\.$"):
        read(path)
    assert MaxEnt().fit(*read(path, verbatim="size")).encoder_.roles_["size"] == "category"
    assert "in --categorical or --ignore." in linsep.error("train", path)
    for option, role in (("--categorical", "category"), ("--ignore", "ignored")):
        assert linsep.json("train", path, option, "size")["roles"]["size"] == role


def test_a_decimal_mark_does_not_carry_over_to_another_countrys_file(write):
    comma, point = "x;y\n1,5;a\n4,125;b\n", "x,y\n1.5,a\n4.125,b\n"
    assert (
        read(write("x,y\n4.125,b\n"), like=MaxEnt().fit(*read(write(comma, "a"))))[0].item()
        == 4.125
    )
    for trained, later in ((point, "x;y\n4,125;b\n"), (comma, "x\ty\n4.125\tb\n")):
        with pytest.raises(ValueError, match="could have a decimal"):
            read(write(later), like=MaxEnt().fit(*read(write(trained, "a"))))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("m#rooms,C#years,y\n1,2,a\n3,4,b\n", ["m#rooms", "C#years"]),
        ("#beds,#baths,y\n1,2,a\n3,4,b\n", ["#beds", "#baths"]),
        ("# my survey data\ncolour town kind\nred Oslo a\nred Oslo b\n", ["colour", "town"]),
        ("#great day,a\n#so,b\nfine,a\nwet,b\n", ["x0"]),
    ],
)
def test_signs_that_are_only_text(write, content, columns):
    X, y = read(write(content))
    assert (X.columns, len(y)) == (
        columns,
        content.count("a\n") - content.count("data") + content.count("b\n"),
    )


def test_a_named_separator_is_remembered_but_not_demanded(write):
    model = MaxEnt().fit(*read(path := write(CLEAN.replace(",", "^"), "odd"), separator="^"))
    assert read(path, like=model)[0].equals(read(write(CLEAN), like=model)[0])


def test_gaps_that_training_never_had_are_pointed_out(write):
    model = MaxEnt().fit(*read(write("a,b,label\n1,,p\n2,3,q\n5,4,p\n")))
    with pytest.warns(UserWarning, match="has gaps") as caught:
        read(write("a,b\n,1\n2,\n"), like=model)
    assert [str(each.message)[:10] for each in caught] == ["Column 'a'"]


def test_fractions_as_categories_stay_apart_across_files(write):
    paths = [write(f"v,label\n{each},a\n2,b\n", each) for each in ("3.1", "3.10")]
    assert read(paths, verbatim="v")[0]["v"].to_list() == ["3.1", "2", "3.10", "2"]
