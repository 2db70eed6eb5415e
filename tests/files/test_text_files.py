"""Dialects and layouts of text: what people save reads as the clean table does."""

import csv
import datetime
import gzip
import io
import lzma
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.io
from files.one_table import BODY, CLEAN, CSV, HEADER, cells
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rbfront.files import read_table, write_csv


@pytest.mark.parametrize(
    ("raw", "clean", "has_header"),
    [
        ("ENB2012_data.xlsx", "energy.csv", True),
        ("Concrete_Data.xls", "concrete.csv", True),
        ("airfoil_self_noise.dat", "airfoil.csv", False),
    ],
)
def test_published_files_equal_their_clean_twins(shared_data, raw, clean, has_header):
    table = read_table(shared_data / "raw" / raw)
    assert table.has_header == has_header
    twin = np.loadtxt(shared_data / clean, delimiter=",", skiprows=1)
    # The twins are printed to 15 digits, and a workbook holds 17.
    assert_allclose(table.frame(), twin, rtol=1e-14, atol=0)


def test_published_auto_mpg_equals_its_clean_twin(shared_data):
    frame = read_table(shared_data / "raw" / "auto-mpg.data").frame()
    clean = pd.read_csv(shared_data / "auto_mpg.csv")
    clean["origin"] = clean["origin"].map({"usa": 1, "europe": 2, "japan": 3})
    assert_array_equal(frame.iloc[:, [1, 2, 3, 4, 5, 6, 7, 0]], clean)
    assert frame["column_4"].isna().sum() == 6
    assert frame["column_9"][0] == "chevrolet chevelle malibu"


@pytest.mark.parametrize("name", ["Gauss1.dat", "Eckerle4.dat"])
def test_nist_files_are_read_from_under_their_preamble(shared_data, name):
    table = read_table(shared_data / name)
    assert table.columns == ["y", "x"]
    assert_array_equal(table.frame(), np.loadtxt(shared_data / name, skiprows=60))


