"""Merged cells, formulas, stray cells and typed times in workbooks."""

import datetime as dt
import io

import pandas as pd
import pytest
import xlsxwriter
from files.one_table import CLEAN, SHEET, cells, workbook


def written(rows, merged=(), extra=(), notes=()):
    """`merged` names ranges, and `extra` and `notes` are (cell, value, ...) for two sheets."""
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        sheet, other = book.add_worksheet("Data"), book.add_worksheet("Notes")
        for cell_range in merged:
            sheet.merge_range(cell_range, "")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        for target, entries in (sheet, extra), (other, notes):
            for entry in entries:
                target.write(*entry)
    return stream.getvalue()


_ = None
BODY = [[1, 2, 3], [1, 5, 6], [7, 8, 8]]
MERGED = {
    "down": ([["a", "b", "c"], BODY[0], [_, 5, 6], BODY[2]], ["A2:A3"]),
    "across": ([["a", "b", "c"], *BODY[:2], [7, 8]], ["B4:C4"]),
    "title": ([["Wear test"], [], ["a", "b", "c"], *BODY], ["A1:C2"]),
    "grouped names": ([["a", "Readings"], [_, "b", "c"], *BODY], ["A1:A2", "B1:C1"]),
    "tall names": ([["a", "b", "c"], [], *BODY], ["A1:A2", "B1:B2", "C1:C2"]),
    "beside units": ([["a", "b", "c"], [_, "kg", "m/s"], *BODY], ["A1:A2"]),
    "tall row": ([["a", "b", "c"], BODY[0], [], *BODY[1:]], ["A2:A3", "B2:B3", "C2:C3"]),
    "note": ([["a", "b", "c"], *BODY, [], ["Source: the lab"]], ["A6:C6"]),
    "wide column": (
        [[first, _, *rest] for first, *rest in [["a", "b", "c"], *BODY]],
        [f"A{row}:B{row}" for row in range(1, 5)],
    ),
}


@pytest.mark.parametrize("name", MERGED)
def test_a_merged_cell_holds_for_the_samples_that_it_covers(read, name):
    assert cells(read(written(*MERGED[name]))) == {"a": [1, 1, 7], "b": [2, 5, 8], "c": [3, 6, 8]}


@pytest.mark.parametrize("write", [written, lambda rows: workbook(Data=rows)])
def test_a_formula_without_a_value_is_refused_where_it_is_used(read, write):
    table = read(write([["a", "b"], [1, 2], [3, "=A3*2"], [5, "=A4*2"]]))
    assert table.frame(["a"])["a"].tolist() == [1, 3, 5]
    for kinds in {}, {"numbers": ["b"]}, {"text": ["b"]}:
        with pytest.raises(ValueError, match=r"row 3, column 'b'.*never calculated"):
            table.frame(**kinds)


def test_formulas_with_values_are_read_even_where_one_is_zero(read):
    formulas = [("B2", "=A2*2", None, 0), ("B3", "=A3*2", None, 6)]
    assert cells(read(written([["a", "b"], [0], [3]], extra=formulas)))["b"] == [0, 6]


@pytest.mark.parametrize("place", ["XFD1048576", "AD1000000", "XFD2", "B900000", "Z500"])
@pytest.mark.parametrize("value", [" ", "x", 1])
def test_a_stray_cell_changes_nothing(read, place, value):
    assert cells(read(written(SHEET, extra=[(place, value)]))) == CLEAN
    assert cells(read(written(SHEET, notes=[("A1", "Notes"), (place, value)]))) == CLEAN


def test_several_far_cells_are_named_with_their_sheet(read):
    far = [("XFC1048576", 1), ("XFD1048576", 2)]
    content = written(SHEET, notes=[("A1", "Notes"), ("B1", "here"), *far])
    with pytest.raises(ValueError, match=r"sheet 'Notes'.*XFD1048576"):
        read(content)
    assert cells(read(content, sheet="Data")) == CLEAN


def test_rows_far_below_the_others_are_kept(read):
    table = read(written([*SHEET[:3], *[[]] * 5000, SHEET[3]]))
    assert (cells(table), table.place(2)) == (CLEAN, "row 5004")


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "csv"])
def test_durations_and_times_of_day_are_seconds(read, kind):
    spans = [dt.timedelta(seconds=s) for s in (90.5, 30 * 3600, 0, -3600)]
    clocks = [dt.time(0, 0), dt.time(18, 30, 5), None, dt.time(6, 0)]
    frame = pd.DataFrame({"span": spans, "clock": clocks, "y": [1, 2, 3, 4]})
    rows = [list(frame), *zip(spans, clocks, frame["y"], strict=True)]
    save = {"xlsx": lambda: workbook(Data=rows), "parquet": frame.to_parquet}
    found = cells(read(save.get(kind, lambda: frame.to_csv(index=False))()))
    assert found["span"] == [90.5, 108_000, 0, -3600]
    assert found["clock"] == [0, 66_605, None, 21_600]


def test_hours_past_a_day_under_a_clocks_format(read):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["t", 0.5, 1, 1.25], book.add_format({"num_format": "h:mm"}))
    assert cells(read(stream.getvalue())) == {"t": [43_200, 86_400, 108_000]}
