import warnings

import pytest
import xlsxwriter

from linsep import MaxEnt, read


def test_merged_cells_and_failed_formulas(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("notes").write("A1", "See the next sheet")
        sheet = book.add_worksheet("R&D")
        sheet.merge_range("AA1:AC2", "A title")
        sheet.write_row("AA3", ["town", "ratio", "label"])
        sheet.merge_range("AA4:AA6", "Oslo")
        sheet.write_column("AA7", ["Rome", None])
        sheet.write_column("AB4", [1, 2, 3, 4, 5])
        sheet.write_formula("AB5", "=1/0", None, "#DIV/0!")
        sheet.write_column("AC4", ["a", "b", "a"])
        sheet.merge_range("AC7:AC9", "b")  # the last of these rows holds nothing of its own
    with pytest.warns(UserWarning, match="sheet|above|failed formulas") as caught:
        X, y = read(tmp_path / "book.xlsx")
    assert X.rows() == [("Oslo", 1), ("Oslo", None), ("Oslo", 3), ("Rome", 4), (None, 5)]
    assert y.tolist() == ["a", "b", "a", "b", "b"]
    assert any("empty cells: 'AB5'" in str(each.message) for each in caught)


def test_a_model_remembers_its_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        for name, n_rows in (("raw", 8), ("clean", 4)):
            sheet = book.add_worksheet(name)
            sheet.write_column("A1", ["x", *range(n_rows)])
            sheet.write_column("B1", ["label", *"ab" * (n_rows // 2)])
    model = MaxEnt().fit(*read(path, sheet="clean"))
    with pytest.warns(UserWarning, match="'clean', as in training"):
        assert len(read(path, like=model)[1]) == 4
    assert len(read(path, like=model, sheet="raw")[1]) == 8


def book_with(path, change):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["size", 4.125, "n/a", 6.375, "1,5"])
        sheet.write_column("B1", ["kind", *"abab"])
        change(book, sheet)
    with warnings.catch_warnings(action="ignore"):
        X, y = read(path)
    return X.rows(), y.tolist()


def add_hidden_sheet(book, _):
    (hidden := book.add_worksheet()).write_column("A1", range(99))
    hidden.very_hidden()


@pytest.mark.parametrize(
    "change",
    [
        add_hidden_sheet,
        *(lambda _, sheet, at=at: sheet.write(at, "a remark") for at in ("F30", "XFD1048576")),
    ],
)
def test_typed_numbers_and_cells_that_are_not_the_table(tmp_path, change):
    assert book_with(tmp_path / "book.xlsx", change) == (
        [(4.125,), (None,), (6.375,), (1.5,)],
        list("abab"),
    )


def test_lines_keep_their_numbers_in_a_sheet_that_is_mostly_empty(tmp_path):
    def change(_, sheet):
        sheet.write_row("A900000", ["approx 5", "a"])
        sheet.write("XFD1048576", "a remark")

    with pytest.raises(ValueError, match="line 900000: in column 'size', 'approx 5'"):
        book_with(tmp_path / "book.xlsx", change)


def test_scattered_cells_are_refused(tmp_path):
    with pytest.raises(ValueError, match="too scattered"):
        book_with(
            tmp_path / "book.xlsx",
            lambda _, sheet: [sheet.write(at, at, 1) for at in range(9, 2000)],
        )


@pytest.mark.parametrize("stored", ["", 0])
def test_formulas_that_were_never_calculated(tmp_path, stored):
    with pytest.raises(ValueError, match=r"'A3'.*Open the workbook"):
        book_with(
            tmp_path / "book.xlsx", lambda _, sheet: sheet.write_formula("A3", "=1+1", None, stored)
        )
