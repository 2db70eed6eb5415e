"""Names, types and dates of columns, and the CSV that is written beside them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rbfront.files import read_table, write_csv


@pytest.fixture
def table_of(tmp_path):
    def table_of(text, **options):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return read_table(path, **options)

    return table_of


@pytest.fixture
def column(table_of):
    """Read cells as the column x, from line 2 on."""

    def column(cells, separator=",", date_format=None, **kinds):
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
        writer.writerows([("n", "x"), *enumerate(cells)])
        return table_of(stream.getvalue(), date_format=date_format).frame(["x"], **kinds)["x"]

    return column


def values(series):
    return [None if pd.isna(value) else value for value in series]


def written(results, beside=None):
    write_csv(stream := io.StringIO(), pd.DataFrame(results), beside)
    return stream.getvalue()


def test_names_match_whatever_their_case_and_spacing(table_of):
    table = table_of("Shaft  speed ,LOAD\n1,2\n")
    assert table.find("shaft_speed") == table.find("ShaftSpeed") == "Shaft speed"
    assert table.frame(["load", "shaft speed"]).to_dict("list") == {"load": [2], "shaft speed": [1]}
    with pytest.raises(ValueError, match=r"no column 'laod'\. Close names: 'LOAD'"):
        table.find("laod")
    with pytest.raises(ValueError, match="only the column 'LOAD' for both"):
        table.frame(["load", "Load"])


def test_an_exact_name_wins_and_a_loose_one_must_be_unique(table_of):
    table = table_of("pH,PH\n1,2\n")
    assert table.frame(["PH"])["PH"].tolist() == [2]
    with pytest.raises(ValueError, match="could be any of the columns 'pH', 'PH'"):
        table.find("ph")


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1", "2.0", "+3"], "i", [1, 2, 3]),
        (["1e-3", "1.5D+02", "\N{MINUS SIGN}2", ".5"], "f", [0.001, 150, -2, 0.5]),
        (["1,234.5", "2,000"], "f", [1234.5, 2000]),
        (["1.234,5", "2.000", "1 000"], "f", [1234.5, 2000, 1000]),
        (["12.3%", "7 %"], "f", [0.123, 0.07]),
        (["$1.50", "-$2", "3"], "f", [1.5, -2, 3]),
        (["TRUE", "false"], "b", [True, False]),
        (["True", "", "False"], "b", [True, None, False]),
        (["tin", " tin ", "?", "NA", "none", "-"], "O", ["tin", "tin", None, None, "none", "-"]),
        (["EU", "NA", ""], "O", ["EU", "NA", None]),
        (["a", "b", "c", "1"], "O", ["a", "b", "c", "1"]),
    ],
)
def test_a_column_has_the_type_of_its_cells(column, cells, kind, expected):
    series = column(cells)
    assert (series.dtype.kind, values(series)) == (kind, expected)


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "#N/A", "NaN", "nUll", "None", "-", ". "])
def test_gaps_among_numbers_are_missing(column, gap):
    assert values(column([gap, "1.5", gap, "2"])) == [None, 1.5, None, 2]


@pytest.mark.parametrize("mark", ".,")
def test_floats_are_rounded_correctly(column, mark):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500)
    assert_array_equal(column([str(x).replace(".", mark) for x in numbers], ";"), numbers)


def test_thousands_far_down_a_file_with_decimal_commas(column):
    assert column(["1,5"] * 400 + ["1.234"], ";").tolist() == [1.5] * 400 + [1234]


@pytest.mark.parametrize("position", [0, 7, 4999])
@pytest.mark.parametrize("n_distinct", [1, 5000])
def test_a_stray_word_is_named_with_its_line(column, position, n_distinct):
    cells = [f"{k % n_distinct}.5" for k in range(5000)]
    cells[position] = "broken"
    with pytest.raises(ValueError, match=f"line {position + 2}, column 'x': 'broken' is not a"):
        column(cells)


def test_a_stray_word_in_an_unused_column_is_no_fault(table_of):
    assert table_of("a,b\n1,2\n2,oops\n3,4\n").frame(["a"])["a"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["950", "1.234"], ";", "line 3.*1.234 with a decimal point and 1234 with a decimal comma"),
        (["1,234", "5,678"], ",", "line 2.*Pass --decimal"),
        (["1.5", "2,5"], ";", "line 3.*Use one mark"),
        (["12 kg", "15 kg", "9 kg"], ",", "line 2.*a number with a unit"),
        (["7", "5%"], ",", "line 3.*one unit"),
        (["$7", "€5"], ",", "line 3.*one unit"),
        (["1", "#DIV/0!", "2"], ",", "line 3.*not a number"),
    ],
)
def test_unclear_numbers_are_refused(column, cells, separator, message):
    with pytest.raises(ValueError, match=message):
        column(cells, separator)


def test_types_can_be_forced(column):
    assert values(column(["007", "1.50", "", "NA"], text=["X"])) == ["007", "1.50", None, "NA"]
    assert values(column(["true", "false"], numbers=["x"])) == [1, 0]
    assert values(column(["20240131", "2023"], dates=["x"])) == [
        pd.Timestamp(2024, 1, 31),
        pd.Timestamp(2023, 1, 1),
    ]
    with pytest.raises(ValueError, match=r"line 2.*'tin' is not a number"):
        column(["tin", "iron"], numbers=["x"])


def test_known_categories_settle_spellings_and_gaps(column):
    cells = ["1.0", "TRUE", "NA", "new"]
    assert values(column(cells, text={"x": ["1", "True"]})) == ["1", "True", None, "new"]
    assert values(column(cells, text={"x": ["NA"]})) == cells


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("2024-03-15", "2024-03-15"),
        ("2024/3/15", "2024-03-15"),
        ("15.03.2024", "2024-03-15"),
        ("15. 3. 2024", "2024-03-15"),
        ("3/15/24", "2024-03-15"),
        ("15-Mar-99", "1999-03-15"),
        ("Friday, March 15th, 2024", "2024-03-15"),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("2024Q3", "2024-07-01"),
        ("2024-03-15T10:20:30.5", "2024-03-15 10:20:30.5"),
        ("2024-03-15T00:30+02:00", "2024-03-14 22:30"),
        ("15/03/2024 0:30:15,25 +0200", "2024-03-14 22:30:15.25"),
        ("15/03/2024 18.05.30", "2024-03-15 18:05:30"),
        ("15.03.2024 8.05", "2024-03-15 08:05"),
        ("2024-03-15-18.05.30.25", "2024-03-15 18:05:30.25"),
        ("3/15/2024 12:05 AM", "2024-03-15 00:05"),
        ("15 Mar 2024, 1:05 pm", "2024-03-15 13:05"),
    ],
)
def test_dates_in_their_usual_spellings(column, spelling, expected):
    assert values(column([spelling, "NA", spelling])) == [
        pd.Timestamp(expected),
        None,
        pd.Timestamp(expected),
    ]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M:%S"])
def test_one_date_settles_the_order_for_its_column(column, spelling):
    times = pd.date_range("2024-02-01", periods=100, freq="217min")
    assert column(times.strftime(spelling)).tolist() == times.tolist()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "line 3.*day or the month first.*--date-format"),
        (["13/01/2024 1:00", "13/01/2024 2:00", "01/13/2024"], "line 4.*unlike '13/01/2024'"),
        (["01-02-03", "01-02-04"], "line 2.*which part is the year"),
        (["2024-02-01", "2024-02-30"], "line 3.*not a date"),
        (["13/01/2024 1:00", "13/01/2024 25:00"], "line 3.*not a date"),
        (["2024-02-01", "soon", "2024-02-03"], "line 3.*'soon' is not a date"),
    ],
)
def test_unclear_dates_are_refused(column, cells, message):
    with pytest.raises(ValueError, match=message):
        column(cells)


def test_a_date_format_serves_the_columns_that_it_fits(column, table_of):
    table = table_of("a,b,c\n01/02/2024,2024-03-04,tin\n", date_format="%d/%m/%Y")
    assert table.frame().iloc[0].tolist() == [
        pd.Timestamp(2024, 2, 1),
        pd.Timestamp(2024, 3, 4),
        "tin",
    ]
    assert table.dates("A").tolist() == [pd.Timestamp(2024, 2, 1)]
    with pytest.raises(ValueError, match=r"line 3.*does not fit --date-format"):
        column(["01/02/2024", "01/13/2024"], date_format="%d/%m/%Y")


def test_original_cells_are_written_unchanged(table_of):
    table = table_of('Title\nId;Net weight;note;\n007;1,50;"a;""b""";\n\n1e3;?;--;\n')
    expected = 'Id,Net weight,note,y\n007,"1,50","a;""b""",0.5\n1e3,?,--,\n'
    assert written({"y": [0.5, np.nan]}, table) == expected


