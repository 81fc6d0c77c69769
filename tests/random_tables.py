"""Random tables, and the ways in which people save them or hold them in memory."""

import csv
import datetime
import gzip
import io
import json
import random
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd
import polars as pl
import pyarrow as pa
import xlsxwriter

from linsep import read

WORDS = ["good", "bad", "slow", "café", '"great"', "it's", "not,", "the;", "50%", "{odd}", "a|b"]
TOWNS = ["Oslo", "San Remo", "Zürich", "St. John's", 'The "Hague"', "a,b"]


class Table(NamedTuple):
    columns: dict  # lists, with None for a gap
    labels: list

    @property
    def rows(self):
        return [[*row, label] for *row, label in zip(*self.columns.values(), self.labels)]  # noqa: B905

    @property
    def names(self):
        return [*self.columns, "outcome"]

    @property
    def has_gaps(self):
        return any(None in cells for cells in self.columns.values())


def draw(rng):
    n, start = rng.randint(40, 90), datetime.date(2023, 1, 13)
    scale, digits = rng.choice([1, 30, 4000]), rng.randint(1, 4)
    kinds = {
        "size": lambda row: round(rng.gauss(1, 1) * scale, digits) + 0.0 if row else 0.5,
        "count": lambda row: rng.randint(0, 9),
        "town": lambda row: rng.choice(TOWNS),
        "post code": lambda row: rng.choice(["01234", "99999", "00070"]),
        "seen": lambda row: start + datetime.timedelta(rng.randrange(700) * (row > 0)),
        "remark": lambda row: " ".join(rng.choices(WORDS, k=6)),
        "paid": lambda row: rng.random() < 0.5,
        "customer_id": lambda row: f"C{row // 2:04}",
        "Obs": lambda row: row + 1 + (row > 7),
    }
    names = ["size", *rng.sample(list(kinds)[1:], rng.randint(1, 5))]
    share = rng.choice([0, 0.1])
    columns = {
        name: [None if row > 3 and rng.random() < share else kinds[name](row) for row in range(n)]
        for name in rng.sample(names, len(names))
    }
    classes = rng.choice([["late", "prompt"], [-1, 1], ["a b", "c", "d"]])
    return Table(columns, sorted(rng.choice(classes) for _ in range(n)))


def delimited(table, rng, folder):
    separator = rng.choice(",;\t|")
    mark, gap = rng.choice(".," if separator != "," else "."), rng.choice(["", "NA", "?", "#N/A"])
    date_form, minus = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"]), rng.choice("-\u2212")
    grouping, currency = rng.choice(["", ","]), rng.choice(["", "", " €"])

    def spelled(cell, name):
        if cell is None:
            return gap if name in ("size", "count", "seen", "paid") else ""
        if isinstance(cell, float):
            text = f"{cell:{grouping}}".translate({46: mark, 44: ".,"[mark == "."], 45: minus})
            return text + currency
        return cell.strftime(date_form) if isinstance(cell, datetime.date) else str(cell)

    rows = [table.names, *(list(map(spelled, row, table.names)) for row in table.rows)]
    for row, chance in ((["Deliveries"], 0), (rows[0], 9), ([], 12), ([""] * len(rows[0]), 20)):
        rows[chance:chance] = [row] * (rng.random() < 0.25)
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text, ending = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"]))
    (folder / "table").write_bytes(gzip.compress(content) if rng.random() < 0.2 else content)
    return read(folder / "table")


def _frame(table):
    return pl.DataFrame(table.columns | {"outcome": table.labels})


def parts(table, rng, folder):
    for number, part in enumerate(_frame(table).iter_slices(rng.randint(15, 50))):
        part.write_csv(folder / f"part-{number}.csv")
    (folder / "_SUCCESS").touch()
    return read(folder, memory=rng.choice([None, 1]))


def parquet(table, rng, folder):
    _frame(table).write_parquet(folder / "table.parquet")
    return read(folder / "table.parquet")


def hive(table, rng, folder):
    for (label,), part in _frame(table).group_by("outcome"):
        (inner := folder / f"outcome={quote(str(label))}").mkdir()
        part.drop("outcome").write_parquet(inner / "0.parquet")
    return read(folder, label="outcome")


def json_lines(table, rng, folder):
    objects = (dict(zip(table.names, row, strict=True)) for row in table.rows)
    (folder / "table").write_text("\n".join(json.dumps(each, default=str) for each in objects))
    return read(folder / "table")


def workbook(table, rng, folder):
    with xlsxwriter.Workbook(folder / "table.xlsx", {"default_date_format": "d/m/yy"}) as book:
        sheet, top, left = book.add_worksheet(), rng.randint(0, 3), rng.randint(0, 2)
        for number, row in enumerate([table.names, *table.rows], top):
            sheet.write_row(number, left, row)
    return read(folder / "table.xlsx")


def arff(table, rng, folder):
    def spelled(cell):
        if cell is None or isinstance(cell, int | float):
            return "?" if cell is None else str(cell + 0)
        return "'" + str(cell).replace("'", "\\'") + "'"

    lines = ["% made up", "@RELATION deliveries"]
    for name, cells in (table.columns | {"outcome": table.labels}).items():
        kind = {str: "string", datetime.date: 'date "yyyy-MM-dd"'}.get(type(cells[0]), "numeric")
        if name in ("town", "outcome"):
            kind = "{" + ", ".join(map(spelled, set(cells) - {None})) + "}"
        lines.append(f"@attribute '{name}' {kind}")
    rows = [list(map(spelled, row)) for row in table.rows]
    if is_sparse := rng.random() < 0.5:
        rows = [[f"{at} {each}" for at, each in enumerate(row) if each != "0"] for row in rows]
    lines += ["@data", *("{" * is_sparse + ",".join(row) + "}" * is_sparse for row in rows)]
    (folder / "table").write_text("\n".join(lines), "utf-8")
    return read(folder / "table")


def _plain(cell):
    return "" if cell is None else str(cell)


def orange(table, rng, folder):
    kinds = [
        {str: "", datetime.date: "time"}.get(type(each), "continuous") for each in table.rows[0]
    ]
    rows = [table.names, [*kinds[:-1], "d"], [""] * len(table.columns) + ["class"], *table.rows]
    with (folder / "table.tab").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([row[-1], *row[:-1]] for row in rows)
    return read(folder / "table.tab")


def r_table(table, rng, folder):
    def spelled(cell):
        return '"' + cell.replace('"', '\\"') + '"' if isinstance(cell, str) else str(cell)

    rows = [table.names, *([str(at), *row] for at, row in enumerate(table.rows, 1))]
    text = "\n".join(
        " ".join('""' if each is None else spelled(each) for each in row) for row in rows
    )
    (folder / "table.txt").write_text(text, "utf-8")
    return read(folder / "table.txt")


def in_memory(make):
    return lambda table, rng, folder: (make(table.columns), table.labels)


WAYS = {
    **{each.__name__: each for each in (delimited, parts, parquet, hive, json_lines, workbook)},
    **{each.__name__: each for each in (arff, orange, r_table)},
    "pandas": in_memory(pd.DataFrame),
    "pandas with nullable types": in_memory(lambda data: pd.DataFrame(data).convert_dtypes()),
    "arrow": in_memory(pa.table),
    "a record batch": in_memory(pa.RecordBatch.from_pydict),
    "strings": in_memory(lambda data: pd.DataFrame({n: map(_plain, data[n]) for n in data})),
}


def generator(*key):
    return random.Random(repr(key))
