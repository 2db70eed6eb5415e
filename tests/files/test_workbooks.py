"""Workbooks and Parquet read as the clean table does."""

import datetime
import io
import sys

import pandas as pd
import pytest
from files.one_table import CLEAN, CSV, SHEET, cells, workbook

from rbfront.files import read_table


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_standard_input_takes_every_format(monkeypatch, kind):
    content = {
        "csv": CSV.encode,
        "xlsx": lambda: workbook(Data=SHEET),
        "parquet": pd.DataFrame(CLEAN).to_parquet,
    }[kind]()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = read_table("-")
    assert (table.source, cells(table)) == ("standard input", CLEAN)


def test_an_untidy_sheet_reads_as_the_clean_file(read):
    rows = [[], ["Wear test"], [], SHEET[0], ["-"] * 3, SHEET[1], [], *SHEET[2:], [], ["By: Kim"]]
    table = read(workbook(Data=[[None, *row] for row in rows]))
    assert cells(table) == CLEAN
    assert table.row_numbers.tolist() == [6, 8, 9]


def test_a_sheet_keeps_the_types_of_its_cells(read):
    day, noon = datetime.datetime(2024, 2, 1), datetime.datetime(2024, 2, 2, 12, 30)
    rows = [["when", "ok", "x"], [day, True, 0.1 + 0.7], [noon, False, "NA"]]
    expected = {"when": [day, noon], "ok": [True, False], "x": [0.1 + 0.7, None]}
    assert cells(read(workbook(Data=rows))) == expected


def test_numbers_in_a_sheet_are_not_misread_beside_text_with_decimal_commas(read):
    rows = [["a", "b"], *[[1.234, 1]] * 310, ["2,5", 1]]
    assert cells(read(workbook(Data=rows)))["a"] == [1.234] * 310 + [2.5]


def test_a_stray_word_in_a_sheet_is_named_with_its_row(read):
    with pytest.raises(ValueError, match="row 5, column 'wear': 'worn'"):
        read(workbook(Data=[*SHEET, [1, "tin", "worn"]])).frame()


@pytest.mark.parametrize(
    "other",
    [
        [],
        [["Measured in the lab"]] * 9,
        [["Author", "Kim"], ["Year", 2024]],
        [["column", "meaning"], ["speed", "of the shaft"], ["wear", "mass lost"]],
    ],
)
def test_the_only_sheet_with_a_table_is_taken(read, other):
    assert cells(read(workbook(About=other, Data=SHEET))) == CLEAN


def test_two_tables_need_a_sheet_unless_one_is_hidden(read):
    sheets = {"Old": [["a", "b"], [1, 2]], "New data": SHEET}
    content = workbook(**sheets)
    with pytest.raises(ValueError, match=r"'Old', 'New data'\. Choose one with --sheet"):
        read(content)
    with pytest.raises(ValueError, match="no sheet 'Other'"):
        read(content, sheet="Other")
    assert cells(read(content, sheet="new DATA")) == cells(read(content, sheet="2")) == CLEAN
    assert cells(read(workbook(hidden=["Old"], **sheets))) == CLEAN


def test_parquet_keeps_its_rows_types_and_named_index(read):
    days = pd.date_range("2024-01-01", periods=3, name="day")
    columns = {
        "n": pd.array([1, None, 3], "Int64"),
        "code": pd.Categorical(["01", None, "02"]),
        "ok": pd.array([True, None, False], "boolean"),
    }
    expected = {"n": [1, None, 3], "code": ["01", None, "02"], "ok": [True, None, False]}
    assert cells(read(pd.DataFrame(columns).to_parquet())) == expected
    assert cells(read(pd.DataFrame(columns, days).to_parquet())) == {"day": list(days)} | expected


def test_parquet_without_its_extra_names_it(read, monkeypatch):
    content = pd.DataFrame(CLEAN).to_parquet()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match=r"rbfront\[parquet\]"):
        read(content)


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!"])
@pytest.mark.parametrize("column", [0, 2])
@pytest.mark.parametrize("row", [1, 2, 3])
@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_an_error_cell_among_numbers_is_named(read, kind, row, column, error):
    rows = [list(cells) for cells in SHEET]
    rows[row][column] = error  # openpyxl stores it as an error, and not as text.
    text = "".join(",".join(map(str, cells)) + "\n" for cells in rows)
    with pytest.raises(ValueError, match=f"(row|line) {row + 1}.*{error}"):
        read(workbook(data=rows) if kind == "xlsx" else text).frame()


def test_a_workbooks_not_available_error_is_missing(read):
    rows = [*SHEET, ["#N/A", "#N/A", 7]]
    expected = {
        name: [*CLEAN[name], last] for name, last in zip(CLEAN, [None, None, 7], strict=True)
    }
    assert cells(read(workbook(data=rows))) == expected