@pytest.mark.parametrize("separator", ",\t")
def test_rows_stay_in_step_across_blocks_and_empty_lines(table_of, separator):
    lines = [f"{k}{separator}{k}.50" + "\n" * (k > 9000 and k % 7 == 0) for k in range(20_000)]
    table = table_of("\n".join([f"a{separator}b", *lines]))
    output = written({"n": range(20_000)}, table).splitlines()
    assert output == ["a,b,n", *(f"{k},{k}.50,{k}" for k in range(20_000))]


def test_written_floats_round_trip():
    numbers = np.random.default_rng(0).integers(0, 2**64, 2000, dtype=np.uint64).view(np.float64)
    numbers = numbers[np.isfinite(numbers)]
    assert [float(line) for line in written({"y": numbers}).split()[1:]] == numbers.tolist()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=A1", '=T("a,b")'])
def test_text_like_a_formula_stays_text(table_of, text):
    quoted = '"' + text.replace('"', '""') + '"'
    table = table_of(f"{quoted},b\n{quoted},-1.5\n")
    rows = list(csv.reader(io.StringIO(written({text + "y": [text]}, table))))
    assert rows == [[f"'{text}", "b", f"'{text}y"], [f"'{text}", "-1.5", f"'{text}"]]


def test_a_column_of_dates_is_written_in_one_spelling():
    days = pd.to_datetime(["2024-01-01", None])
    assert written({"t": days}) == 't\n2024-01-01\n""\n'
    hours = pd.date_range("2024-01-01", periods=2, freq="h")
    assert written({"t": hours}) == "t\n2024-01-01 00:00:00\n2024-01-01 01:00:00\n"