VARIANTS = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "spaces": CSV.replace(",", "   "),
    "spaces and tabs": " speed metal\twear\n 1.5  iron\t10 \n2.25 tin 20\n-3 \t iron 35\n",
    "names with spaces over tabs": "speed metal wear\n" + BODY.replace(",", "\t"),
    "padded": CSV.replace(",", " , "),
    "semicolons": CSV.replace(",", ";"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CSV.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CSV.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
    "separator line": "sep=;\n" + CSV.replace(",", ";"),
    "markdown": "|speed|metal|wear|\n|---|:-:|---|\n|1.5|iron|10|\n|2.25|tin|20|\n|-3|iron|35|\n",
    "windows": CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "no last line break": CSV.strip(),
    "byte-order mark": "\ufeff" + CSV,
    "title": "Wear test\n\n" + CSV,
    "padded titles": "Wear test,,\nRig 4,,\n,,\n" + CSV,
    "title with a comma": "Wear test, March\n" + CSV,
    "title as wide as the table": "The wear test\n" + CSV.replace(",", " "),
    "settings": "Operator,Kim\nRun,12\n\n" + CSV,
    "grouped names": "Inputs,,Output\n" + CSV,
    "comments": "# rig 4\n" + CSV.replace("2.25", "# paused, then resumed\n2.25"),
    "comments among spaces": "# " + CSV.replace(",", " ").replace("2.25", "# a b c d e\n2.25"),
    "empty rows": "\n" + CSV.replace("\n", "\n\n,,\n  \n"),
    "trailing empty columns": CSV.replace("\n", ",,\n"),
    "trailing separator in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "leading empty column": "".join(f",{line}\n" for line in CSV.split()),
    "note": CSV + "\nSource: the lab\n",
    "units in brackets": f"{HEADER}\n[m/s],,(mg)\n{BODY}",
    "bare units": f"{HEADER}\nm/s,-,µm\n{BODY}",
    "units of dashes": f"{HEADER}\n-,-,-\n{BODY}",
    "units of long dashes": f"{HEADER}\n\N{EN DASH},,\N{EM DASH}\n{BODY}",
    "units and a rule": f"{HEADER}\n(m/s),(-),(mg)\n---,---,---\n{BODY}",
    "rule": f"{HEADER}\n==========\n{BODY}".replace(",", " "),
    "pandas index": pd.DataFrame(CLEAN, index=[4, 0, 7]).to_csv(),
    "R row names": '"speed" "metal" "wear"\n"1" 1.5 iron 10\n"2" 2.25 tin 20\n"3" -3 iron 35\n',
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_as_the_clean_file(read, name):
    assert cells(read(VARIANTS[name])) == CLEAN


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
@pytest.mark.parametrize("above", ["", "\ufeff", "Wear test\n\n"])
def test_without_a_header_no_row_is_lost(read, separator, above):
    table = read(above + BODY.replace(",", separator))
    assert not table.has_header
    assert cells(table) == {f"column_{k}": v for k, v in enumerate(CLEAN.values(), start=1)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y\n1\n2.5\n", {"y": [1, 2.5]}),
        ("1\n2.5\n", {"column_1": [1, 2.5]}),
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("a,b\nx,y\n", {"a": ["x"], "b": ["y"]}),
        ("m,kg\n1,2\n", {"m": [1], "kg": [2]}),
        ("speed,load\nm/s,kg\n1,2\n3,4\n", {"speed": [1, 3], "load": [2, 4]}),
        ("my a  my b\n1  2\n3  4\n", {"my a": [1, 3], "my b": [2, 4]}),
        ("My title\na b\tc\n\t2\n3\t4\n", {"a b": [None, 3], "c": [2, 4]}),
        ('"a" "b"\n"1,5" "2,5"\n"3,5" "4,5"\n', {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("a b c\nx y 0,5\nx z 1,5\n", {"a": ["x", "x"], "b": ["y", "z"], "c": [0.5, 1.5]}),
        ('a b c\n"x y" z 0,5\n', {"a": ["x y"], "b": ["z"], "c": [0.5]}),
        ("1 x\n2 y\n3 y,z\n", {"column_1": [1, 2, 3], "column_2": ["x", "y", "y,z"]}),
        ("Run 12\na,b\nrig 1,5\nrig 2,7\n", {"a": ["rig 1", "rig 2"], "b": [5, 7]}),
        ("# a\n1 5\n2 7\n", {"#": [1, 2], "a": [5, 7]}),
        ("# logged\n5 1\n7 2\n", {"column_1": [5, 7], "column_2": [1, 2]}),
        ("a,,a\n1,2,3\n4,5,6\n", {"a": [1, 4], "column_2": [2, 5], "a_2": [3, 6]}),
        ('a,b\n"x,\n""y""",1\n5" pipe,2\n', {"a": ['x,\n"y"', '5" pipe'], "b": [1, 2]}),
        # Rows whose values are missing are no units, titles, comments or notes.
        ("a,b\n?,?\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        ("a,b\nm,-\nf,2\nm,3\n", {"a": ["m", "f", "m"], "b": [None, 2, 3]}),
        ("x,\ny,2\nz,3\n", {"column_1": ["x", "y", "z"], "column_2": [None, 2, 3]}),
        ("a,b\nx,1\n#3,\ny,2\n\nz,\n", {"a": ["x", "#3", "y", "z"], "b": [1, None, 2, None]}),
        ("a,b\nx,1\ny,2\n,\nSource: the lab,\n", {"a": ["x", "y"], "b": [1, 2]}),
    ],
)
def test_small_and_odd_tables(read, text, expected):
    assert cells(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("a,b\n\n", "no rows of data"),
        (CSV + "1,tin,2,3\n", "line 5 has 4 cells, but the table has 3"),
        (CSV + "1,2\n", "line 5 has 2 cells, but the table has 3"),
        (CSV + BODY * 120 + "1,tin,2,,,,3\n", "line 365 has 7 cells"),
        (CSV.replace(",", " ") + "1 2\n", "line 5 has 2 cells.*Write NA"),
        ("a,b\n7,2,9\n3,4,8\n", "line 2 has 3 cells.*Name every column"),
        (CSV.replace("tin", '"tin'), "quotation mark in the row at line 3"),
        (CSV + "0.75,Total,65\n", "line 5 .'Total'. sums up"),
        ("a,b\n(1),(2)\n1,2\n3,4\n", "line 2, column 'a'"),
        ("y\n1,5\n2,5\n", "one column with decimal commas or two"),
        ("1,x\n2,3\n4,5\n6,7\n", "--header or --no-header"),
        ("0,1,2\n0.5,0.1,0.2\n0.3,0.1,0.4\n", "--header or --no-header"),
        ("land,2020\nfr,1.5\nde,2.5\n", "--header or --no-header"),
        ("400,450,500\n0.1,0.2,0.3\n0.2,0.3,0.4\n", "--header or --no-header"),
        (gzip.compress(CSV.encode(), mtime=0), "compressed"),
        (b"PK\x03\x04 broken", "no workbook that can be read"),
        (b"PAR1\x15 broken", "no Parquet file that can be read"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text).frame()


def test_rows_are_placed_by_their_line_in_the_file(read):
    table = read('Title\n\na,b\n1,"x\ny"\n\n2,z\n3,z\n')
    assert table.row_numbers.tolist() == [4, 7, 8]
    assert table.place(1) == "line 7"
    assert list(table.rows()) == [["1", "x\ny"], ["2", "z"], ["3", "z"]]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,2\n3,4\n", {"header": True}, {"1": [3], "2": [4]}),
        ("a,b\nc,d\n", {"header": False}, {"column_1": ["a", "c"], "column_2": ["b", "d"]}),
        ("a:b\n1:2\n", {"separator": ":"}, {"a": [1], "b": [2]}),
        ("a b\nx y\n", {"separator": "space"}, {"a": ["x"], "b": ["y"]}),
        ("a;b\tc\n1;2\t3\n", {"separator": "TAB"}, {"a;b": ["1;2"], "c": [3]}),
        ("y\n1,5\n2,5\n", {"decimal": ","}, {"y": [1.5, 2.5]}),
        ("a;b\n1.234;2\n", {"decimal": ","}, {"a": [1234], "b": [2]}),
        ("a;b\n1.234;2\n", {"decimal": "."}, {"a": [1.234], "b": [2]}),
        ("Zip,b\n007,1\n1.0,2\n", {"text_columns": ["zip"]}, {"Zip": ["007", "1.0"], "b": [1, 2]}),
    ],
)
def test_options_settle_what_the_file_does_not(read, text, options, expected):
    assert cells(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decimal": ";"}, "--decimal must be"),
        ({"separator": "::"}, "--separator must be"),
        ({"encoding": "klingon"}, "--encoding klingon is not known"),
        ({"sheet": "Data"}, "Leave out --sheet"),
        ({"text_columns": ["colour"]}, "no column 'colour'"),
        ({"date_format": "%Q"}, "--date-format %Q is not a format"),
        ({"decimal": ","}, "'1.5' is not a number with ',' as the decimal mark"),
    ],
)
def test_wrong_options_are_named(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(CSV, **options).frame()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("rows_before", [0, 5000])
def test_another_encoding_is_an_option_that_the_error_names(read, encoding, rows_before):
    content = ("a,b\n" + "1,x\n" * rows_before + "2,café\n").encode(encoding)
    with pytest.raises(ValueError, match="--encoding"):
        read(content)
    assert cells(read(content, encoding=encoding))["b"] == ["x"] * rows_before + ["café"]


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"Cannot read .*absent\.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(OSError, match="Cannot read"):
        read_table(tmp_path)


FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-100, 100)
KINDS = [
    FLOATS,
    st.integers(-(10**9), 10**9),
    st.booleans(),
    st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1)).map(pd.Timestamp),
    st.sampled_from(["tin", "cast iron", "a,b", "c;d", 'say "no"', "é", "two\nlines"]),
]


