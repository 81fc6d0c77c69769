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