def test_results_must_fit_beside_the_table(table_of, tmp_path):
    table = table_of("a,b\n1,2\n3,4\n")
    with pytest.raises(ValueError, match="cannot go beside 2 rows"):
        written({"y": [1]}, table)
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    with pytest.raises(OSError, match="changed while it was in use"):
        written({"y": [1, 2]}, table)


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["18.00.00", "19.05.30"], [64_800, 68_730]),
        (["10.15.01", "10.15.02", "10.16.03"], [36_901, 36_902, 36_963]),
        (["8:30", "NA", "12:05 AM"], [30_600, None, 300]),
        (["1:23.5", "0:59.25"], [83.5, 59.25]),
        (["100:00:00", "1 day, 0:00:01", "-0:01:00"], [360_000, 86_401, -60]),
    ],
)
def test_times_without_a_date_are_seconds(column, cells, seconds):
    assert values(column(cells)) == seconds


def test_times_are_told_from_what_looks_like_them(column):
    days = ["13.03.24", "14.03.24"]
    assert column(days).tolist() == [pd.Timestamp(2024, 3, 13), pd.Timestamp(2024, 3, 14)]
    assert column(days, date_format="%H.%M.%S").tolist() == [47_004, 50_604]
    assert column(["1:5", "1:10", "1:20"]).tolist() == ["1:5", "1:10", "1:20"]
    with pytest.raises(ValueError, match=r"line 3.*'late' is not a time"):
        column(["8:00", "late", "9:00"])
    with pytest.raises(ValueError, match=r"line 2.*or minutes and seconds"):
        column(["59:30", "1:02:10"])