@st.composite
def tables(draw):
    """Columns of any kind with gaps, and then a full column of numbers, as a target is."""
    size = draw(st.integers(3, 8))
    columns = {}
    for k, kind in enumerate(draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=4))):
        columns[f"input_{k}"] = column = draw(st.lists(kind, min_size=size, max_size=size))
        if draw(st.booleans()):
            column[draw(st.integers(0, size - 1))] = None
    # One number that shows the decimal mark, or a file of 1,234 would rightly be refused.
    return columns | {"y": [0.5, *draw(st.lists(FLOATS, min_size=size - 1, max_size=size - 1))]}


@settings(max_examples=150)
@given(
    columns=tables(),
    separator=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    gap=st.sampled_from(["", "?", "NA", "NaN"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    above=st.sampled_from(["", "\ufeff", "Results\n\n", "# logged\n"]),
    header=st.booleans(),
    spare=st.integers(0, 2),
)
def test_a_random_table_reads_back_from_any_dialect(
    tmp_path_factory, columns, separator, mark, gap, quoting, ending, above, header, spare
):
    if separator == " ":  # Runs of spaces cannot spell an empty cell.
        gap, spare = gap or "NA", 0
        header |= mark == ","  # Without names, "tin 0,5" is CSV as well.

    def spell(value):
        if isinstance(value, float):
            return repr(value).replace(".", mark)
        return gap if value is None else str(value).removesuffix(" 00:00:00")

    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator=ending)
    rows = [list(columns)] * header + list(zip(*columns.values(), strict=True))
    writer.writerows([*map(spell, row), *[""] * spare] for row in rows)
    path = tmp_path_factory.getbasetemp() / "random.txt"
    path.write_bytes((above + stream.getvalue()).encode())

    table = read_table(path)
    assert table.has_header == header
    assert list(cells(table).values()) == list(columns.values())

    write_csv(output := io.StringIO(), pd.DataFrame({"n": range(len(table))}), table)
    written = list(csv.reader(io.StringIO(output.getvalue())))[1:]
    assert written == [[*map(spell, row), str(n)] for n, row in enumerate(rows[header:])]


def saved(save, *content):
    save(stream := io.BytesIO(), *content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (saved(np.save, np.eye(2)), "NumPy .npy"),
        (saved(np.savez, np.eye(2)), "NumPy .npz"),
        (saved(scipy.io.savemat, {"a": np.eye(2)}), "MATLAB"),
        (saved(pd.DataFrame(CLEAN).to_feather), "Feather"),
        (saved(pd.DataFrame(CLEAN).to_stata), "Stata"),
        (pickle.dumps(CLEAN), "pickle"),
        (lzma.compress(CSV.encode()), "compressed"),
        ("% Wear\n\n@RELATION wear\n@attribute a numeric\n@data\n1\n", "ARFF"),
        (pd.DataFrame(CLEAN).to_json(orient="records", indent=1), "JSON"),
        (pd.DataFrame(CLEAN).to_html(), "web page"),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_file_of_another_format_is_called_by_its_name(read, content, kind):
    with pytest.raises(ValueError, match=f"it is .*{kind}"):
        read(content)


@pytest.mark.parametrize("separator", ",; ")
def test_too_many_columns_are_refused_before_any_cell_is_read(read, separator, monkeypatch):
    monkeypatch.delattr("rbfront.files.text_files.find_separator")
    with pytest.raises(ValueError, match="120,000 columns, and the limit is 110,000"):
        read("Title\n" + (separator.join(["1.5"] * 120_000) + "\n") * 3)


@pytest.mark.parametrize("padded", [True, False], ids=["from a spreadsheet", "ragged"])
@pytest.mark.parametrize("place", [(60, 0), (60, 2), (60, 40), (500, 1), (4, 40), (0, 40)], ids=str)
@pytest.mark.parametrize("header", [[], [["a", "b", "c"]]], ids=["headerless", "named"])
def test_a_stray_cell_changes_nothing_or_is_refused_by_line(read, padded, place, header):
    (row, column), body = place, [[f"{k}.5", str(k * k), str(-k)] for k in range(8)]
    for value in "x7":
        rows = [list(cells) for cells in header + body] + [[] for _ in range(row)]
        rows[row] += [""] * (column - len(rows[row])) + [value]
        width = max(map(len, rows)) * padded
        text = "\n".join(",".join(cells + [""] * (width - len(cells))) for cells in rows)
        if not padded and len(header) <= row < len(body):
            with pytest.raises(ValueError, match=f"line {row + 1} has 41 cells"):
                read(text)
        else:
            assert read(text).frame().to_numpy().tolist() == [list(map(float, r)) for r in body]


def test_a_whole_row_far_below_the_others_is_data(read):
    assert read("a,b\n1,2\n3,4\n" + "\n" * 50 + "5,6\n").frame()["b"].tolist() == [2, 4, 6]
